// What the recorder has seen at one opline, or at the head of one loop.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "vm/bytecode/bytecode.h"

namespace tj::jit {

struct Seen {
  vm::TypeSet direct = 0;    // for an indirect operand, what it points at
  vm::TypeSet referent = 0;  // behind references

  bool may_be_missing() const { return (direct & vm::kUndef) != 0; }
  vm::TypeSet values() const { return (direct & ~vm::kReference) | referent; }
};

// A handle on a function that was called.
struct Callee {
  const vm::Function* function;  // null for a closure's, which dies with its object
  const vm::Opline* opcodes;     // null for a built-in
  const vm::Class* scope;
  uint64_t fingerprint = 0;  // of its Profile, if `function` is null

  bool operator==(const Callee&) const = default;
};

// The first few classes and callees of a site. They follow it in memory. It never changes, but is replaced.
struct alignas(void*) Targets {
  static constexpr size_t kMost = 4;

  uint32_t largest_frame = 0;
  uint8_t class_count = 0;
  uint8_t callee_count = 0;

  std::span<const vm::Class* const> classes() const {
    return {reinterpret_cast<const vm::Class* const*>(this + 1), class_count};
  }
  std::span<const Callee> callees() const {
    return {reinterpret_cast<const Callee*>(classes().data() + class_count), callee_count};
  }
  bool has(const vm::Class* type) const { return std::ranges::find(classes(), type) != classes().end(); }
  bool has(const Callee& callee) const { return std::ranges::find(callees(), callee) != callees().end(); }
};
inline constexpr Targets kNoTargets{};

struct Site {
  enum Fact : uint32_t {
    kEmptyArray = 1 << 0,
    kPackedArray = 1 << 1,
    kHashArray = 1 << 2,
    kSharedArray = 1 << 3,
    kOverflows = 1 << 4,  // two ints gave a float
    kExact = 1 << 5,      // two ints gave an int
    kIndirect = 1 << 6,   // op1 pointed at a variable...
    kDirect = 1 << 7,     // ...or held its value
    kNumberKey = 1 << 8,
    kStringKey = 1 << 9,
    kOutOfRange = 1 << 10,  // a string offset that is negative or past the end; a shift by 64 or more
    kByReference = 1 << 11,
    kSpecialCallee = 1 << 13,  // one that can only be called by code that knows which it is
    kUnusualMember = 1 << 12,  // the property or the callee was one that only the engine can handle
    kManyTargets = 1 << 14,    // more classes or callees than Targets holds
    kFixedArray = 1 << 17,
    kHookedClass = 1 << 15,
    kManyDeclarations = 1 << 16,  // the classes do not all inherit the member from one
    kHookedProperty = 1 << 18,
    kDynamicProperty = 1 << 22,
    kGenerator = 1 << 19,  // a foreach's subject, and so on
    kIterator = 1 << 20,
    kOtherObject = 1 << 21,  // of no kind that the opline's rule knows
    kEnum = 1 << 23,
    kUserCallee = 1 << 24,      // Only the policy reads this.
    kPublicProperty = 1 << 25,  // an unusual one that vm::public_property() found, or found missing...
    kMagicProperty = 1 << 26,   // ...or could not tell of
    kBufferedOutput = 1 << 27,
    kSpeltFloat = kStringKey,  // in arithmetic, a string that does not spell an int
    kUnpacksNone = 1 << 28,    // and a bit for each length up to kMostUnpacked; any other array is kOutOfRange
  };
  static constexpr uint32_t kMostUnpacked = 3;

  uint32_t count = 0;
  uint32_t learned_at = 0;  // Profiles::epoch() when it last changed
  Seen op1, op2, data;
  Seen target;  // the element, property or static that the opline reads or replaces; undefined if missing
  uint32_t facts = 0;
  bool has_failed = false;  // its guards kept failing though recording taught nothing, so it goes to the engine
  bool runs_destructors = false;
  bool binds_late = false;  // in each request, it is what loads or initialises its class
  const Targets* known_targets = nullptr;

  bool has(unsigned fact) const { return (facts & fact) != 0; }
  const Targets& targets() const {
    const Targets* known = __atomic_load_n(&known_targets, __ATOMIC_ACQUIRE);
    return known != nullptr ? *known : kNoTargets;
  }
};

struct LoopFlags {
  bool has_failed = false;  // guards at its header kept failing, so it gets none
  bool may_hoist = true;
  bool is_well_recorded = false;
};

// What the variables held at a loop's header, and what compiling the loop has taught. The types follow it in memory.
struct LoopRecord : LoopFlags {
  // Beyond this many, a loop's variables stay in memory.
  static constexpr uint32_t kMostVariables = 512;

  uint32_t head = 0;
  uint32_t learned_at = 0;
  uint32_t variable_count = 0;

  std::span<vm::TypeSet> variable_types() { return {reinterpret_cast<vm::TypeSet*>(this + 1), variable_count}; }
  std::span<const vm::TypeSet> variable_types() const {
    return {reinterpret_cast<const vm::TypeSet*>(this + 1), variable_count};
  }
};

}  // namespace tj::jit
