// Joins paths. All edges into a join must agree on what is in memory and on what is borrowed, so each edge first
// does what it takes to fit; a phi is made only for a tag or a payload that differs and that some edge has not stored.
#include <algorithm>

#include "jit/frames/frames.h"
#include "jit/frames/type_tests.h"

namespace tj::jit {
namespace {

class Merger {
 public:
  Merger(Frames& frames, ir::Builder& builder, std::span<Edge> edges)
      : frames_(frames), b_(builder), edges_(edges), next_(edges.size()), cells_(edges.size()) {
    const auto is_cold = [&](const Edge& edge) { return b_.graph().block(edge.block).cold; };
    join_ = b_.graph().add_block(std::ranges::all_of(edges, is_cold));
  }

  void run(Environment& merged);

 private:
  struct Part {
    ir::Ref Value::*value;
    ir::Ref Cell::*stored;
    bool is_payload;
  };

  bool gather(SlotKey key);
  Cell merge_cells();
  void merge_facts(Cell& merged);
  void merge_part(Cell& merged, const Part& part);
  Cell merge_oplines();

  template <typename Predicate>
  bool all(Predicate predicate) const {
    return std::ranges::all_of(cells_, [&](const Cell* cell) { return predicate(*cell); });
  }
  template <typename Work>
  void on_each_edge(Work work) {
    for (size_t index = 0; index < edges_.size(); ++index) {
      b_.enter(edges_[index].block);
      work(*cells_[index]);
    }
  }

