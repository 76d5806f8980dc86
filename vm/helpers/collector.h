// The cycle collector, as compiled code meets it.
//
// The engine collects when a possible root finds the buffer full. Compiled code adds roots while its frames are not in
// memory, so the buffer grows instead and a collection becomes *due*. It stays due until an exit has run it,
// or, if none comes, the next interrupt.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// The array or object that the collector has yet to learn of if this value loses a count and survives, or null.
Counted* possible_root(Counted* counted);
// Never collects.
void add_root(Counted* root);
// Adds the value if it is a possible root, and gives collection_is_due().
uint64_t note_possible_cycle(const Zval* value);

bool collection_is_due();
// May run PHP code, and throw. It empties the buffer, so what is noted afterwards is safe from it.
void collect_if_due();

}  // namespace tj::vm
