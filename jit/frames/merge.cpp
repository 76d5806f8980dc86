// Joins paths.
//
// Rule: all edges into a join agree on what is in memory, what is borrowed and what is unreported, because the code
// after it is the same for all. So each edge first does what it takes to fit. In `$x = $c ? $a : f();` one arm borrows
// from $a and the other owns its result, so the first adds a count. A phi is made only for a tag or a payload that
// differs and that some edge has not stored.
#include <algorithm>

#include "jit/frames/frames.h"
#include "jit/frames/type_tests.h"

namespace tj::jit {
namespace {

class Merger {
 public:
  Merger(Frames& frames, ir::Builder& builder, std::span<Edge> edges)
      : frames_(frames), b_(builder), edges_(edges), next_(edges.size()), shadows_(edges.size()) {
    const auto is_cold = [&](const Edge& edge) { return b_.graph().block(edge.block).cold; };
    join_ = b_.graph().add_block(std::ranges::all_of(edges, is_cold));
  }

  void run(Environment& merged);

 private:
  struct Part {
    ir::Ref Value::*value;
    ir::Ref Shadow::*stored;
    bool is_payload;
  };

  bool gather(SlotKey key);
  Shadow merge_shadows();
  void merge_facts(Shadow& merged);
  void merge_part(Shadow& merged, const Part& part);
  Shadow merge_oplines();

  template <typename Predicate>
  bool all(Predicate predicate) const {
    return std::ranges::all_of(shadows_, [&](const Shadow* shadow) { return predicate(*shadow); });
  }
  template <typename Work>
  void on_each_edge(Work work) {
    for (size_t index = 0; index < edges_.size(); ++index) {
      b_.enter(edges_[index].block);
      work(*shadows_[index]);
    }
  }

