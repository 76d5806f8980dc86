#include "vm/hooks/long_drives.h"

#include "vm/helpers/array_callbacks.h"
#include "vm/hooks/entry.h"
#include "vm/hooks/observers.h"
#include "vm/layout/zend.h"
#include "vm/state/process.h"

namespace tj::vm {
namespace {

// So many calls repay making the callback a profile and a root.
constexpr uint32_t kLongArray = 256;

bool is_long_drive(const Frame* call, uint32_t array_argument) {
  if (ZEND_CALL_NUM_ARGS(call) < array_argument) return false;
  const zval* array = ZEND_CALL_ARG(call, array_argument);
  ZVAL_DEREF(array);
  return Z_TYPE_P(array) == IS_ARRAY && Z_ARR_P(array)->nNumOfElements >= kLongArray;
}

// The stand-ins take for granted all that holds for a call from compiled code.
bool is_usual_call(const Frame* call) {
  const Frame* caller = call->prev_execute_data;
  return (ZEND_CALL_INFO(call) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) == 0 && caller != nullptr &&
         caller->func != nullptr && ZEND_USER_CODE(caller->func->type) && entries().find_callee != nullptr &&
         !calls_may_be_observed() && zend_execute_ex == execute_ex;
}

template <size_t kNumber, bool (*kStandIn)(Frame* call, Zval* result), uint32_t kArrayArgument>
void wrap_driver(std::string_view name) {
  const BuiltinHandler wrapper = [](Frame* call, Zval* result) {
    if (!is_long_drive(call, kArrayArgument) || !is_usual_call(call) || !kStandIn(call, result))
      std::get<kNumber>(process().drivers).original(call, result);
  };
  std::get<kNumber>(process().drivers) = {wrap_builtin(name, wrapper), wrapper};
}

}  // namespace

void wrap_drivers() {
  wrap_driver<0, map_by_callback, 2>("array_map");
  wrap_driver<1, filter_by_callback, 1>("array_filter");
  wrap_driver<2, reduce_by_callback, 1>("array_reduce");
  wrap_driver<3, sort_list_by_callback, 1>("usort");
  wrap_driver<4, sort_values_by_callback, 1>("uasort");
  wrap_driver<5, sort_keys_by_callback, 1>("uksort");
}

}  // namespace tj::vm
