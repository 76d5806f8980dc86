// A PHP value while compiling: a pair of SSA variables, and what is known of them.
//
// Rule: each Value says who answers for its count. It is either owned, and has to be stored or dropped exactly once, or
// borrowed, and must not be released. Copying the struct copies neither a count nor a loan.
#pragma once

#include <cstdint>

#include "ir/core/graph.h"
#include "vm/layout/handles.h"
#include "vm/layout/types.h"

namespace tj::jit {

// A place in one of the region's frames: the frame's number in the top byte, and an offset.
using SlotKey = uint32_t;
constexpr SlotKey key_of(uint32_t frame, uint32_t offset) { return frame << 24 | offset; }
constexpr uint32_t frame_of(SlotKey key) { return key >> 24; }
constexpr int32_t offset_of(SlotKey key) { return static_cast<int32_t>(key & 0xffffff); }

// A *borrowed* value has not had the count that the interpreter would have given it. Its lender keeps it alive, and
// it is *settled*, by adding the count, before the lender can let go of it or anything can look at the count.
// A lender is one of these, or the slot that holds the value or an array that contains it.
using Lender = SlotKey;
inline constexpr Lender kOwned = 0;
inline constexpr Lender kLentByHeap = 1;   // until something is released
inline constexpr Lender kLentForGood = 2;  // a constant, or the root frame's $this
inline constexpr Lender kLentBriefly = 3;  // for this opline only
constexpr bool is_slot_lender(Lender lender) { return lender > kLentBriefly; }

// The kinds of memory that hold values. Each has one alias class for tags and one for payloads.
enum class Memory : uint8_t { Unknown, Elements, References, Statics, Constants, Iterated, Properties };

namespace alias {
inline constexpr ir::AliasSet kFrames = 1 << 1, kGlobals = 1 << 2, kArrayHeaders = 1 << 3, kClassCache = 1 << 4;
inline constexpr ir::AliasSet kScratch = 1 << 5, kBindings = 1 << 6, kIterators = 1 << 7;
inline constexpr unsigned kFirstValueBit = 8, kValueClasses = 28;
inline constexpr ir::AliasSet kAllTags = 0x5555555555555555U << kFirstValueBit,
                              kAllValues = ir::kAllMemory << kFirstValueBit;

constexpr ir::AliasSet tags(Memory memory) {
  return memory == Memory::Unknown ? kAllTags
                                   : ir::AliasSet{1} << (kFirstValueBit + 2 * (static_cast<unsigned>(memory) - 1));
}
constexpr ir::AliasSet payloads(Memory memory) { return tags(memory) << 1; }
inline constexpr ir::AliasSet kArrays = kArrayHeaders | tags(Memory::Elements) | payloads(Memory::Elements);
}  // namespace alias

// Properties at different offsets cannot overlap.
constexpr Memory property_memory(uint32_t offset) {
  constexpr auto kFirst = static_cast<unsigned>(Memory::Properties);
  return static_cast<Memory>(kFirst + offset / 16 % (alias::kValueClasses + 1 - kFirst));
}

// What can be part of a cycle.
inline constexpr vm::TypeSet kCollectable = vm::kArray | vm::kObject | vm::kReference;

struct Value {
  ir::Ref tag{};
  ir::Ref payload{};  // none if no type in `types` has one; a Float just if `types` is kDouble
  vm::TypeSet types = 0;
  Memory memory = Memory::Unknown;  // of what an indirect value points at
  // Of a temporary: the interpreter would have reported it to the cycle collector by now, as a suspect. The engine
  // frees temporaries without doing so, which could leave a cycle that nothing finds. So it is reported wherever it
  // passes to the engine. A variable or the heap that takes it clears this, since their releases do report.
  bool is_unreported = false;
  Lender lender = kOwned;
  const vm::Class* exact_class = nullptr;      // if it is an object
  const vm::String* declared_class = nullptr;  // if it is an object: the name of a type that it has passed

  // False for the value that a rule gives when it cannot specialise.
  explicit operator bool() const { return types != 0; }
  bool is(unsigned set) const { return types != 0 && vm::is_subset(types, set); }
  bool may_be(unsigned set) const { return (types & set) != 0; }
  bool has_payload() const { return may_be(~vm::kWithoutPayload); }
};

}  // namespace tj::jit
