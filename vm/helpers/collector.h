// The cycle collector, as compiled code meets it.
//
// The engine collects when a suspect finds the buffer full. Compiled code adds suspects while its frames are not in
// memory, so the buffer grows instead and a collection becomes *due*. It stays due until an exit has run it,
// or, if none comes, the next interrupt.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

struct Collector {
  // This counts the suspects since the buffer was last checked. It is made negative to put the next check off.
  int32_t unchecked_suspects = 0;
  bool is_due = false;
  // Since the last collection, compiled code has put what may be an unreported suspect into an array.
  bool has_suspects_in_arrays = false;
};

// The array or object that the collector has yet to learn of if this value loses a count and survives, or null.
Counted* suspect_in(Counted* counted);
// Never collects.
void add_suspect(Counted* suspect);
// Adds the value if it is a suspect, and gives collection_is_due().
uint64_t report_if_suspect(const Zval* value);

// Where array_pop() and array_shift() move an element out without a word to the collector, the interpreter finds its
// cycle only if it is in the buffer already. This makes up for a report that compiled code may have left to the array.
void report_moved_element(uint64_t tag, uint64_t payload);

bool collection_is_due();
// May run PHP code, and throw. It empties the buffer, so what is noted afterwards is safe from it.
void collect_if_due();
// The same from an interrupt, for paths on which no exit can run a destructor.
void collect_at_interrupt(Frame* frame);

}  // namespace tj::vm
