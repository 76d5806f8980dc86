#include "vm/helpers/objects.h"

#include "vm/helpers/memory.h"

namespace tj::vm {

Object* allocate_object(const Class* type, uint64_t bytes) {
  auto* object = static_cast<Object*>(emalloc(bytes));
  object->handlers = &std_object_handlers;
  zend_objects_store& store = EG(objects_store);
  const int handle = store.free_list_head;
  if (handle == -1 || (EG(flags) & EG_FLAGS_OBJECT_STORE_NO_REUSE) != 0 ||
      (type->ce_flags & ZEND_ACC_USE_GUARDS) != 0) {
    zend_object_std_init(object, const_cast<Class*>(type));
    return object;
  }
  store.free_list_head = static_cast<int>(GET_OBJ_BUCKET_NUMBER(store.object_buckets[handle]));
  store.object_buckets[handle] = object;
  GC_SET_REFCOUNT(object, 1);
  GC_TYPE_INFO(object) = GC_OBJECT;
  object->handle = handle;
#if PHP_VERSION_ID >= 80400
  object->extra_flags = 0;
#endif
  object->ce = const_cast<Class*>(type);
  object->properties = nullptr;
  return object;
}

Object* instantiate(const Class* type) {
  Object* object = zend_objects_new(const_cast<Class*>(type));
  object_properties_init(object, const_cast<Class*>(type));
  return object;
}

Object* clone_object(Object* object) {
#if PHP_VERSION_ID >= 80400
  if (zend_object_is_lazy(object)) return nullptr;
#endif
  return zend_objects_clone_obj(object);
}

Object* create_closure(const Function* parent, const Opline* declare, const Class* called_scope, Object* bound_this) {
  auto* function = reinterpret_cast<Function*>(parent->op_array.dynamic_func_defs[declare->op2.num]);
  const bool is_static = ((function->common.fn_flags | parent->common.fn_flags) & ZEND_ACC_STATIC) != 0;
  zval self;
  ZVAL_OBJ(&self, bound_this);
  zval closure;
  zend_create_closure(&closure, function, parent->common.scope, const_cast<Class*>(called_scope),
                      bound_this != nullptr && !is_static ? &self : nullptr);
  return Z_OBJ(closure);
}

const Array* static_variables(const Function* function) {
  return static_cast<const Array*>(ZEND_MAP_PTR_GET(function->op_array.static_variables_ptr));
}

uint64_t is_instance_by_name(const Class* type, String* lowercase_name) {
  const auto* named = static_cast<const Class*>(zend_hash_find_ptr(EG(class_table), lowercase_name));
  return named != nullptr && instanceof_function(type, named);
}

double float_power(double base, double exponent) { return std::pow(base, exponent); }
double float_modulo(double dividend, double divisor) { return std::fmod(dividend, divisor); }

}  // namespace tj::vm
