// The temporaries of loops and switches that a `return`, `break` or `continue` frees on its way out.
//
// In all but the latest releases, the engine's live range of such a temporary runs on past that place. The cycle
// collector then reads the slot, where compiled code leaves a freed value or one that it never stored.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// Whether such a free is behind a frame that is at this opline, which has that index. `is_begun` counts the opline
// itself.
bool follows_early_free(const Opline* opline, uint32_t index, bool is_begun);

// Makes the slots of those temporaries harmless to the collector.
void clear_early_frees(Frame* frame, const Opline* opline, uint64_t is_begun);

}  // namespace tj::vm
