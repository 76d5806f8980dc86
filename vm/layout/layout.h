// Where the engine keeps things: byte offsets and flags. layout.cpp checks each against PHP's headers.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

namespace zval_at {
inline constexpr int32_t kTag = 8, kExtra = 12, kSize = 16;
inline constexpr uint32_t kUninitialisedProperty = 1;  // in kExtra
}  // namespace zval_at

namespace counted_at {
inline constexpr int32_t kCount = 0, kFlags = 4;
inline constexpr uint32_t kImmutable = 1 << 6, kMayNotLeak = 0xfffffc10, kPlainReference = 0x1a;
}  // namespace counted_at

namespace string_at {
inline constexpr int32_t kHash = 8, kLength = 16, kBytes = 24;
}

namespace array_at {
inline constexpr int32_t kFlags = 8, kMask = 12, kData = 16, kUsed = 24, kCount = 28, kCapacity = 32, kCursor = 36,
                         kNextIndex = 40;
inline constexpr uint32_t kPacked = 1 << 2, kUninitialised = 1 << 3, kStaticKeys = 1 << 4, kIterators = 0xff0000,
                          kLeastCapacity = 8;
}  // namespace array_at

namespace bucket_at {
inline constexpr int32_t kNumber = 16, kKey = 24, kSize = 32;
}

namespace array_iterator_at {
inline constexpr int32_t kArray = 0, kPosition = 8, kSize = 16;
}

namespace object_at {
inline constexpr int32_t kHandle = 8, kClass = 16, kHandlers = 24, kDynamicProperties = 32, kProperties = 40;
inline constexpr int32_t kClosureFunction = 56;
}  // namespace object_at

namespace reference_at {
inline constexpr int32_t kValue = 8, kTypeSources = 24;
}

namespace frame_at {
inline constexpr int32_t kOpline = 0, kCall = 8, kReturnValue = 16, kFunction = 24, kThis = 32, kCallInfo = 40;
inline constexpr int32_t kArgumentCount = 44, kPrevious = 48, kSymbolTable = 56, kCache = 64, kFirstSlot = 80;
constexpr uint32_t slot(uint32_t number) { return kFirstSlot + number * zval_at::kSize; }
constexpr uint32_t slot_number(uint32_t offset) { return (offset - kFirstSlot) / zval_at::kSize; }
}  // namespace frame_at

namespace call_info {
inline constexpr uint32_t kHasThis = 0x308, kTop = 1 << 17, kFreeExtraArguments = 1 << 19, kHasSymbolTable = 1 << 20;
inline constexpr uint32_t kReleaseThis = 1 << 21, kClosure = 1 << 22, kFakeClosure = 1 << 23, kDynamic = 1 << 25;
inline constexpr uint32_t kMayHaveSkipped = 1 << 26, kHasExtraNamed = 1 << 27, kSendByReference = 1U << 31;
}  // namespace call_info

namespace function_at {
inline constexpr int32_t kArgumentFlags = 0, kFlags = 4, kScope = 16;
inline constexpr uint32_t kQuickArguments = 12;
// The bits in kArgumentFlags that say that an argument, counted from 1, may go by reference.
constexpr uint32_t by_reference_bits(uint32_t argument) { return 3U << ((argument + 3) * 2); }
}  // namespace function_at

namespace class_at {
inline constexpr int32_t kName = 8, kFlags = 28;
inline constexpr uint32_t kEnum = 1 << 28;
}  // namespace class_at

// What differs between versions or processes.
struct Layout {
  const void* globals;  // the executor's; the next nine are offsets into it
  int32_t current_frame;
  int32_t stack_top;
  int32_t stack_end;
  int32_t exception;
  int32_t interrupt;
  int32_t memory_error;  // not 0 once built-ins may give unfinished results; 0 where the limit strikes at once
  int32_t assertions;
  int32_t active_fiber;
  int32_t array_iterators;  // the table of those of foreach by reference

  int32_t function_opcodes;
  int32_t function_handler;           // of a built-in
  int32_t function_cache;             // a plain pointer in a closure's function
  int32_t function_static_variables;  // a plain pointer in a closure's function
  int32_t closure_this;
  int32_t closure_called_scope;
  int32_t handlers_cast;
  const void* standard_cast;        // with which every object is true
  int32_t class_hooked_properties;  // 0 where properties have no hooks

  int32_t generator_flags;
  bool generator_saves_next_opline;  // rather than the yield itself

  uint32_t reference_tag;
  bool checks_byte_arguments;          // ord() and chr() warn of what is not one byte
  bool drivers_hold_arguments;         // array_map() and the like have a count on the element at hand
  bool takes_null_as_key;              // for "", without a deprecation
  const bool* has_suspects_in_arrays;  // see Collector
  bool array_pop_reports_suspect;      // later releases move the element out, and lose a cycle that only it holds

  const void* request_pointers;  // holds the address of a table, which may move in any call
  const Array* global_variables;
  const Class* closure_class;
  const Array* empty_array;
  const String* empty_string;
  const void* one_byte_strings;  // 256 pointers
  const Zval* undefined;         // what look-ups give for a missing element
  const Opline* halt;
};

// Complete once the engine has started.
const Layout& layout();

}  // namespace tj::vm
