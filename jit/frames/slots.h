// The slots of the path that is being lowered. Rules read and write them here, and never store to a frame.
//
// Rule: memory may lag behind the shadows, but never keeps a counted value that its slot has given up, if the engine
// could read it after a fatal error. One can strike at any allocation, and the engine then reads globals, arguments
// and the variables of generators. It would free such a value a second time.
#pragma once

#include "ir/core/builder.h"
#include "ir/passes/protection.h"
#include "jit/frames/environment.h"

namespace tj::jit {

class Slots {
 public:
  // The key of a slot or a header field of the current frame.
  SlotKey here(uint32_t offset) const { return key_of(env_.current, offset); }
  ir::Ref address(SlotKey key) { return b_.binary(ir::Op::Add, base_of(key), offset_of(key)); }
  // Null if nothing is known. Shadows move when one is added or removed.
  Shadow* find(SlotKey key) { return env_.find(key); }

  // Header fields, globals and other words that have no tag.
  ir::Ref word(SlotKey key, Shadow::Kind kind = Shadow::Kind::Word);
  void set_word(SlotKey key, ir::Ref value, Shadow::Kind kind = Shadow::Kind::Word);

  // `assumed` is what a slot can hold if nothing more is known.
  Shadow& slot(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  // The SSA variables of a slot, loading those that are only in memory. peek() leaves the payload there.
  Value find_ssa_var(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  Value peek(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  // These note what a guard or a branch has shown about a value, in every slot that holds it.
  void refine(Value value, vm::TypeSet types);
  void refine_class(ir::Ref object, const vm::Class* type);
  void refine_declared_class(const Value& value, const vm::String* name);
  // Replaces a slot's value, which must have been vacated unless it is not counted.
  void put(SlotKey key, Value value);
  // Takes the slot's value, with its count if it has one. A variable is then undefined, and put() must follow.
  Value vacate(SlotKey key, vm::TypeSet assumed = vm::kAnyVariable);
  // These drop what is known, because the engine has written the slot or it is no longer in use.
  void forget(SlotKey key);
  void forget_between(SlotKey first, SlotKey end);
  // Notes what a helper has written to the slot.
  void assume(SlotKey key, const Value& value);
  // Brings the slot's memory up to date, which settles its loan.
  void store(Shadow& shadow);

  bool is_borrowed(const Value& value) const;
  // Gives the value a count of its own, for a variable or the heap.
  Value own(const Value& value);
  // Gives it one for a temporary, whose release does not tell the cycle collector.
  Value own_as_temporary(const Value& value);
  void settle(Shadow& shadow);
  void settle_lent_by(Lender lender, unsigned types = vm::kCountedTypes);

  // These name what has to be tested before an address is used; see ir/passes/protection.h.
  void note_payload(const Value& value);
  void note_element(ir::Ref address, ir::Ref index);
  // For a payload whose type is promised, as by a property's declaration.
  void trust(ir::Ref payload);

 protected:
  explicit Slots(ir::Builder& builder) : b_(builder) {}

  FrameState& frame(uint32_t number) { return env_.frames[number]; }
  // Notes a word that memory is known to hold.
  void assume_word(SlotKey key, ir::Ref value, Shadow::Kind kind = Shadow::Kind::Word);
  // Makes a frame keep its $this or its closure alive.
  void hold(SlotKey holder, const Value& value);
  // Notes what the engine guarantees that a slot does not hold.
  void rule_out(SlotKey key, vm::TypeSet types);
  void store_tag(Shadow& shadow, ir::Ref tag);
  void store_payload(Shadow& shadow);
  void load(Shadow& shadow, bool with_payload);
  bool is_variable(SlotKey key);
  // Whether other code can reach the frame's variables by name.
  bool is_exposed(uint32_t frame_number);
  bool is_read_after_fatal_error(SlotKey key);
  ir::Ref base_of(SlotKey key);
  void changed() { ++version_; }

  ir::Builder& b_;
  Environment env_;
  uint32_t version_ = 0;
  ir::Vector<ir::Hazard> hazards_;

 private:
  Shadow& insert(const Shadow& shadow);
  Value retain(Value value, int64_t flags);
  Value own_for(SlotKey key, const Value& value);
  void name(SlotKey key, const Value& value);
};

}  // namespace tj::jit
