// The frames of the path that is being lowered. Rules read and write slots here, and never store to a frame.
//
// Invariant: before anything that can run PHP code, materialise() makes memory hold every live slot and header field,
// and settles every borrowed value. In between memory lags, and an exit's snapshot lists the difference. Yet a fatal
// error can strike at any allocation, and the engine then reads globals, arguments and generators' variables: so the
// memory of those never keeps a counted value that the slot has given up.
#pragma once

#include <span>

#include "ir/core/builder.h"
#include "jit/frames/environment.h"
#include "jit/frames/exit_plan.h"

namespace tj::jit {

class Frames {
 public:
  explicit Frames(ir::Builder& builder) : b_(builder) {}

  Environment& environment() { return changed(), env_; }
  ExitPlans take_exit_plans() { return std::move(plans_); }
  // Grows with every change, so a snapshot holds for as long as this stays the same.
  uint32_t version() const { return version_; }

  // Frames.
  uint32_t current_number() const { return env_.current; }
  uint32_t top_number() const { return env_.frames.size() - 1; }
  FrameState& frame(uint32_t number) { return env_.frames[number]; }
  FrameState& current() { return frame(env_.current); }
  // The innermost call that the current frame has begun in this region.
  FrameState* pending() { return top_number() > env_.current ? &env_.frames.back() : nullptr; }
  SlotKey here(uint32_t offset) const { return key_of(env_.current, offset); }
  ir::Ref address(SlotKey key) { return b_.binary(ir::Op::Add, base_of(key), offset_of(key)); }
  void push(const FrameState& frame);
  void pop();

  // Header fields, globals and other untagged words.
  ir::Ref word(SlotKey key, Shadow::Kind kind = Shadow::Kind::Word);
  void set_word(SlotKey key, ir::Ref value, Shadow::Kind kind = Shadow::Kind::Word);
  // For one that memory is known to hold.
  void assume_word(SlotKey key, ir::Ref value, Shadow::Kind kind = Shadow::Kind::Word);
  Shadow* find(SlotKey key) { return env_.find(key); }

  // Slots. `assumed` is what a slot can hold if nothing more is known. Shadows move when one is added or removed.
  Shadow& slot(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  // The SSA variables of a slot, loading those that are only in memory. peek() leaves the payload there.
  Value find_ssa_var(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  Value peek(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  // Notes what a guard or a branch has shown about a value, in every slot that holds it.
  void refine(Value value, vm::TypeSet types);
  void refine_class(ir::Ref object, const vm::Class* type);
  void refine_declared_class(const Value& value, const vm::String* name);
  // Replaces a slot's value, which must have been vacated unless it is not counted.
  void put(SlotKey key, Value value);
  // Takes the slot's value, with its count if it has one. A variable is then undefined, and put() must follow.
  Value vacate(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  void hold(SlotKey holder, const Value& value);
  // For what the engine guarantees that a slot does not hold.
  void rule_out(SlotKey key, vm::TypeSet types);
  // After the engine has written it.
  void forget(SlotKey key);
  // After a helper has.
  void assume(SlotKey key, const Value& value);

  // Counts.
  bool is_borrowed(const Value& value) const;
  // For a holder whose release tells the cycle collector, and for one whose release does not.
  Value own(const Value& value);
  Value own_as_temporary(const Value& value);
  void settle(Shadow& shadow);
  void settle_lent_by(Lender lender, unsigned types = vm::kCountedTypes);

  // Tells the cycle collector of a temporary that owes it a root. Gives whether a collection is due.
  ir::Ref report_suspect(SlotKey key);

  // Stores.
  void store(Shadow& shadow);
  void store_tag(Shadow& shadow, ir::Ref tag);
  void store_payload(Shadow& shadow);
  void load(Shadow& shadow, bool with_payload);
  // Drops the values of variables whose live range has ended.
  void retire_dead();
  bool is_dead(SlotKey key);
  void materialise();
  // Likewise, but variables with new objects that escape analysis may yet remove go on lagging.
  void materialise_for_call();
  // After a call that may have run PHP code. Reloading a value costs less than keeping it across one.
  void forget_after_call();
  bool is_variable(SlotKey key);
  bool is_exposed(uint32_t frame_number);

  // `releases` are owned values that the exit still has to release, in order.
  ir::SnapshotId snapshot(const Resumption& resumption, std::span<const Value> releases = {});

  // Paths.
  Edge suspend();
  Edge copy(ir::BlockId block) const { return {block, env_}; }
  void resume(Edge&& edge);
  // Goes on where all these meet. `live` is for the current frame.
  void merge(std::span<Edge> edges, VariableSet live);

 private:
  void changed() { ++version_; }
  ir::Ref base_of(SlotKey key);
  Shadow& insert(const Shadow& shadow);
  bool is_read_after_fatal_error(SlotKey key);
  Value retain(Value value, int64_t flags);
  Value own_for(SlotKey key, const Value& value);
  bool may_hide(const Shadow& shadow);
  void name(SlotKey key, const Value& value);

  ir::Builder& b_;
  Environment env_;
  ExitPlans plans_;
  uint32_t version_ = 0;
};

}  // namespace tj::jit
