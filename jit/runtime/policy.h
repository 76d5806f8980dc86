// When recording and compiling pay.
//
// Compiling an opline costs about as much as compiled code saves in two thousand runs of it, and recording it about a
// hundredth of that. These decisions count events, so that a run on the command line can be repeated and bisected.
// Only schedule.cpp reads the clock, for servers and for a full buffer.
#pragma once

#include "jit/runtime/root.h"

namespace tj::jit::policy {

// The arrivals that each overflow of the probe's counter stands for.
uint32_t threshold(const Root& root);
// The arrivals after which the root is recorded, and those after which it is then compiled.
uint32_t arrivals_before_recording(const Root& root);
uint32_t arrivals_before_compiling(const Root& root);

uint32_t passes_to_record(const Root& root);
uint32_t iterations_to_record();
uint32_t recordings_per_exit();
// How many oplines a recording goes on for without learning anything.
inline constexpr uint32_t kIdleOplinesAfterExit = 150;
inline constexpr uint32_t kIdleOplinesFromRoot = 20'000;

// Whether the code saves more than entering it costs.
bool will_pay(const Root& root, const LoweredRegion& lowered);

// How many calls a region has to make before it is compiled again with more of them inlined.
int64_t calls_that_repay_inlining(const LoweredRegion& lowered);

// Whether its exits, and the interpreting after them, have cost about what compiling it again would.
bool has_earned_recompilation(const Region& region);

}  // namespace tj::jit::policy
