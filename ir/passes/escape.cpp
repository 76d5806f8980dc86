// Partial escape analysis: an allocation is put off until something needs its address, which on most paths nothing
// does. Loads, stores, retains and releases of a sunk object only change what is known of it (sunk_objects.h). Any
// other use builds it first, so the pass needs to know nothing of what the other ops do.
//
// The walk is optimistic at loop headers and at phis, and changes no block. When a guess turns out wrong it is
// refused, and the walk starts again.
#include <algorithm>
#include <utility>

#include "ir/analysis/preheader.h"
#include "ir/passes/passes.h"
#include "ir/passes/sunk_joins.h"

namespace tj::ir {
namespace {

constexpr int kMostWalks = 5;
constexpr size_t kMostAllocations = 256;
// Every exit builds all that are sunk, so beyond this many the oldest is built in the code.
constexpr int kMostSunk = 12;

class EscapeWalk {
 public:
  EscapeWalk(Graph& graph, const Cfg& cfg, Refusals& refusals)
      : graph_(graph),
        cfg_(cfg),
        refusals_(refusals),
        sinker_(graph),
        blocks_(graph.block_count()),
        joins_(graph, sinker_, blocks_, refusals) {}

  // Whether every guess has held.
  bool run() {
    const size_t refused = refusals_.size();
    for (const BlockId id : cfg_.order()) visit_block(id);
    for (const Ref id : sinker_.lost) refusals_.refuse(joins_.successor_of(id));
    return sinker_.lost.empty() && refusals_.size() == refused;
  }

  bool has_saved_anything() const { return has_saved_; }

  void commit() {
    for (const Edit& edit : edits_) {
      graph_[edit.ref].operands = edit.operands;
      graph_[edit.ref].snapshot = edit.snapshot;
    }
    joins_.commit();
    for (const BlockId id : cfg_.order()) {
      graph_.block(id).instrs.clear();
      for (const Ref ref : blocks_[id].code) graph_.append(id, ref);
    }
    sinker_.replacements.apply(graph_);
  }

 private:
  struct Edit {
    Ref ref;
    RefList operands;
    SnapshotId snapshot;
  };

  void enter(BlockId id) {
    block_ = id;
    sinker_.enter(blocks_[id].objects, blocks_[id].code);
  }

  // An edge into a join may have to build objects, which comes before the jump and its Checkpoint.
  size_t tail_of(BlockId id) const {
    const Vector<Ref>& instrs = graph_.block(id).instrs;
    if (graph_[instrs.back()].op != Op::Jump) return instrs.size();
    return instrs.size() - (checkpoint_of(graph_, id) ? 2 : 1);
  }

  void visit_tail(BlockId id) {
    enter(id);
    for (const Ref ref : std::span(graph_.block(id).instrs).subspan(tail_of(id))) visit(ref);
  }

  void visit_block(BlockId id) {
    const Block& block = graph_.block(id);
    if (cfg_.is_loop_header(id)) {
      joins_.open_loop(id);
      visit_tail(block.predecessors[0]);
    } else if (!block.predecessors.empty()) {
      joins_.join(id);
      for (const BlockId from : block.predecessors) visit_tail(from);
    }
    enter(id);
    for (const Ref ref : std::span(block.instrs).first(tail_of(id))) visit(ref);
    if (block.successors.size() == 1 && cfg_.position(block.successors[0]) <= cfg_.position(id)) {
      joins_.close_loop(id, block.successors[0]);
      visit_tail(id);
    }
  }

  void visit(Ref ref) {
    const Instr instr = graph_[ref];
    sinker_.set_origin(instr.origin);
    if (instr.op == Op::Allocate && allocate(ref)) return;
    const size_t target = counts_references(instr.op) ? 1 : 0;
    SunkObject* object = instr.operands.count > target ? sinker_.sunk(graph_.operand(ref, target)) : nullptr;
    if (object != nullptr && absorb(ref, instr, *object, sinker_.pointer(graph_.operand(ref, target)).offset)) return;
    if (has(instr.op, kTerminator) && instr.op != Op::Exit && graph_.block(block_).successors.empty()) {
      for (SunkObject& left : blocks_[block_].objects) sinker_.build(left);
    }
    keep(ref, instr);
  }

  void keep(Ref ref, const Instr& instr) {
    Edit edit{ref, instr.operands, instr.snapshot};
    if (std::ranges::any_of(graph_.operands(ref),
                            [&](Ref operand) { return static_cast<bool>(sinker_.pointer(operand).id); })) {
      Vector<Ref> operands(graph_.operands(ref).begin(), graph_.operands(ref).end());
      for (Ref& operand : operands) operand = sinker_.real(operand);
      edit.operands = graph_.add_refs(operands);
    }
    if (instr.snapshot != kNoSnapshot) edit.snapshot = sinker_.snapshot(instr.snapshot);
    if (edit.operands.first != instr.operands.first || edit.snapshot != instr.snapshot) edits_.push_back(edit);
    blocks_[block_].code.push_back(ref);
  }

  bool allocate(Ref ref) {
    if (refusals_.has(ref) || ++allocations_ > kMostAllocations) return false;
    SunkObjects& objects = blocks_[block_].objects;
    const auto is_sunk = [](const SunkObject& object) { return !object.built; };
    if (std::ranges::count_if(objects, is_sunk) == kMostSunk) sinker_.build(*std::ranges::find_if(objects, is_sunk));
    objects.push_back({ref, ref});
    sinker_.track(ref, {ref});
    return true;
  }

