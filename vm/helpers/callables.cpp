#include "vm/helpers/callables.h"

#include "vm/bytecode/bindings.h"
#include "vm/helpers/arrays.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

Function* function_in(const Array* table, const String* name) {
  const Zval* entry = find_string(table, name);
  if (Z_ISUNDEF_P(entry)) entry = find_in_any_case(table, name);
  return entry != nullptr && !Z_ISUNDEF_P(entry) ? Z_FUNC_P(entry) : nullptr;
}

// A changed method may be hidden by a private one of the calling scope.
bool is_open_to_all(const Function* method, uint32_t kind) {
  constexpr uint32_t kTested = ZEND_ACC_PUBLIC | ZEND_ACC_STATIC | ZEND_ACC_CHANGED | ZEND_ACC_ABSTRACT;
  return method != nullptr && (method->common.fn_flags & kTested) == (ZEND_ACC_PUBLIC | kind);
}

Callable find_pair(const Frame* frame, const Array* pair) {
  if (!HT_IS_PACKED(pair) || pair->nNumUsed != 2 || Z_TYPE(pair->arPacked[1]) != IS_STRING) return {};
  const Zval* holder = pair->arPacked;
  const String* name = Z_STR(pair->arPacked[1]);
  ZVAL_DEREF(holder);
  if (Z_TYPE_P(holder) == IS_OBJECT) {
    Function* method = function_in(&Z_OBJCE_P(holder)->function_table, name);
    const bool is_plain = is_open_to_all(method, 0) && Z_OBJ_HT_P(holder)->get_method == zend_std_get_method;
    return is_plain ? Callable{method, Z_OBJ_P(holder), true} : Callable{};
  }
  auto* type = Z_TYPE_P(holder) == IS_STRING ? const_cast<Class*>(loaded_class(Z_STR_P(holder))) : nullptr;
  if (type == nullptr || type->get_static_method != nullptr || (type->ce_flags & ZEND_ACC_TRAIT) != 0) return {};
  // The caller's $this may decide which class is the called one.
  if (Z_TYPE(frame->This) == IS_OBJECT && instanceof_function(Z_OBJCE(frame->This), type)) return {};
  Function* method = function_in(&type->function_table, name);
  return is_open_to_all(method, ZEND_ACC_STATIC) ? Callable{method, type} : Callable{};
}

}  // namespace

Callable find_callable(const Frame* caller, const Zval* value) {
  if (Z_TYPE_P(value) == IS_STRING) return {function_in(EG(function_table), Z_STR_P(value))};
  return Z_TYPE_P(value) == IS_ARRAY ? find_pair(caller, Z_ARR_P(value)) : Callable{};
}

}  // namespace tj::vm
