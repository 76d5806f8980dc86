#include "vm/helpers/builtin_calls.h"

#include <utility>

#include "vm/abi/handlers.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/release.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

static_assert(offsetof(Frame, run_time_cache) == kUnwantedResultOffset + zval_at::kTag);

zval* unwanted_result(Frame* call) {
  return reinterpret_cast<zval*>(reinterpret_cast<char*>(call) + kUnwantedResultOffset);
}

#if PHP_VERSION_ID < 80400
void ZEND_FASTCALL give_result_again(Frame* call, zval* result) { ZVAL_COPY_VALUE(result, unwanted_result(call)); }

// The handler serves an interrupt last, by a routine that is not exported. So it is run after all, for a call that
// only gives the result again.
[[gnu::cold]] const Opline* serve_interrupt_after_call(Frame* frame) {
  Function stand_in{};
  stand_in.type = ZEND_INTERNAL_FUNCTION;
  stand_in.internal_function.handler = give_result_again;
  Frame* call = zend_vm_stack_push_call_frame(ZEND_CALL_NESTED_FUNCTION, &stand_in, 0, nullptr);
  call->prev_execute_data = std::exchange(frame->call, call);
  const Opline* opline = frame->opline;
  ZVAL_NULL(unwanted_result(call));
  if (opline->result_type != IS_UNUSED)
    ZVAL_COPY_VALUE(unwanted_result(call), ZEND_CALL_VAR(frame, opline->result.var));
  return step(frame, opline);
}
#endif

}  // namespace

const Opline* end_builtin_call(Frame* call) {
  Frame* frame = call->prev_execute_data;
#if PHP_VERSION_ID >= 80400
  if (zend_atomic_bool_load_ex(&EG(vm_interrupt))) zend_fcall_interrupt(call);
#endif
  EG(current_execute_data) = frame;
  release_temporaries(ZEND_CALL_ARG(call, 1), ZEND_CALL_NUM_ARGS(call));
  i_zval_ptr_dtor(unwanted_result(call));
  if ((ZEND_CALL_INFO(call) & ZEND_CALL_RELEASE_THIS) != 0) OBJ_RELEASE(Z_OBJ(call->This));
  EG(vm_stack_top) = reinterpret_cast<zval*>(call);
  if (EG(exception) != nullptr) return rethrow(frame);
#if PHP_VERSION_ID < 80400
  if (zend_atomic_bool_load_ex(&EG(vm_interrupt))) return serve_interrupt_after_call(frame);
#endif
  return frame->opline + 1;
}

}  // namespace tj::vm
