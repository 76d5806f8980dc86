#include "vm/helpers/iterators.h"

#include "vm/abi/stacks.h"
#include "vm/helpers/frames.h"
#include "vm/hooks/entry.h"
#include "vm/hooks/probes.h"
#include "vm/layout/layout.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

static_assert(iterator_at::kObject == offsetof(zend_object_iterator, data));
static_assert(iterator_at::kFunctions == offsetof(zend_object_iterator, funcs));
static_assert(iterator_at::kIndex == offsetof(zend_object_iterator, index));
static_assert(iterator_at::kCurrent == offsetof(zend_user_iterator, value));
static_assert(generator_at::kFrame == offsetof(zend_generator, execute_data));
static_assert(generator_at::kFrozenCalls == offsetof(zend_generator, frozen_call_stack));
static_assert(generator_at::kValue == offsetof(zend_generator, value));
static_assert(generator_at::kKey == offsetof(zend_generator, key));
static_assert(generator_at::kSendTarget == offsetof(zend_generator, send_target));
static_assert(generator_at::kLargestKey == offsetof(zend_generator, largest_used_integer_key));
static_assert(generator_at::kDelegate == offsetof(zend_generator, node.parent));
static_assert(generator_at::kRunning == ZEND_GENERATOR_CURRENTLY_RUNNING);
static_assert(generator_at::kForcedClose == ZEND_GENERATOR_FORCED_CLOSE);
static_assert(generator_at::kAtFirstYield == ZEND_GENERATOR_AT_FIRST_YIELD);
static_assert(generator_at::kInFiber == ZEND_GENERATOR_IN_FIBER);

// From the opline that a suspended generator has saved to the one at which it goes on.
constexpr int kResumeDistance = PHP_VERSION_ID >= 80400 ? 1 : 0;

zend_object_iterator* as_iterator(Object* wrapper) { return reinterpret_cast<zend_object_iterator*>(wrapper); }
zend_generator* as_generator(Object* object) { return reinterpret_cast<zend_generator*>(object); }

bool is_delegating(const zend_generator* generator) {
  return generator->execute_data->opline[kResumeDistance - 1].opcode == ZEND_YIELD_FROM;
}

// The code that goes on from its yield, unless the engine has more to do than to run it.
const void* code_to_resume(const zend_generator* generator) {
  const Frame* frame = generator->execute_data;
  if (frame == nullptr || generator->node.parent != nullptr || generator->frozen_call_stack != nullptr) return nullptr;
  if ((generator->flags & ~ZEND_GENERATOR_AT_FIRST_YIELD) != 0 || !Z_ISUNDEF(generator->values)) return nullptr;
  return has_native_stack_room() ? code_at(frame->opline + kResumeDistance, frame->func->common.scope) : nullptr;
}

void resume(zend_generator* generator, const void* code) {
  Frame* const consumer = EG(current_execute_data);
  Frame* const frame = generator->execute_data;
  generator->flags = ZEND_GENERATOR_CURRENTLY_RUNNING | (EG(active_fiber) != nullptr ? ZEND_GENERATOR_IN_FIBER : 0);
  frame->prev_execute_data = consumer;
  frame->opline += kResumeDistance;
  EG(current_execute_data) = frame;
  const void* rest = entries().enter(frame, code);
  if (rest != nullptr) run_until_returned(frame, static_cast<const Opline*>(rest));
  EG(current_execute_data) = consumer;
  // Compiled code itself stops only at a plain yield.
  if (rest == nullptr && EG(exception) == nullptr && frame->call == nullptr) {
    generator->flags &= ~(ZEND_GENERATOR_CURRENTLY_RUNNING | ZEND_GENERATOR_IN_FIBER);
  } else {
    finish_resuming(&generator->std);
  }
}

const Opline* end_of_loop(const Opline* fetch) { return ZEND_OFFSET_TO_OPLINE(fetch, fetch->extended_value); }

const Opline* throw_at(Frame* frame, const Opline* fetch) {
  if (fetch->result_type != IS_UNUSED) ZVAL_UNDEF(ZEND_CALL_VAR(frame, fetch->result.var));
  return rethrow(frame);
}

// The key is the last thing that is asked for, so the opline cannot be begun again.
const Opline* take_element(Frame* frame, const Opline* fetch, zval* value, zval* key) {
  if (EG(exception) != nullptr) {
    zval_ptr_dtor(key);
    return throw_at(frame, fetch);
  }
  if (Z_ISREF_P(key)) zend_unwrap_reference(key);
  ZVAL_COPY_VALUE(ZEND_CALL_VAR(frame, fetch->result.var), key);
  zval* variable = ZEND_CALL_VAR(frame, fetch->op2.var);
  if (fetch->op2_type == IS_CV) {
    zend_assign_to_variable(variable, value, IS_CV, ZEND_CALL_USES_STRICT_TYPES(frame));
  } else {
    ZVAL_COPY(variable, value);
  }
  return EG(exception) != nullptr ? rethrow(frame) : fetch + 1;
}

}  // namespace

