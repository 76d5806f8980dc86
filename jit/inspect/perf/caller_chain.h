// Shows perf the PHP callers above compiled code.
//
// The interpreter's calls have no native frames, and perf's walk along frame pointers would end at the engine anyway.
// So on the way into compiled code, the frame pointer is pointed at a made-up chain with a link for each PHP caller,
// whose return address is a byte that the jitdump names after it. Nothing but perf follows it.
#pragma once

#include "jit/backend/routines.h"

namespace tj::jit {

// Replaces Routines::enter.
void chain_callers_on_entry(Routines& routines);

}  // namespace tj::jit
