// What a root's recordings say of its worth, before anything is lowered.
#pragma once

#include "jit/runtime/root.h"

namespace tj::jit {

Appraisal appraise(const Root& root);
// The oplines to compile for each that an arrival runs, and all those to compile.
struct Dilution {
  uint64_t factor;
  uint64_t oplines;
};
Dilution dilution_of(const Root& root);
// How many times longer a loop waits to be recorded because most of it is inner loops, which earn it nothing.
float nesting_of(const Root& root);

// Such a loop has code of its own, which leaves little to gain around it.
bool surrounds_recorded_loop(const Root& root);

// What not being entered through the interpreter saves, in oplines.
inline constexpr uint64_t kEntryOplines = 10;

}  // namespace tj::jit
