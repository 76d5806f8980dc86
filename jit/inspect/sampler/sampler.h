// Fills the time profile from a signal handler. Compiled code is the same with and without it.
//
// A sample unwinds the native stack up to the first frame that stands for PHP code: a region, whose address tells the
// line, or the interpreter, whose frame does. What lies between tells what is being done for that line.
#pragma once

#include "jit/backend/routines.h"

namespace tj::jit {

// Makes the time profile.
void start_sampling();
// For a forked child.
void restart_sampling();
void stop_sampling();
// The routines have no unwind tables.
void sample_through(const Routines& routines);

}  // namespace tj::jit
