// Finds the probes in loaded code and gives them stubs.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// How many functions and classes there are. A compilation appends to both tables.
struct Declarations {
  uint32_t functions = 0;
  uint32_t classes = 0;
};
Declarations count_declarations();

// The script may be null.
void patch_compiled_code(_zend_op_array* script, Declarations before);
void patch_all_declarations();
// Also running frames, suspended fibers and live closures. Only during a request.
void patch_all_loaded_code();

}  // namespace tj::vm
