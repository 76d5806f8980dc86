// The frames of the path that is being lowered: all that calls, exits and joins need beyond single slots.
//
// Rule: before anything that can run PHP code, memory holds every live slot and header field, and no value is borrowed.
// A callee or an error handler can throw or take a backtrace, and the engine then reads those slots. A stale tag would
// make it free an integer as if it were a string. require_in_memory() checks this at every such call.
#pragma once

#include <span>

#include "jit/frames/exit_plan.h"
#include "jit/frames/slots.h"

namespace tj::jit {

class Frames : public Slots {
 public:
  explicit Frames(ir::Builder& builder) : Slots(builder) {}

  using Slots::assume_word, Slots::frame, Slots::hold, Slots::is_exposed, Slots::is_variable, Slots::rule_out;
  using Slots::load, Slots::store_payload, Slots::store_tag;

  Environment& environment() {
    changed();
    return env_;
  }
  ExitPlans take_exit_plans() { return std::move(plans_); }
  std::span<const ir::Hazard> hazards() const { return hazards_; }
  // Grows with every change, so a snapshot holds for as long as this stays the same.
  uint32_t version() const { return version_; }

  size_t shadow_count() const { return env_.shadows.size(); }
  uint32_t current_number() const { return env_.current; }
  uint32_t top_number() const { return env_.frames.size() - 1; }
  FrameState& current() { return frame(env_.current); }
  // The innermost call that the current frame has begun in this region.
  FrameState* pending() { return top_number() > env_.current ? &env_.frames.back() : nullptr; }
  void push(const FrameState& frame);
  void pop();

  // Drops the values of variables whose live range has ended.
  void retire_dead();
  bool is_dead(SlotKey key);
  // Stores all that lags.
  void materialise();
  // Does that too, and drops the shadows of the current frame's variables.
  void spill_variables();
  // Stores all but the variables with new objects that escape analysis may yet remove.
  void materialise_for_call();
  // For after a call that may have run PHP code. Reloading a value costs less than keeping it across one.
  void forget_after_call();
  // Tells the cycle collector of an unreported temporary. Gives whether a collection is due.
  ir::Ref report_suspect(SlotKey key);

  // `releases` are owned values that the exit still has to release, in order.
  ir::SnapshotId snapshot(const Resumption& resumption, std::span<const Value> releases = {});

  // Each throws ir::InternalError. The second is for a way out that has no snapshot.
  void require_in_memory();
  void require_nothing_outstanding();

  Edge suspend();
  Edge copy(ir::BlockId block) const { return {block, env_}; }
  void resume(Edge&& edge);
  // Goes on where all these meet. `live` is for the current frame.
  void merge(std::span<Edge> edges, VariableSet live);

 private:
  VariableSet dead_variables(uint32_t frame_number);
  bool may_hide(const Shadow& shadow);

  ExitPlans plans_;
};

}  // namespace tj::jit
