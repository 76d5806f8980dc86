// The built-ins that call back for each element of an array, in forms that enter the callback's compiled code directly.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

// Stands in for the built-in's own handler. Gives false, having done nothing, for a call that it does not cover.
using CallbackDriver = bool (*)(Frame* call, Zval* result);

// Null for any other function.
CallbackDriver find_callback_driver(const Function* builtin);

// Does the current frame's call opline, whose callee is the driver's built-in. Gives the next opline.
// The engine makes the call if the driver declines, or if the built-in no longer has its own handler.
const Opline* call_with_driver(Frame* frame, const Opline* opline, CallbackDriver driver, const void* own_handler);

}  // namespace tj::vm
