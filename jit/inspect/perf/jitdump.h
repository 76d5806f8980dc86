// perf's jitdump format, as in tools/perf/Documentation/jitdump-specification.txt of Linux.
#pragma once

#include "jit/inspect/common/bytes.h"
#include "jit/inspect/common/code_map.h"

namespace tj::jit::jitdump {

Bytes header();
// perf has one name for each load, so each run of inlined code is a load of its own. `loads` numbers them.
Bytes records(const CodeMap& code, uint64_t& loads);

}  // namespace tj::jit::jitdump
