// The engine's structures by name only, so that code outside vm/ can hold them without PHP's headers.
#pragma once

struct _zend_op;
struct _zend_op_array;
struct _zend_execute_data;
struct _zend_class_entry;
struct _zend_object;
struct _zend_array;
struct _zend_string;
struct _zend_refcounted;
struct _zval_struct;
union _zend_function;

namespace tj::vm {

using Opline = _zend_op;
using Frame = _zend_execute_data;
using Class = _zend_class_entry;
using Function = _zend_function;
using Object = _zend_object;
using Array = _zend_array;
using String = _zend_string;
using Counted = _zend_refcounted;
using Zval = _zval_struct;
using BuiltinHandler = void (*)(Frame* call, Zval* result);

}  // namespace tj::vm
