// The JIT's state and statistics, for tracejit_status(), phpinfo() and the stats file.
#pragma once

#include "vm/layout/handles.h"

namespace tj::ext {

// The one member of the status that is a list. Other arrays are keyed by name.
inline constexpr char kPassesKey[] = "passes";

// Makes `status` a new array. It holds no objects, so this works outside a request too.
void build_status(vm::Zval* status);
void print_status_table();

}  // namespace tj::ext