  Frames& frames_;
  ir::Builder& b_;
  std::span<Edge> edges_;
  ir::Vector<size_t> next_;  // each edge's first cell that is still to be merged
  ir::Vector<Cell*> cells_;  // each edge's cell of the key at hand
  ir::Vector<ir::Ref> inputs_;
  ir::BlockId join_;
};

// Whether every edge has the cell. What only some edges know goes to memory.
bool Merger::gather(SlotKey key) {
  bool is_common = true;
  for (size_t index = 0; index < edges_.size(); ++index) {
    ir::Vector<Cell>& cells = edges_[index].environment.cells;
    size_t& next = next_[index];
    b_.enter(edges_[index].block);
    for (; next < cells.size() && cells[next].key < key; ++next) frames_.store(cells[next]);
    cells_[index] = next < cells.size() && cells[next].key == key ? &cells[next] : nullptr;
    is_common = is_common && cells_[index] != nullptr && cells_[index]->kind == cells_[0]->kind;
  }
  if (is_common) {
    for (size_t& next : next_) ++next;
  }
  return is_common;
}

void Merger::merge_facts(Cell& merged) {
  Value& value = merged.value;
  bool lenders_agree = true;
  bool has_counted = false;
  for (const Cell* cell : cells_) {
    const Value& other = cell->value;
    if (other.may_be(vm::kObject)) {
      value.exact_class =
          !value.may_be(vm::kObject) || value.exact_class == other.exact_class ? other.exact_class : nullptr;
      value.declared_class =
          !value.may_be(vm::kObject) || value.declared_class == other.declared_class ? other.declared_class : nullptr;
    }
    value.types |= other.types;
    value.owes_root |= other.owes_root;
    if (value.memory != other.memory) value.memory = Memory::Unknown;
    merged.content = std::max(merged.content, cell->content);
    if (!may_be_counted(b_.graph(), other)) continue;
    lenders_agree = lenders_agree && (!has_counted || value.lender == other.lender);
    value.lender = other.lender;
    has_counted = true;
  }
  if (lenders_agree) return;
  on_each_edge([&](Cell& cell) { frames_.settle(cell); });
  value.lender = kOwned;
}

void Merger::merge_part(Cell& merged, const Part& part) {
  const auto matters = [&](const Cell& cell) {
    return !part.is_payload || cell.kind != Cell::Kind::Slot || cell.value.has_payload();
  };
  const auto is_stored = [&](const Cell& cell) {
    return !(cell.value.*part.value) || cell.value.*part.value == cell.*part.stored;
  };
  const Cell& first = *cells_[0];
  const bool same_memory = all([&](const Cell& cell) { return cell.*part.stored == first.*part.stored; });
  if (same_memory) merged.*part.stored = first.*part.stored;
  if (!matters(merged)) return;

  const bool is_same = all([&](const Cell& cell) { return cell.value.*part.value == first.value.*part.value; });
  if (is_same && (!part.is_payload || payload_width(merged.value.types) == payload_width(first.value.types)) &&
      (first.value.*part.value || merged.value.lender == kOwned)) {
    merged.value.*part.value = first.value.*part.value;
    return;
  }
  const bool all_stored = merged.is_stored() && all(is_stored);
  if (all_stored && merged.value.lender == kOwned) return;

  inputs_.clear();
  on_each_edge([&](Cell& cell) {
    frames_.load(cell, part.is_payload);
    const bool is_plain = !part.is_payload || cell.kind != Cell::Kind::Slot;
    inputs_.push_back(is_plain ? cell.value.*part.value : payload_as(b_, cell.value, merged.value.types));
  });
  b_.enter(join_);
  merged.value.*part.value = b_.phi(inputs_);
  if (all_stored) merged.*part.stored = merged.value.*part.value;
}

// Any opline of its function will do for a frame that is not in a call.
Cell Merger::merge_oplines() {
  Cell merged{.key = cells_[0]->key, .kind = Cell::Kind::Word};
  for (const Cell* cell : cells_) {
    if (cell->payload_lags()) merged.value.payload = cell->value.payload;
  }
  return merged;
}

Cell Merger::merge_cells() {
  const Cell& first = *cells_[0];
  if (first.key == frames_.here(vm::frame_at::kOpline)) return merge_oplines();
  Cell merged{
      .key = first.key, .kind = first.kind, .content = Cell::Content::Inert, .value = {.memory = first.value.memory}};
  merge_facts(merged);
  if (merged.kind == Cell::Kind::Slot || merged.kind == Cell::Kind::Holder) {
    merge_part(merged, {&Value::tag, &Cell::stored_tag, false});
  }
  merge_part(merged, {&Value::payload, &Cell::stored_payload, true});
  return merged;
}

void Merger::run(Environment& merged) {
  // A phi has an input for each predecessor, so the edges exist before their jumps.
  for (const Edge& edge : edges_) b_.graph().add_edge(edge.block, join_);
  const ir::Vector<Cell>& first = edges_[0].environment.cells;
  merged.cells.reserve(first.size() + 4);
  for (const Cell& cell : first) {
    if (gather(cell.key)) merged.cells.push_back(merge_cells());
  }
  gather(~SlotKey{0});

  for (const Edge& edge : edges_) {
    const Environment& other = edge.environment;
    ir::require(other.frames.size() == merged.frames.size(), "paths that meet have the same frames");
    for (size_t number = 0; number < merged.frames.size(); ++number) {
      FrameState& frame = merged.frames[number];
      ir::require(other.frames[number].base == frame.base, "paths that meet have their frames in the same place");
      if (other.frames[number].self != frame.self) frame.self = {};
      if (other.frames[number].self_class != frame.self_class) frame.self_class = nullptr;
    }
    merged.checked_room = std::min(merged.checked_room, other.checked_room);
    merged.has_polled &= other.has_polled;
    merged.checked_bindings &= other.checked_bindings;
    b_.enter(edge.block);
    b_.emit({.op = ir::Op::Jump}, {});
  }
  b_.enter(join_);
}

// The debts that cannot pass the join: another edge knows nothing of the slot, which may even hold garbage there, or
// has a value in it that the collector is not to hear of.
ir::Vector<SlotKey> lopsided_debts(const ir::Graph& graph, std::span<Edge> edges) {
  ir::Vector<SlotKey> keys;
  for (const Edge& debtor : edges) {
    for (const Cell& debt : debtor.environment.cells) {
      const auto differs = [&](Edge& edge) {
        const Cell* cell = edge.environment.find(debt.key);
        if (cell == nullptr || cell->kind != Cell::Kind::Slot) return true;
        const Value& value = cell->value;
        return !value.owes_root && value.lender == kOwned && value.may_be(kCollectable) && may_be_counted(graph, value);
      };
      if (debt.owes_root() && std::ranges::any_of(edges, differs)) keys.push_back(debt.key);
    }
  }
  return keys;
}

}  // namespace

void Frames::merge(std::span<Edge> edges, VariableSet live) {
  if (edges.size() == 1) {
    resume(std::move(edges[0]));
    current().live = live;
    return;
  }
  const ir::Vector<SlotKey> lopsided = lopsided_debts(b_.graph(), edges);
  for (Edge& edge : edges) {
    resume(std::move(edge));
    current().live = live;
    retire_dead();
    for (const SlotKey key : lopsided) {
      if (const Cell* cell = find(key); cell != nullptr && cell->owes_root()) pay_root(key);
    }
    edge = suspend();
  }
  const Environment& first = edges[0].environment;
  env_ = {{}, first.frames, first.current, first.checked_room, first.has_polled, first.checked_bindings};
  Merger(*this, b_, edges).run(env_);
}

}  // namespace tj::jit
