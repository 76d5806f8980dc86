#include "vm/helpers/cursors.h"

#include "vm/helpers/arrays.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

constexpr zval kNoElement{.value = {}, .u1 = {.type_info = IS_FALSE}, .u2 = {}};

}  // namespace

const Zval* element_at_cursor(const Array* array) {
  const uint64_t position = skip_holes(array, array->nInternalPointer);
  if (position >= array->nNumUsed) return &kNoElement;
  const zval* element = ZEND_HASH_ELEMENT(array, position);
  return Z_ISREF_P(element) ? Z_REFVAL_P(element) : element;
}

const Zval* move_cursor(Zval* variable, uint64_t move) {
  if (Z_TYPE_P(variable) != IS_ARRAY) return nullptr;
  Array* array = Z_ARR_P(variable);
  if (GC_REFCOUNT(array) > 1) {
    array = separate_array(array);
    if (array == nullptr) return nullptr;
    ZVAL_ARR(variable, array);
  }
  if (array->nNumOfElements == 0) return &kNoElement;
  switch (static_cast<CursorMove>(move)) {
    case CursorMove::Next: zend_hash_move_forward(array); break;
    case CursorMove::First: array->nInternalPointer = skip_holes(array, 0); break;
    case CursorMove::Last: zend_hash_internal_pointer_end(array); break;
  }
  return element_at_cursor(array);
}

}  // namespace tj::vm
