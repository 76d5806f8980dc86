// The time profile as a member of the status, which is what `tracejit explain` reads.
#pragma once

#include "vm/layout/handles.h"

namespace tj::ext {

inline constexpr char kProfileKey[] = "profile";

// Neither does anything unless the process is being profiled.
void add_profile_totals(vm::Zval* status);
// Adds the functions and regions to the totals. Sampling must have stopped.
void finish_profile(vm::Zval* status);

}  // namespace tj::ext