IteratorKind learn_iterator(const Zval* temporary) {
  const zend_object_iterator* iterator = zend_iterator_unwrap(const_cast<Zval*>(temporary));
  if (iterator == nullptr || Z_TYPE(iterator->data) != IS_OBJECT) return IteratorKind::Other;
  const Class* type = Z_OBJCE(iterator->data);
  const zend_object_iterator_funcs& functions = *iterator->funcs;
  // Built-in classes share some of these functions, or wrap an object that has them.
  const bool calls_methods =
      functions.move_forward == zend_user_it_move_forward &&
      functions.get_current_data == zend_user_it_get_current_data &&
      functions.get_current_key == zend_user_it_get_current_key &&
      reinterpret_cast<const void*>(functions.valid) == reinterpret_cast<const void*>(zend_user_it_valid);
  if (type != zend_ce_generator && !calls_methods) return IteratorKind::Other;
  const IteratorKind kind = type == zend_ce_generator ? IteratorKind::Generator : IteratorKind::Methods;
  thread().learnt().iterator_identities[static_cast<size_t>(kind)] = {iterator->std.ce, &functions};
  return kind;
}

const IteratorIdentity& iterator_identity(IteratorKind kind) {
  return thread().learnt().iterator_identities[static_cast<size_t>(kind)];
}

const Zval* iterated_object(const Zval* temporary) { return &as_iterator(Z_OBJ_P(temporary))->data; }

const Function* suspended_function(const Zval* generator) {
  const zend_generator* state = as_generator(Z_OBJ_P(generator));
  return state->execute_data == nullptr || is_delegating(state) ? nullptr : state->execute_data->func;
}

IteratorMethods iterator_methods(const Class* type) {
  if (type->iterator_funcs_ptr == nullptr) return {};
  const zend_class_iterator_funcs& methods = *type->iterator_funcs_ptr;
  return {methods.zf_next, methods.zf_valid, methods.zf_current, methods.zf_key};
}

const Object* current_generator(Object* wrapper) {
  zend_generator* generator = as_generator(Z_OBJ(as_iterator(wrapper)->data));
  if (EG(exception) != nullptr) return nullptr;
  const zend_generator* innermost = zend_generator_get_current(generator);
  return generator->execute_data != nullptr && EG(exception) == nullptr ? &innermost->std : nullptr;
}

const Object* advance_generator(Object* wrapper) {
  zend_object_iterator* iterator = as_iterator(wrapper);
  zend_generator* generator = as_generator(Z_OBJ(iterator->data));
  if (const void* code = code_to_resume(generator)) {
    resume(generator, code);
  } else {
    iterator->funcs->move_forward(iterator);
  }
  return current_generator(wrapper);
}

void finish_resuming(Object* object) {
  zend_generator* generator = as_generator(object);
  generator->flags &= ~(ZEND_GENERATOR_CURRENTLY_RUNNING | ZEND_GENERATOR_IN_FIBER);
  if (generator->execute_data != nullptr && generator->execute_data->call != nullptr)
    generator->frozen_call_stack = zend_generator_freeze_call_stack(generator->execute_data);
  if (EG(exception) != nullptr) {
    zend_generator_close(generator, false);
  } else if (generator->execute_data != nullptr && is_delegating(generator)) {
    zend_generator_resume(generator);
  }
}

const Opline* finish_fetch(Frame* frame, const Opline* fetch, const Function* method, Zval* result) {
  Object* wrapper = Z_OBJ_P(ZEND_CALL_VAR(frame, fetch->op1.var));
  auto* iterator = reinterpret_cast<zend_user_iterator*>(wrapper);
  bool has_element = true;
  if (method == nullptr) {
    finish_resuming(Z_OBJ(iterator->it.data));
    has_element = current_generator(wrapper) != nullptr;
  } else if (const IteratorMethods methods = iterator_methods(iterator->ce); method == methods.key) {
    iterator->it.index = 0;
    return take_element(frame, fetch, &iterator->value, result);
  } else if (method == methods.current) {
    ZVAL_COPY_VALUE(&iterator->value, result);
  } else if (method == methods.valid) {
    has_element = zend_is_true(result);
    zval_ptr_dtor(result);
  } else if (EG(exception) == nullptr) {
    has_element = zend_user_it_valid(&iterator->it) == SUCCESS;
  }
  if (EG(exception) != nullptr) return throw_at(frame, fetch);
  iterator->it.index = iterator_at::kAtElement;
  return has_element ? fetch : end_of_loop(fetch);
}

}  // namespace tj::vm
