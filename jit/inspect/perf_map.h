// Names compiled code for perf, in /tmp/perf-PID.map.
#pragma once

#include "jit/runtime/root.h"

namespace tj::jit {

void write_perf_map(const Root& root, const MachineCode& code);

}  // namespace tj::jit
