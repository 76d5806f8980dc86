// What only an object can show of the engine. The workers of a pool have one of these between them.
#pragma once

#include <array>
#include <atomic>

#include "vm/helpers/iterators.h"

namespace tj::vm {

// It starts as zeros. Half an entry says no more than none, so a writer may be killed at any point.
struct Learnt {
  struct Handlers {
    std::atomic<const Class*> builtin;
    std::atomic<const void*> handlers;  // They are `this` if the class's objects have been seen with different ones.
  };

  std::array<IteratorIdentity, 2> iterator_identities;  // The index is an IteratorKind.
  int32_t fixed_array_offset;
  std::array<Handlers, 512> handlers_of_builtins;  // This is a hash table with open addressing.
};

// With null, the process goes back to its own.
void share_learnt(Learnt* learnt);

}  // namespace tj::vm
