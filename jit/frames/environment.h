// What the frames hold at one point of a region, beside what their memory holds.
//
// Rule: whatever has no shadow is in memory, and nothing is known of it. So a shadow can be dropped at any time once it
// has been stored. That is what lets two paths meet, and a call be made, without a list of all the slots there are.
#pragma once

#include <algorithm>
#include <optional>

#include "jit/frames/value.h"
#include "jit/profile/profile.h"
#include "vm/layout/layout.h"

namespace tj::jit {

// The executor's globals count as one more frame.
inline constexpr uint32_t kGlobalsFrame = 255;
// The unused part of a frame's header stands for the $this or the closure that the frame keeps alive.
inline constexpr uint32_t kHolderOffset = vm::frame_at::kSymbolTable;

// A slot, or a field of a frame's header. Whatever has no shadow is in memory, and nothing is known of it.
struct Shadow {
  enum class Kind : uint8_t {
    Slot,    // a tag and a payload
    Word,    // 64 bits, in the payload
    Half,    // 32 bits, in the payload
    Holder,  // a counted value that the header's other fields already point at
    Note,    // a fact in the payload, with no place in memory
  };
  enum class Content : uint8_t {
    Inert,    // memory has a valid tag that is not counted
    Garbage,  // memory has anything, and nothing looks at it
    Counted,  // memory may have a counted value
  };

  SlotKey key;
  Kind kind = Kind::Slot;
  Content content = Content::Counted;
  Value value{};  // a tag or payload that has no SSA variable is in memory
  ir::Ref stored_tag{};
  ir::Ref stored_payload{};

  bool is_stored() const { return kind <= Kind::Half; }
  bool is_unreported() const { return kind == Kind::Slot && value.is_unreported; }
  bool tag_lags() const { return kind == Kind::Slot && value.tag && value.tag != stored_tag; }
  bool payload_lags() const { return is_stored() && value.payload && value.payload != stored_payload; }
};

// The root frame, an inlined one, or a call that is being prepared.
struct FrameState {
  ir::Ref base{};
  Profile* profile = nullptr;  // of a user function that is known
  bool is_running = false;
  bool has_ended = false;  // it is releasing its variables, and the engine no longer sees it
  uint8_t caller = 0;      // the running frame that began the call
  VariableSet live = 0;    // while it runs

  ir::Ref self{};  // $this or the called class; none while it is only in memory
  const vm::Class* self_class = nullptr;
  Lender self_lender = kLentForGood;

  // For a call.
  ir::Ref top_before{};   // none if the engine pushed the frame
  ir::Ref magic_marks{};  // from vm::mark_magic_access()
  ir::Ref outer_call{};
  ir::Ref cache{};
  ir::Ref target{};  // a CallTarget, where the function is not known
  const vm::Function* function = nullptr;
  SlotKey result = 0;  // none if it is not wanted
  uint32_t begun_at = 0;
  uint32_t argument_count = 0;
  bool has_recorded_class = false;  // the receiver is of one of the few that the site has seen
  bool is_closure = false;
  bool is_implicit = false;                  // see vm/helpers/implicit_calls.h
  std::optional<bool> sends_by_reference{};  // the argument that is being fetched, if that is known
};

struct Environment {
  ir::Vector<Shadow> shadows;  // by key
  ir::Vector<FrameState> frames;
  uint8_t current = 0;
  int32_t checked_room = 0;  // the VM stack reaches this far past the first callee's base
  bool has_polled = false;
  uint64_t checked_bindings = 0;

  ir::Vector<Shadow>::iterator lower_bound(SlotKey key) {
    return std::ranges::lower_bound(shadows, key, {}, &Shadow::key);
  }
  Shadow* find(SlotKey key) {
    const auto shadow = lower_bound(key);
    return shadow != shadows.end() && shadow->key == key ? &*shadow : nullptr;
  }
  // Keys from `first` to before `end`.
  void erase(SlotKey first, SlotKey end) { shadows.erase(lower_bound(first), lower_bound(end)); }
};

// A path that has been lowered up to some opline.
struct Edge {
  ir::BlockId block;  // has no terminator yet
  Environment environment;
};

}  // namespace tj::jit
