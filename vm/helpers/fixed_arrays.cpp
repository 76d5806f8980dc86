#include "vm/helpers/fixed_arrays.h"

#include "vm/helpers/memory.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

struct FixedArray {
  zend_long size;
  const zval* elements;
};
static_assert(offsetof(FixedArray, size) == fixed_array_at::kSize &&
              offsetof(FixedArray, elements) == fixed_array_at::kElements);

}  // namespace

bool is_fixed_array(const Class* type) {
  return type->type == ZEND_INTERNAL_CLASS && zend_string_equals_literal(type->name, "SplFixedArray");
}

const Zval* fixed_array_element(const Object* object, int64_t index) {
  auto* array = const_cast<Object*>(object);
  const auto* fields =
      reinterpret_cast<const FixedArray*>(reinterpret_cast<const char*>(object) - object->handlers->offset);
  zend_long size = 0;
  if (object->handlers->count_elements(array, &size) != SUCCESS || size != fields->size || index < 0 || index >= size)
    return nullptr;
  zval key = to_zval(IS_LONG, index);
  zval unused;
  if (object->handlers->read_dimension(array, &key, BP_VAR_R, &unused) != fields->elements + index) return nullptr;
  thread().learnt().fixed_array_offset = -object->handlers->offset;
  return fields->elements + index;
}

int32_t fixed_array_offset() { return thread().learnt().fixed_array_offset; }

void mark_fixed_array_changed(Object* object, int64_t index, const Zval* element) {
  zval key = to_zval(IS_LONG, index);
  zval same = *element;
  object->handlers->write_dimension(object, &key, &same);
}

}  // namespace tj::vm
