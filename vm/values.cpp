#include "vm/values.h"

#include "vm/closure.h"
#include "vm/helpers/arrays.h"
#include "vm/layout.h"
#include "vm/zend.h"

namespace tj::vm {

Type type_of(const Zval* value) { return static_cast<Type>(Z_TYPE_P(value)); }

const Zval* target_of(const Zval* value) {
  if (Z_TYPE_P(value) == IS_INDIRECT) return Z_INDIRECT_P(value);
  return Z_ISREF_P(value) ? Z_REFVAL_P(value) : value;
}

int64_t long_of(const Zval* value) { return Z_LVAL_P(value); }
const Class* class_of(const Zval* object) { return Z_OBJCE_P(object); }
const Class* fetched_class(const Zval* slot) { return Z_CE_P(slot); }
const Zval* property_at(const Object* object, uint32_t offset) { return OBJ_PROP(object, offset); }
const Object* object_of(const Zval* value) { return Z_OBJ_P(value); }

ArrayKind array_kind(const Zval* array) {
  if (HT_IS_PACKED(Z_ARR_P(array))) return ArrayKind::Packed;
  return HT_IS_INITIALIZED(Z_ARR_P(array)) ? ArrayKind::Hash : ArrayKind::Empty;
}

bool is_shared(const Zval* array) { return GC_REFCOUNT(Z_ARR_P(array)) > 1; }

const Zval* element_at(const Zval* array, const Zval* key) {
  if (Z_TYPE_P(key) == IS_LONG) return find_index(Z_ARR_P(array), Z_LVAL_P(key));
  return Z_TYPE_P(key) == IS_STRING ? find_symbol(Z_ARR_P(array), Z_STR_P(key)) : layout().undefined;
}

const Zval* iterated_element(const Zval* iterator) {
  const zend_array* array = Z_ARR_P(iterator);
  const uint32_t position = Z_FE_POS_P(iterator);
  if (position >= array->nNumUsed) return nullptr;
  return HT_IS_PACKED(array) ? &array->arPacked[position] : &array->arData[position].val;
}

bool iterated_key_is_string(const Zval* iterator) {
  const zend_array* array = Z_ARR_P(iterator);
  return !HT_IS_PACKED(array) && array->arData[Z_FE_POS_P(iterator)].key != nullptr;
}

const Function* closure_function(const Zval* closure) {
  return &reinterpret_cast<Closure*>(Z_OBJ_P(closure))->function;
}

const Zval* static_variable(const Function* function, const Instr& bind) {
  const auto* table = static_cast<const zend_array*>(ZEND_MAP_PTR_GET(function->op_array.static_variables_ptr));
  if (table == nullptr) return nullptr;
  return &table->arData[(bind.extended & ~flag::kBindFlags) / sizeof(Bucket)].val;
}

}  // namespace tj::vm
