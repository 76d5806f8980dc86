// A retain and a later release of the same value in one block cancel, if nothing between them can exit, free or look
// at a count. The release then could not have freed the value.
//
// It may have had to tell the cycle collector, though. `$x->self = $x; unset($x)` leaves the count as it was, and the
// release is the collector's only news of the cycle. So one with kMayLeak stays if the value may go to the heap.
// It also stays if the retain is for a temporary, whose own release will not make up for it.
#include <algorithm>

#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

constexpr size_t kMaxOpenRetains = 16;

bool observes_counts(const Instr& instr) {
  if (has(instr.op, kMayExit | kCalls | kAside)) return true;
  if (has_width(instr.op)) return (instr.alias & kRefcounts) != 0;
  return has(instr.op, kWrites);
}

// By id: whether a value is stored outside the frames, passed to a call that writes, or goes on under another name.
Vector<uint8_t> find_published(const Graph& graph) {
  Vector<uint8_t> published(graph.instr_count());
  const auto publish = [&](std::span<const Ref> values) {
    for (const Ref value : values) published[value.id] = 1;
  };
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    for (const Ref phi : graph.block(id).phis) publish(graph.operands(phi));
    for (const Ref ref : graph.block(id).instrs) {
      const Op op = graph[ref].op;
      const std::span<const Ref> operands = graph.operands(ref);
      if (op == Op::Store && graph[operands[0]].op != Op::FrameAddress) publish(operands.subspan(1));
      if (op == Op::Select) publish(operands.subspan(2));
      if (has(op, kAside) || (has(op, kCalls) && has(op, kWrites))) publish(operands);
    }
  }
  return published;
}

class Canceller {
 public:
  explicit Canceller(Graph& graph) : graph_(graph) {}

  bool cancel_in(Vector<Ref>& instrs) {
    open_.clear();
    bool cancelled = false;
    for (Ref& ref : instrs) {
      if (graph_[ref].op == Op::Retain) {
        if (open_.size() < kMaxOpenRetains) open_.push_back(&ref);
      } else if (is_release(graph_[ref].op) && cancel(ref)) {
        cancelled = true;
      } else if (observes_counts(graph_[ref])) {
        open_.clear();
      }
    }
    if (cancelled) std::erase(instrs, Ref{});
    return cancelled;
  }

 private:
  bool cancel(Ref& release) {
    const auto retain = std::ranges::find_if(
        open_, [&](const Ref* open) { return std::ranges::equal(graph_.operands(*open), graph_.operands(release)); });
    if (retain == open_.end() || may_leave_a_cycle(**retain, release)) return false;
    **retain = release = {};
    open_.erase(retain);
    return true;
  }

  bool may_leave_a_cycle(Ref retain, Ref release) {
    if ((graph_[release].imm & kMayLeak) == 0) return false;
    if ((graph_[retain].imm & kForTemporary) != 0) return true;
    if (published_.empty()) published_ = find_published(graph_);
    return published_[graph_.operand(release, 1).id] != 0;
  }

  Graph& graph_;
  Vector<Ref*> open_;
  Vector<uint8_t> published_;
};

}  // namespace

bool cancel_refcounts(Graph& graph) {
  Canceller canceller(graph);
  bool changed = false;
  for (BlockId id = 0; id < graph.block_count(); ++id) changed |= canceller.cancel_in(graph.block(id).instrs);
  return changed;
}

}  // namespace tj::ir
