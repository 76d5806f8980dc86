// Calls whose callee or number of arguments only shows when they run. These work on frames that are in memory.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

// Each does the opline, as run_opline() would, and leaves what is unusual to that.

// INIT_USER_CALL or INIT_DYNAMIC_CALL. It knows a function's name, and a pair with a public method.
const Opline* begin_call_of_callable(Frame* frame, const Opline* opline);
// Any opline. One that makes a call goes straight to the compiled code of a user function, or of __call.
const Opline* run_with_callee(Frame* frame, const Opline* opline);

}  // namespace tj::vm
