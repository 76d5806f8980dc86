#include "vm/helpers/implicit_calls.h"

#include <algorithm>
#include <array>

#include "vm/bytecode/classes.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/iterators.h"
#include "vm/layout/members.h"

namespace tj::vm {
namespace {

static_assert(kImplicitResultBytes == sizeof(zval));

void free_operand(Frame* frame, uint8_t type, znode_op operand) {
  if ((type & (IS_TMP_VAR | IS_VAR)) != 0) zval_ptr_dtor_nogc(ZEND_CALL_VAR(frame, operand.var));
}

bool is_magic_call(const Opline* opline, const Function* method) {
  // The name of a hook starts with its property's `$`.
  return magic_method_for(opline, method->common.scope) != nullptr && ZSTR_VAL(method->common.function_name)[0] == '_';
}

// A fused test leaves its result to the jump that follows, which can also run by itself.
const Opline* finish_with_result(Frame* frame, const Opline* opline, zval* result) {
  const bool has_data = opline[1].opcode == ZEND_OP_DATA;
  if (opline->result_type != IS_UNUSED) {
    ZVAL_COPY_VALUE(ZEND_CALL_VAR(frame, opline->result.var), result);
  } else {
    zval_ptr_dtor(result);
  }
  if (has_data) free_operand(frame, opline[1].op1_type, opline[1].op1);
  free_operand(frame, opline->op2_type, opline->op2);
  free_operand(frame, opline->op1_type, opline->op1);
  return EG(exception) != nullptr ? rethrow(frame) : opline + (has_data ? 2 : 1);
}

}  // namespace

const Function* magic_method_for(const Opline* opline, const Class* type) {
  switch (opline->opcode) {
    case ZEND_FETCH_OBJ_R:
    case ZEND_FETCH_OBJ_FUNC_ARG: return type->__get;
    case ZEND_ASSIGN_OBJ: return type->__set;
    case ZEND_ISSET_ISEMPTY_PROP_OBJ: return (opline->extended_value & ZEND_ISEMPTY) == 0 ? type->__isset : nullptr;
    default: return nullptr;
  }
}

uint32_t magic_mark_of(const Opline* opline) {
  constexpr uint32_t kInGet = 1, kInSet = 2, kInIsset = 8;
#if PHP_VERSION_ID >= 80300
  static_assert(kInGet == ZEND_GUARD_PROPERTY_GET && kInSet == ZEND_GUARD_PROPERTY_SET);
  static_assert(kInIsset == ZEND_GUARD_PROPERTY_ISSET);
#endif
  if (opline->opcode == ZEND_ISSET_ISEMPTY_PROP_OBJ) return kInIsset;
  return opline->opcode == ZEND_ASSIGN_OBJ ? kInSet : kInGet;
}

bool lacks_property(const Object* object, const String* name, const Class* scope) {
  if (object->handlers != &std_object_handlers || is_lazy(object) || ZSTR_VAL(name)[0] == '\0') return false;
  const auto* info = find<zend_property_info>(&object->ce->properties_info, name);
  if (info != nullptr && ((info->flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)) != 0 || are_kin(scope, object->ce)))
    return false;
  return object->properties == nullptr || Z_ISUNDEF_P(find_string(object->properties, name));
}

uint32_t* mark_magic_access(Object* object, String* name, const Class* scope, const Opline* opline,
                            const Function* method) {
  if (magic_method_for(opline, object->ce) != method || !lacks_property(object, name, scope)) return nullptr;
  uint32_t* marks = zend_get_property_guard(object, name);
  if ((*marks & magic_mark_of(opline)) != 0) return nullptr;
  *marks |= magic_mark_of(opline);
  return marks;
}

bool holds_object_unseen(const Opline* opline, const Function* method) {
  if (is_magic_call(opline, method)) return true;
  constexpr std::array<uint8_t, 6> kHolding = {ZEND_FETCH_DIM_R, ZEND_FETCH_DIM_FUNC_ARG,    ZEND_ASSIGN_DIM,
                                               ZEND_UNSET_DIM,   ZEND_ISSET_ISEMPTY_DIM_OBJ, ZEND_ASSIGN_OBJ};
  if (opline->opcode == ZEND_COUNT) return PHP_VERSION_ID >= 80400;
  return std::ranges::find(kHolding, opline->opcode) != kHolding.end();
}

std::optional<ImplicitCall> implicit_call_below(const Frame* root) {
  for (Frame* frame = EG(current_execute_data); frame != root; frame = frame->prev_execute_data) {
    const uint32_t info = ZEND_CALL_INFO(frame);
    if ((info & ZEND_CALL_TOP) == 0) continue;
    Frame* caller = frame->prev_execute_data;
    return {{frame, caller, caller->opline, (info & ZEND_CALL_GENERATOR) != 0 ? nullptr : frame->func}};
  }
  return std::nullopt;
}

const Opline* ImplicitCall::finish(const Opline* rest) const {
  if (rest != nullptr) run_until_returned(frame, rest);
  EG(current_execute_data) = caller;
  zval result;
  ZVAL_UNDEF(&result);
  if (method != nullptr) {
    if (frame->return_value != nullptr) ZVAL_COPY_VALUE(&result, frame->return_value);
    if (Z_COLLECTABLE(result)) gc_check_possible_root(Z_COUNTED(result));
    if (is_magic_call(opline, method)) {
      const zval* name =
          opline->op2_type == IS_CONST ? RT_CONSTANT(opline, opline->op2) : ZEND_CALL_VAR(caller, opline->op2.var);
      *zend_get_property_guard(Z_OBJ(frame->This), Z_STR_P(name)) &= ~magic_mark_of(opline);
    }
    if ((ZEND_CALL_INFO(frame) & ZEND_CALL_RELEASE_THIS) != 0 || holds_object_unseen(opline, method))
      OBJ_RELEASE(Z_OBJ(frame->This));
    EG(vm_stack_top) = reinterpret_cast<zval*>(frame) - 1;
  }
  return opline->opcode == ZEND_FE_FETCH_R ? finish_fetch(caller, opline, method, &result)
                                           : finish_with_result(caller, opline, &result);
}

ElementMethods element_methods(const Class* type) {
  const zend_class_arrayaccess_funcs* methods = type->arrayaccess_funcs_ptr;
  if (methods == nullptr || !has_standard_handlers(type)) return {};
  return {methods->zf_offsetget, methods->zf_offsetexists, methods->zf_offsetset, methods->zf_offsetunset};
}

const Function* count_method(const Class* type) {
  if (!has_standard_handlers(type) || !is_instance(type, zend_ce_countable)) return nullptr;
  return static_cast<const Function*>(zend_hash_str_find_ptr(&type->function_table, ZEND_STRL("count")));
}

const Zval* key_as_written(const Zval* constant) {
  return Z_EXTRA_P(constant) == ZEND_EXTRA_VALUE ? constant + 1 : constant;
}

}  // namespace tj::vm
