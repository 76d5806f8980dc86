#include "vm/helpers/dynamic_calls.h"

#include <utility>

#include "vm/abi/handlers.h"
#include "vm/abi/stacks.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/callables.h"
#include "vm/helpers/callee_cells.h"
#include "vm/helpers/tables.h"
#include "vm/layout/members.h"

namespace tj::vm {
namespace {

Function* magic_method_behind(const Function* trampoline) {
  const Class* type = trampoline->common.scope;
  return (trampoline->common.fn_flags & ZEND_ACC_STATIC) != 0 ? type->__callstatic : type->__call;
}

// The trampoline's frame has room for the magic method's.
void pass_to_magic_method(Frame* call, Function* method) {
  const uint32_t count = std::exchange(ZEND_CALL_NUM_ARGS(call), 2);
  Zval list;
  ZVAL_EMPTY_ARRAY(&list);
  if (count != 0) ZVAL_ARR(&list, new_packed_array(count));
  for (uint32_t number = 1; number <= count; ++number)
    ZVAL_COPY_VALUE(add_to_list(Z_ARR(list)), ZEND_CALL_ARG(call, number));
  Function* trampoline = std::exchange(call->func, method);
  ZVAL_STR(ZEND_CALL_ARG(call, 1), trampoline->common.function_name);
  ZVAL_COPY_VALUE(ZEND_CALL_ARG(call, 2), &list);
  zend_free_trampoline(trampoline);
}

// A parameter that goes by reference has a bit beside the type, if it is among the first twelve.
bool is_plain_user_function(const Function* function) {
  return function->quick_arg_flags == ZEND_USER_FUNCTION && (function->common.fn_flags & ZEND_ACC_GENERATOR) == 0;
}

}  // namespace

const Opline* begin_call_of_callable(Frame* frame, const Opline* opline) {
  Zval* operand =
      opline->op2_type == IS_CONST ? RT_CONSTANT(opline, opline->op2) : ZEND_CALL_VAR(frame, opline->op2.var);
  const Callable callable = find_callable(frame, operand);
  if (callable.function == nullptr) return step(frame, opline);

  frame->opline = opline;
  if (callable.has_this) GC_ADDREF(static_cast<Object*>(callable.self));
  if ((opline->op2_type & (IS_TMP_VAR | IS_VAR)) != 0) zval_ptr_dtor_nogc(operand);
  // The call holds the object, but letting go of the pair may start a collection, whose destructors may throw.
  if (EG(exception) != nullptr) {
    if (callable.has_this) OBJ_RELEASE(static_cast<Object*>(callable.self));
    return rethrow(frame);
  }
  if (callable.function->type == ZEND_USER_FUNCTION && RUN_TIME_CACHE(&callable.function->op_array) == nullptr)
    run_time_cache(callable.function);
  const uint32_t info = ZEND_CALL_NESTED_FUNCTION | ZEND_CALL_DYNAMIC |
                        (callable.has_this ? ZEND_CALL_HAS_THIS | ZEND_CALL_RELEASE_THIS : 0);
  Frame* call = zend_vm_stack_push_call_frame(info, callable.function, opline->extended_value, callable.self);
  call->prev_execute_data = std::exchange(frame->call, call);
  return opline + 1;
}

const Opline* run_with_callee(Frame* frame, const Opline* opline) {
  if (opline->opcode != ZEND_DO_FCALL && opline->opcode != ZEND_DO_UCALL && opline->opcode != ZEND_DO_FCALL_BY_NAME)
    return run_opline(frame, opline);
  Frame* call = frame->call;
  const bool is_magic =
      call->func->type == ZEND_USER_FUNCTION && call->func->op_array.opcodes == &EG(call_trampoline_op);
  Function* callee = is_magic ? magic_method_behind(call->func) : call->func;
  constexpr uint32_t kUnusual = ZEND_CALL_HAS_EXTRA_NAMED_PARAMS | ZEND_CALL_MAY_HAVE_UNDEF | ZEND_CALL_ALLOCATED;
  const bool is_usual = is_plain_user_function(callee) && (ZEND_CALL_INFO(call) & kUnusual) == 0 &&
                        !ZEND_OBSERVER_ENABLED && zend_execute_ex == execute_ex &&
                        !zend_atomic_bool_load_ex(&EG(vm_interrupt)) && has_native_stack_room();
  const void* const* cell =
      is_usual ? entries().find_callee(callee, {is_magic ? 2 : ZEND_CALL_NUM_ARGS(call)}) : nullptr;
  if (cell == nullptr) return run_opline(frame, opline);

  frame->opline = opline;
  if (is_magic) pass_to_magic_method(call, callee);
  frame->call = std::exchange(call->prev_execute_data, frame);
  call->return_value = opline->result_type != IS_UNUSED ? ZEND_CALL_VAR(frame, opline->result.var) : nullptr;
  run_from_cell(call, cell);
  return pop_returned(call);
}

}  // namespace tj::vm