  // Whether the instruction is done by changing what is known of the object, into which its operand points.
  bool absorb(Ref ref, const Instr& instr, SunkObject& object, int32_t offset) {
    if (instr.op == Op::Load) return load(ref, instr.width, object, offset + instr.imm);
    if (instr.op == Op::Store)
      return store(instr, sinker_.replacements(graph_.operand(ref, 1)), object, offset + instr.imm);
    if (instr.op == Op::Add) {
      const std::optional<int64_t> distance = graph_.int_constant(sinker_.replacements(graph_.operand(ref, 1)));
      if (!distance || !is_near(*distance)) return false;
      sinker_.track(ref, {object.id, static_cast<int32_t>(offset + *distance)});
      return true;
    }
    const int64_t tag =
        counts_references(instr.op) ? graph_.int_constant(sinker_.replacements(graph_.operand(ref, 0))).value_or(0) : 0;
    if ((tag & kCountedTagBits) == 0 || offset != 0) return false;
    object.count += instr.op == Op::Retain ? 1 : -1;
    if (object.count == 0) destroy(instr, object.id);
    return true;
  }

  static bool is_near(int64_t distance) { return -kInnerBlock / 16 < distance && distance < kInnerBlock / 16; }

  bool load(Ref ref, Width width, SunkObject& object, int64_t offset) {
    if (offset != 0 && offset == sinker_.inner_pointer(object) && width == Width::I64) {
      sinker_.track(ref, {object.id, kInnerBlock});
      return true;
    }
    const Field count{0, Width::U32, kRefcounts, graph_.integer(object.count)};
    const Field* field = offset == 0 ? &count : object.field_at(static_cast<int32_t>(offset));
    if (field == nullptr || size_of(field->width) != size_of(width)) return false;
    Ref value = sinker_.convert(Field(*field), width);
    if (size_of(width) == 4) {
      if (const std::optional<int64_t> known = graph_.int_constant(value)) {
        value =
            graph_.integer(width == Width::I32 ? static_cast<int32_t>(*known) : int64_t{static_cast<uint32_t>(*known)});
      } else if (!sinker_.is_tag(object, *field) || width != Width::U32) {
        return false;
      }
    }
    sinker_.replacements.set(ref, value);
    has_saved_ = true;
    return true;
  }

  bool store(const Instr& instr, Ref value, SunkObject& object, int64_t wide_offset) {
    const auto offset = static_cast<int32_t>(wide_offset);
    const int32_t size = size_of(instr.width);
    const auto overlaps = [&](int32_t other, int32_t bytes) { return other < offset + size && offset < other + bytes; };
    const auto clashes = [&](const Field& field) {
      return overlaps(field.offset, size_of(field.width)) && (field.offset != offset || size_of(field.width) != size);
    };
    if (size < 4 || !is_near(instr.imm) || overlaps(0, 8) || overlaps(sinker_.inner_pointer(object), 8) ||
        std::ranges::any_of(object.fields, clashes))
      return false;
    if (const SunkObject* held = sinker_.sunk(value);
        held != nullptr && (size != 8 || sinker_.reaches(*held, object.id)))
      return false;
    const Field field{offset, instr.width, instr.alias, sinker_.sunk(value) != nullptr ? value : sinker_.real(value)};
    const auto place = std::ranges::lower_bound(object.fields, offset, {}, &Field::offset);
    if (place != object.fields.end() && place->offset == offset) {
      *place = field;
    } else {
      object.fields.insert(place, field);
    }
    return true;
  }

  // Each release of what it held may exit, and leaves the rest to that exit.
  void destroy(Instr release, Ref id) {
    has_saved_ = true;
    Vector<Sinker::Counted> held;
    sinker_.destroy(id, held);
    const SnapshotId exit = release.snapshot;
    release.imm = kMayLeak | kMayBeReference;
    for (size_t index = 0; index < held.size(); ++index) {
      if (exit != kNoSnapshot) release.snapshot = sinker_.snapshot(exit, std::span(held).subspan(index + 1));
      sinker_.emit(release, {held[index].tag, held[index].payload});
    }
  }

  Graph& graph_;
  const Cfg& cfg_;
  Refusals& refusals_;
  Sinker sinker_;
  Vector<SunkBlock> blocks_;
  SunkJoins joins_;
  Vector<Edit> edits_;
  BlockId block_ = 0;
  size_t allocations_ = 0;
  bool has_saved_ = false;
};

bool allocates(const Graph& graph) {
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    if (std::ranges::any_of(graph.block(id).instrs, [&](Ref ref) { return graph[ref].op == Op::Allocate; }))
      return true;
  }
  return false;
}

}  // namespace

bool escape(Graph& graph) {
  if (!allocates(graph)) return false;
  const Cfg cfg(graph);
  Refusals refusals;
  for (int attempt = 0; attempt < kMostWalks; ++attempt) {
    EscapeWalk walk(graph, cfg, refusals);
    if (!walk.run()) continue;
    if (walk.has_saved_anything()) walk.commit();
    return walk.has_saved_anything();
  }
  return false;
}

}  // namespace tj::ir
