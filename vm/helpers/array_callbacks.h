// The built-ins that call back for each element of an array, in forms that enter the callback's compiled code directly.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

// Each gives false, having done nothing, for a call that it does not cover.
bool map_by_callback(Frame* call, Zval* result);
bool filter_by_callback(Frame* call, Zval* result);
bool reduce_by_callback(Frame* call, Zval* result);
bool sort_list_by_callback(Frame* call, Zval* result);
bool sort_values_by_callback(Frame* call, Zval* result);
bool sort_keys_by_callback(Frame* call, Zval* result);

}  // namespace tj::vm