  Frames& frames_;
  ir::Builder& b_;
  std::span<Edge> edges_;
  ir::Vector<size_t> next_;      // each edge's first shadow that is still to be merged
  ir::Vector<Shadow*> shadows_;  // each edge's shadow of the key at hand
  ir::Vector<ir::Ref> inputs_;
  ir::BlockId join_;
};

// Whether every edge has the shadow. What only some edges know goes to memory.
bool Merger::gather(SlotKey key) {
  bool is_common = true;
  for (size_t index = 0; index < edges_.size(); ++index) {
    ir::Vector<Shadow>& shadows = edges_[index].environment.shadows;
    size_t& next = next_[index];
    b_.enter(edges_[index].block);
    for (; next < shadows.size() && shadows[next].key < key; ++next) frames_.store(shadows[next]);
    shadows_[index] = next < shadows.size() && shadows[next].key == key ? &shadows[next] : nullptr;
    is_common = is_common && shadows_[index] != nullptr && shadows_[index]->kind == shadows_[0]->kind;
  }
  if (is_common) {
    for (size_t& next : next_) ++next;
  }
  return is_common;
}

void Merger::merge_facts(Shadow& merged) {
  Value& value = merged.value;
  bool lenders_agree = true;
  bool has_counted = false;
  for (const Shadow* shadow : shadows_) {
    const Value& other = shadow->value;
    if (other.may_be(vm::kObject)) {
      value.exact_class =
          !value.may_be(vm::kObject) || value.exact_class == other.exact_class ? other.exact_class : nullptr;
      value.declared_class =
          !value.may_be(vm::kObject) || value.declared_class == other.declared_class ? other.declared_class : nullptr;
    }
    value.types |= other.types;
    value.is_unreported |= other.is_unreported;
    if (value.memory != other.memory) value.memory = Memory::Unknown;
    merged.content = std::max(merged.content, shadow->content);
    if (!may_be_counted(b_.graph(), other)) continue;
    lenders_agree = lenders_agree && (!has_counted || value.lender == other.lender);
    value.lender = other.lender;
    has_counted = true;
  }
  if (lenders_agree) return;
  on_each_edge([&](Shadow& shadow) { frames_.settle(shadow); });
  value.lender = kOwned;
}

void Merger::merge_part(Shadow& merged, const Part& part) {
  const auto matters = [&](const Shadow& shadow) {
    return !part.is_payload || shadow.kind != Shadow::Kind::Slot || shadow.value.has_payload();
  };
  const auto is_stored = [&](const Shadow& shadow) {
    return !(shadow.value.*part.value) || shadow.value.*part.value == shadow.*part.stored;
  };
  const Shadow& first = *shadows_[0];
  const bool same_memory = all([&](const Shadow& shadow) { return shadow.*part.stored == first.*part.stored; });
  if (same_memory) merged.*part.stored = first.*part.stored;
  if (!matters(merged)) return;

  const bool is_same = all([&](const Shadow& shadow) { return shadow.value.*part.value == first.value.*part.value; });
  if (is_same && (!part.is_payload || payload_width(merged.value.types) == payload_width(first.value.types)) &&
      (first.value.*part.value || merged.value.lender == kOwned)) {
    merged.value.*part.value = first.value.*part.value;
    return;
  }
  const bool all_stored = merged.is_stored() && all(is_stored);
  if (all_stored && merged.value.lender == kOwned) return;

  inputs_.clear();
  on_each_edge([&](Shadow& shadow) {
    frames_.load(shadow, part.is_payload);
    const bool is_plain = !part.is_payload || shadow.kind != Shadow::Kind::Slot;
    inputs_.push_back(is_plain ? shadow.value.*part.value : payload_as(b_, shadow.value, merged.value.types));
  });
  b_.enter(join_);
  merged.value.*part.value = b_.phi(inputs_);
  if (part.is_payload && b_.graph()[merged.value.payload].block == join_) frames_.note_payload(merged.value);
  if (all_stored) merged.*part.stored = merged.value.*part.value;
}

// Any opline of its function will do for a frame that is not in a call.
Shadow Merger::merge_oplines() {
  Shadow merged{.key = shadows_[0]->key, .kind = Shadow::Kind::Word};
  for (const Shadow* shadow : shadows_) {
    if (shadow->payload_lags()) merged.value.payload = shadow->value.payload;
  }
  return merged;
}

Shadow Merger::merge_shadows() {
  const Shadow& first = *shadows_[0];
  if (first.key == frames_.here(vm::frame_at::kOpline)) return merge_oplines();
  Shadow merged{
      .key = first.key, .kind = first.kind, .content = Shadow::Content::Inert, .value = {.memory = first.value.memory}};
  merge_facts(merged);
  if (merged.kind == Shadow::Kind::Slot || merged.kind == Shadow::Kind::Holder) {
    merge_part(merged, {&Value::tag, &Shadow::stored_tag, false});
  }
  merge_part(merged, {&Value::payload, &Shadow::stored_payload, true});
  return merged;
}

void Merger::run(Environment& merged) {
  // A phi has an input for each predecessor, so the edges exist before their jumps.
  for (const Edge& edge : edges_) b_.graph().add_edge(edge.block, join_);
  const ir::Vector<Shadow>& first = edges_[0].environment.shadows;
  merged.shadows.reserve(first.size() + 4);
  for (const Shadow& shadow : first) {
    if (gather(shadow.key)) merged.shadows.push_back(merge_shadows());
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

// The unreported temporaries that cannot pass the join: another edge knows nothing of the slot, which may even hold
// garbage there, or has a value in it that the collector is not to hear of.
ir::Vector<SlotKey> lopsided_suspects(const ir::Graph& graph, std::span<Edge> edges) {
  ir::Vector<SlotKey> keys;
  for (const Edge& reporter : edges) {
    for (const Shadow& suspect : reporter.environment.shadows) {
      const auto differs = [&](Edge& edge) {
        const Shadow* shadow = edge.environment.find(suspect.key);
        if (shadow == nullptr || shadow->kind != Shadow::Kind::Slot) return true;
        const Value& value = shadow->value;
        return !value.is_unreported && value.lender == kOwned && value.may_be(kCollectable) &&
               may_be_counted(graph, value);
      };
      if (suspect.is_unreported() && std::ranges::any_of(edges, differs)) keys.push_back(suspect.key);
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
  const ir::Vector<SlotKey> lopsided = lopsided_suspects(b_.graph(), edges);
  for (Edge& edge : edges) {
    resume(std::move(edge));
    current().live = live;
    retire_dead();
    for (const SlotKey key : lopsided) {
      if (const Shadow* shadow = find(key); shadow != nullptr && shadow->is_unreported()) report_suspect(key);
    }
    edge = suspend();
  }
  const Environment& first = edges[0].environment;
  env_ = {{}, first.frames, first.current, first.checked_room, first.has_polled, first.checked_bindings};
  Merger(*this, b_, edges).run(env_);
}

}  // namespace tj::jit
