// What a callable string or array means, in the usual cases.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

struct Callable {
  Function* function = nullptr;
  void* self = nullptr;  // the object, or the called class
  bool has_this = false;
};

// Knows a function's name, and a pair with a public method. Gives no function for anything else.
Callable find_callable(const Frame* caller, const Zval* value);

}  // namespace tj::vm
