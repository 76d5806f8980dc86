#include "vm/helpers/frames.h"

#include "vm/abi/handlers.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

// execute_ex() serves interrupts before its first opline, and a signal handler may throw. The engine can unwind only
// from between statements: not with a call half made, nor with a temporary that is about to be used.
bool can_be_interrupted(const Frame* frame, const Opline* opline) {
  if (is_exception_op(opline) || frame->call != nullptr) return false;
  const auto has_temporary = [](const zend_op& op) {
    return ((op.op1_type | op.op2_type) & (IS_TMP_VAR | IS_VAR)) != 0;
  };
  if (has_temporary(*opline) || opline->opcode == ZEND_CALL_TRAMPOLINE) return false;
  const bool is_last = opline == frame->func->op_array.opcodes + frame->func->op_array.last - 1;
  return is_last || opline[1].opcode != ZEND_OP_DATA || !has_temporary(opline[1]);
}

const Opline* resume_caller() {
  Frame* caller = EG(current_execute_data);
  return EG(exception) != nullptr ? rethrow(caller) : caller->opline + 1;
}

const Opline* pop_included(Frame* frame) {
  zend_op_array* code = &frame->func->op_array;
  zend_vm_stack_free_call_frame(frame);
  zend_destroy_static_vars(code);
  destroy_op_array(code);
  efree(code);
  return resume_caller();
}

}  // namespace

Frame* current_frame() { return EG(current_execute_data); }
const Function* function_of(const Frame* frame) { return frame->func; }
Frame* caller_of(const Frame* frame) { return frame->prev_execute_data; }
const Opline* saved_opline(const Frame* frame) { return frame->opline; }
void save_opline(Frame* frame, const Opline* opline) { frame->opline = opline; }
const Frame* pending_call(const Frame* frame) { return frame->call; }
bool is_closure_call(const Frame* call) { return (ZEND_CALL_INFO(call) & ZEND_CALL_CLOSURE) != 0; }
int64_t bytes_to_stack_top(const Frame* frame) {
  return reinterpret_cast<intptr_t>(EG(vm_stack_top)) - reinterpret_cast<intptr_t>(frame);
}
uint32_t argument_count(const Frame* frame) { return ZEND_CALL_NUM_ARGS(frame); }
const Object* this_of(const Frame* frame) { return Z_TYPE(frame->This) == IS_OBJECT ? Z_OBJ(frame->This) : nullptr; }
const Class* called_class(const Frame* frame) {
  return this_of(frame) != nullptr ? Z_OBJCE(frame->This) : Z_CE(frame->This);
}
const Zval* slot_of(const Frame* frame, uint32_t offset) { return ZEND_CALL_VAR(frame, offset); }

bool finally_rethrows(const Frame* frame, const Instr& fast_ret) {
  return Z_OPLINE_NUM_P(slot_of(frame, fast_ret.op1.number)) == ~uint32_t{0};
}

bool exception_is_pending() { return EG(exception) != nullptr; }
bool is_exception_op(const Opline* opline) { return opline->opcode == ZEND_HANDLE_EXCEPTION; }

const Opline* rethrow(Frame* frame) {
  if (!is_exception_op(frame->opline)) zend_rethrow_exception(frame);
  return frame->opline;
}

const Opline* unwind_frame(Frame* frame) { return step(frame, frame->opline); }

void run_until_returned(Frame* frame, const Opline* opline) {
  // The engine stops at the end of a top frame.
  ZEND_ADD_CALL_FLAG(frame, ZEND_CALL_TOP);
  const bool outlives_its_end = (ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR) == 0;
  const Opline* halt = zend_get_halt_op();
  while (opline != halt && !can_be_interrupted(EG(current_execute_data), opline)) {
    opline = step(EG(current_execute_data), opline);
  }
  if (opline != halt) {
    EG(current_execute_data)->opline = opline;
    execute_ex(EG(current_execute_data));
  }
  if (outlives_its_end) ZEND_DEL_CALL_FLAG(frame, ZEND_CALL_CLOSURE);
}

const Opline* pop_returned(Frame* frame) {
  const uint32_t info = ZEND_CALL_INFO(frame);
  if ((info & ZEND_CALL_RELEASE_THIS) != 0) {
    OBJ_RELEASE(Z_OBJ(frame->This));
  } else if ((info & ZEND_CALL_CLOSURE) != 0) {
    OBJ_RELEASE(ZEND_CLOSURE_OBJECT(frame->func));
  }
  zend_vm_stack_free_call_frame(frame);
  return resume_caller();
}

const Opline* finish_returned(Frame* frame) {
  if ((ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR) != 0) return zend_get_halt_op();
  // Compiled code leaves it to its caller to tell the cycle collector of the result.
  if (zval* result = frame->return_value; result != nullptr && Z_COLLECTABLE_P(result)) {
    gc_check_possible_root(Z_COUNTED_P(result));
  }
  const uint32_t info = ZEND_CALL_INFO(frame);
  if ((info & ZEND_CALL_TOP) == 0) return pop_returned(frame);
  if ((info & ZEND_CALL_CLOSURE) != 0) OBJ_RELEASE(ZEND_CLOSURE_OBJECT(frame->func));
  return zend_get_halt_op();
}

const Opline* run_entered_frames(Frame* frame, const Opline* next) {
  while (EG(current_execute_data) != frame) {
    Frame* callee = EG(current_execute_data);
    // These two pop or reuse their own frame, and would release $this too early in a top one.
    if ((callee->func->common.fn_flags & (ZEND_ACC_GENERATOR | ZEND_ACC_CALL_VIA_TRAMPOLINE)) != 0) {
      next = step(callee, next);
      continue;
    }
    run_until_returned(callee, next);
    next = (ZEND_CALL_INFO(callee) & ZEND_CALL_CODE) != 0 ? pop_included(callee) : pop_returned(callee);
  }
  return next;
}

const Opline* run_opline(Frame* frame, const Opline* opline) { return run_entered_frames(frame, step(frame, opline)); }

const Opline* start_frame(Frame* call) {
  EG(current_execute_data) = call->prev_execute_data;
  zend_init_func_execute_data(call, &call->func->op_array, call->return_value);
  return call->opline;
}

void** run_time_cache(Function* function) {
  zend_init_func_run_time_cache(&function->op_array);
  return static_cast<void**>(RUN_TIME_CACHE(&function->op_array));
}

CacheSlot cache_slot(const Function* function) {
  const auto offset = reinterpret_cast<intptr_t>(ZEND_MAP_PTR(function->op_array.run_time_cache));
  return {static_cast<int32_t>(offset), static_cast<uint32_t>(function->op_array.cache_size)};
}

void* make_run_time_cache(int64_t offset, uint64_t bytes) {
  return *ZEND_MAP_PTR_OFFSET2PTR(offset) = memset(zend_arena_alloc(&CG(arena), bytes), 0, bytes);
}

void release_extras(Frame* frame) {
  const uint32_t info = ZEND_CALL_INFO(frame);
  if ((info & ZEND_CALL_HAS_SYMBOL_TABLE) != 0) zend_clean_and_cache_symbol_table(frame->symbol_table);
  // The order of these two depends on who called.
  const bool is_top = (info & ZEND_CALL_TOP) != 0;
  if (is_top) zend_vm_stack_free_extra_args_ex(info, frame);
  if ((info & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) != 0) zend_free_extra_named_params(frame->extra_named_params);
  if (!is_top) zend_vm_stack_free_extra_args_ex(info, frame);
}

}  // namespace tj::vm
