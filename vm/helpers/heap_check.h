// Finds out whether the engine's heap is laid out as vm/helpers/heap.h takes it to be.
#pragma once

#include <cstddef>

namespace tj::vm {

struct Heap;

struct HeapAccess {
  // The engine's own variable, since an extension may put another heap in it. Null unless the check has passed.
  Heap* const* current = nullptr;
  size_t page_map_offset = 0;  // in a chunk
  Heap* first = nullptr;       // It is the one that was checked, and lives as long as the thread.
};

void examine_heap();

}  // namespace tj::vm
