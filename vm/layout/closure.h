// The engine's closure object, whose declaration is private to zend_closures.c. For sources in vm/.
#pragma once

#include "vm/layout/zend.h"

namespace tj::vm {

struct Closure {
  zend_object object;
  zend_function function;
  zval bound_this;
  zend_class_entry* called_scope;
  zif_handler builtin_handler;
};

}  // namespace tj::vm
