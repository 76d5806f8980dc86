// When recording and compiling pay. See patience.h for how long a root waits.
//
// On the command line these decisions read no clock, so that a run can be repeated and bisected.
#pragma once

#include "jit/runtime/patience.h"

namespace tj::jit::policy {

uint32_t threshold(vm::ProbeKind kind);
uint32_t threshold(const Root& root);

// Has the probes report less often, once the program is large.
void pace_looks();
// What the interpreter spends from one arrival to the next, at a guess.
Nanos time_of_arrival(vm::ProbeKind kind, const vm::Function* function);

// The stages of a root that has no code.
bool is_worth_a_root(vm::ProbeKind kind, uint32_t arrivals, const vm::Function* function, bool is_lasting,
                     float kept_worth);
// Jumps to and fro, as in a scanner made of `goto`, give loops that overlap. No region can follow those for long.
bool is_tangled(const LoopRange& loop);
bool is_worth_recording(const Root& root);
enum class Ripeness : uint8_t { No, Nearly, Due };
Ripeness ripeness(Root& root);
// Lowering shows better than the profile what the code would save and cost.
bool is_still_worth_compiling(Root& root, const LoweredRegion& lowered, uint32_t instructions);
Nanos cost_of_graph(uint32_t instructions);
// The interpreter calls its helpers from a few places that the processor knows well. Compiled code has a place for each
// call, which costs more as the code outgrows the caches.
Nanos helper_call_price(const Root& root);

// What code would have saved at the root's arrivals so far.
Nanos missed_savings(const Root& root);
// How many times the root's code has repaid its compilation, or would have.
float worth(const Root& root);
float worth_of_arrivals(uint32_t arrivals);

uint32_t passes_to_record(const Root& root);
uint32_t iterations_to_record();
uint32_t recordings_per_exit();
// How many oplines a recording goes on for without learning anything.
inline constexpr uint32_t kIdleOplinesAfterExit = 150;
inline constexpr uint32_t kIdleOplinesFromRoot = 4000;
// A root's recordings are enough once they have run this many, however few passes that is.
inline constexpr uint32_t kMostOplinesOfRoot = 8000;

// Whether the passes that seldom find anything in flat code are left out.
bool is_lukewarm(const Root& root, const LoweredRegion& lowered);
// Whether the code saves more than entering it costs.
bool will_pay(const Root& root, const LoweredRegion& lowered);

// How many calls a region has to make before it is compiled again with more of them inlined.
int64_t calls_that_repay_inlining(const LoweredRegion& lowered);
// For a region that has just taken a Hot exit.
bool has_earned_wider_inlining(const Region& region);
// Whether its exits, and the interpreting after them, have cost about what compiling it again would.
bool has_earned_recompilation(const Region& region);
// Whether any decision depends on what compiled code saves.
bool needs_tallies();
// Whether code that loses goes back to the interpreter.
bool reviews_regions();

}  // namespace tj::jit::policy
