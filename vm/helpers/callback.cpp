#include "vm/helpers/callback.h"

#include "vm/abi/stacks.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/callables.h"
#include "vm/layout/closure.h"

namespace tj::vm {
namespace {

static_assert(offsetof(Drive, result) == drive_at::kResult && offsetof(Drive, carried) == drive_at::kCarried &&
              offsetof(Drive, arguments) == drive_at::kArguments && offsetof(Drive, last) == drive_at::kLast &&
              offsetof(Drive, stride) == drive_at::kStride && offsetof(Drive, output) == drive_at::kOutput);

// Some releases put the error at the memory limit off until an interrupt is served.
bool has_memory_error() {
#ifdef ZEND_HAS_OOM
  return ZEND_HAS_OOM();
#else
  return false;
#endif
}

Callable find_callback(const Frame* call, const zval* callable) {
  if (Z_TYPE_P(callable) != IS_OBJECT) {
    // Only the pair holds its object, so a reference could let go of that.
    const bool is_loose = Z_TYPE_P(callable) == IS_ARRAY && Z_ISREF_P(find_index(Z_ARR_P(callable), 0));
    return is_loose ? Callable{} : find_callable(call->prev_execute_data, callable);
  }
  if (Z_OBJCE_P(callable) != zend_ce_closure) return {};
  auto* closure = reinterpret_cast<Closure*>(Z_OBJ_P(callable));
  if (Z_TYPE(closure->bound_this) == IS_OBJECT) return {&closure->function, Z_OBJ(closure->bound_this), true};
  return {&closure->function, closure->called_scope};
}

}  // namespace

Callback::Callback(const Frame* call, const zval* callable, CallShape shape) {
  const Callable callee = find_callback(call, callable);
  if (callee.function == nullptr || callee.function->type != ZEND_USER_FUNCTION || !has_native_stack_room() ||
      has_memory_error())
    return;
  cell_ = entries().find_callee(callee.function, shape);
  if (cell_ == nullptr) return;
  uint32_t info = ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | (callee.has_this ? ZEND_CALL_HAS_THIS : 0);
  if (Z_TYPE_P(callable) == IS_OBJECT) {
    info |= ZEND_CALL_CLOSURE | (callee.function->common.fn_flags & ZEND_ACC_FAKE_CLOSURE);
    GC_ADDREF(Z_OBJ_P(callable));
  }
  frame_ = zend_vm_stack_push_call_frame(info, callee.function, shape.argument_count, callee.self);
  frame_->prev_execute_data = const_cast<Frame*>(call);
  frame_->return_value = &drive.result;
  info_ = ZEND_CALL_INFO(frame_);
  top_ = EG(vm_stack_top);
}

// The built-in's own frame still holds the closure.
Callback::~Callback() {
  if (frame_ == nullptr) return;
  Object* closure = (info_ & ZEND_CALL_CLOSURE) != 0 ? ZEND_CLOSURE_OBJECT(frame_->func) : nullptr;
  zend_vm_stack_free_call_frame(frame_);
  if (closure != nullptr) OBJ_RELEASE(closure);
}

// Compiled code could not borrow what is behind a reference, which the callback may change.
void Callback::interpret() {
  pass_driven_arguments(frame_);
  run_until_returned(frame_, start_frame(frame_));
}

// See run_until_returned().
void Callback::restore_frame() {
  if ((info_ & ~ZEND_CALL_INFO(frame_) & ZEND_CALL_CLOSURE) != 0) GC_ADDREF(ZEND_CLOSURE_OBJECT(frame_->func));
  ZEND_CALL_INFO(frame_) = info_;
}

// As zend_call_function() does after a call.
void Callback::serve_interrupt() {
  zend_atomic_bool_store_ex(&EG(vm_interrupt), false);
  if (zend_atomic_bool_load_ex(&EG(timed_out))) zend_timeout();
#ifdef ZEND_HAS_OOM
  if (ZEND_HAS_OOM()) {
    zend_handle_delayed_oom();
    zval_ptr_dtor(&drive.result);
    ZVAL_UNDEF(&drive.result);
    return;
  }
#endif
  if (zend_interrupt_function != nullptr) zend_interrupt_function(EG(current_execute_data));
}

void pass_driven_arguments(Frame* frame) {
  const auto* drive = reinterpret_cast<const Drive*>(frame->return_value);
  for (uint32_t number = 0; number < ZEND_CALL_NUM_ARGS(frame); ++number)
    ZVAL_COPY_DEREF(ZEND_CALL_VAR_NUM(frame, number), const_cast<zval*>(drive->arguments[number]));
}

}  // namespace tj::vm
