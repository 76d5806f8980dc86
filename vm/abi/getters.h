// Finds a variable that the engine does not export, through a function that it does.
#pragma once

namespace tj::vm {

// Null unless the function's whole code is one load of a pointer from a fixed place.
const void* variable_read_by(const void* getter);

}  // namespace tj::vm
