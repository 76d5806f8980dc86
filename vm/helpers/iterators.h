// foreach over a generator or an Iterator. The loop's temporary holds the engine's wrapper around the object.
//
// The engine moves on only if the wrapper's index is not negative. So with the index at kAtElement, FE_FETCH_R can be
// begun again after the move, and then just takes the element.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

namespace iterator_at {
inline constexpr int32_t kObject = 56, kFunctions = 72, kIndex = 80, kCurrent = 96;
inline constexpr int64_t kAtElement = -1;
}  // namespace iterator_at

namespace generator_at {
inline constexpr int32_t kFrame = 56, kFrozenCalls = 64, kValue = 72, kKey = 88, kSendTarget = 120, kLargestKey = 128;
inline constexpr int32_t kDelegate = 152;  // the generator that it yields from
inline constexpr int64_t kRunning = 1, kForcedClose = 2, kAtFirstYield = 4, kInFiber = 0x10;
}  // namespace generator_at

enum class IteratorKind : uint8_t { Generator, Methods, Other };

// What a wrapper of one kind has as its class and its functions. The engine exports neither.
struct IteratorIdentity {
  const Class* wrapper;
  const void* functions;
};
IteratorKind learn_iterator(const Zval* temporary);
// For a kind that has been learned.
const IteratorIdentity& iterator_identity(IteratorKind kind);
// For a temporary of one of the first two kinds.
const Zval* iterated_object(const Zval* temporary);
// Null if it has ended, or has handed over to another with `yield from`.
const Function* suspended_function(const Zval* generator);

struct IteratorMethods {
  const Function* next;
  const Function* valid;
  const Function* current;
  const Function* key;
};
IteratorMethods iterator_methods(const Class* type);

// These give the generator that holds the current value, or null at the end and for an exception.
const Object* advance_generator(Object* wrapper);
const Object* current_generator(Object* wrapper);
// What the engine does once a generator that it resumed has stopped. The consumer is the current frame.
void finish_resuming(Object* generator);

// Does the rest of the current frame's FE_FETCH_R, after the generator or the method that it ran has stopped.
// `method` is null for a generator. Takes `result`. Gives the next opline.
const Opline* finish_fetch(Frame* frame, const Opline* fetch, const Function* method, Zval* result);

}  // namespace tj::vm
