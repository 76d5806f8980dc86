#include "vm/bytecode/values.h"

#include "vm/helpers/arrays.h"
#include "vm/layout/layout.h"
#include "vm/layout/zend.h"

namespace tj::vm {

bool outlives_request(const String* string) { return (GC_FLAGS(string) & IS_STR_PERMANENT) != 0; }

bool payload_outlives_request(const Zval* value) {
  if (Z_TYPE_P(value) == IS_STRING) return outlives_request(Z_STR_P(value));
  return Z_TYPE_P(value) == IS_ARRAY && (GC_FLAGS(Z_ARR_P(value)) & IS_ARRAY_IMMUTABLE) != 0;
}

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

uint32_t iterated_position(const Zval* temporary) {
  if (!Z_ISREF_P(temporary)) return Z_FE_POS_P(temporary);
  return Z_FE_ITER_P(temporary) < EG(ht_iterators_used) ? EG(ht_iterators)[Z_FE_ITER_P(temporary)].pos : 0;
}

const Zval* element_at_position(const Zval* array, uint32_t position) {
  return position < Z_ARR_P(array)->nNumUsed ? ZEND_HASH_ELEMENT(Z_ARR_P(array), position) : nullptr;
}

bool has_string_key(const Zval* array, uint32_t position) {
  return !HT_IS_PACKED(Z_ARR_P(array)) && Z_ARR_P(array)->arData[position].key != nullptr;
}

const Zval* dynamic_property(const Object* object, const String* name) {
  return object->properties != nullptr ? find_string(object->properties, name) : layout().undefined;
}

const Zval* static_variable(const Function* function, const Instr& bind) {
  const auto* table = static_cast<const zend_array*>(ZEND_MAP_PTR_GET(function->op_array.static_variables_ptr));
  if (table == nullptr) return nullptr;
  return &table->arData[(bind.extended & ~flag::kBindFlags) / sizeof(Bucket)].val;
}

}  // namespace tj::vm
