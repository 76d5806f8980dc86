// Fills the time profile from a signal handler. Compiled code is the same with and without it.
//
// A sample unwinds the native stack up to the first frame that stands for PHP code: a region, whose address tells the
// line, or the interpreter, whose frame does. What lies between tells what is being done for that line.
#pragma once

#include <csignal>

#include "jit/backend/routines.h"
#include "jit/backend/unwinding.h"
#include "jit/inspect/sampler/sample_clock.h"

namespace tj::jit {

struct Sampler {
  bool is_sampling = false;
  struct sigaction previous_action {};
  // A sample has to recognise the routines and to unwind through them.
  Routines routines{};
  decltype(frames_of(routines)) routine_frames{};
};

// A thread is sampled by its own processor time.
struct SampleTiming {
  SampleClock clock;
  uint64_t last_sample_at = 0;  // This is in nanoseconds of that time.
};

// Makes the time profile.
void start_sampling();
// For a forked child.
void restart_sampling();
void stop_sampling();
// The routines have no unwind tables.
void sample_through(const Routines& routines);

}  // namespace tj::jit
