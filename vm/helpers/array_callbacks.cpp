#include "vm/helpers/callbacks.h"

#include <algorithm>
#include <array>
#include <span>

#include "vm/abi/stacks.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/callee_cells.h"
#include "vm/layout/closure.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

extern "C" {
#include <ext/standard/basic_functions.h>
}

namespace tj::vm {
namespace {

constexpr zend_long kFilterUseBoth = 1, kFilterUseKey = 2;

// Before PHP 8.5, built-ins hold an element's reference while they call back. That keeps it a reference in any copy
// that the callback makes of the array.
class HeldReference {
 public:
  explicit HeldReference(const zval* element) {
    if (PHP_VERSION_ID >= 80500 || element == nullptr || !Z_ISREF_P(element)) return;
    reference_ = Z_REF_P(element);
    GC_ADDREF(reference_);
  }
  HeldReference(const HeldReference&) = delete;
  // The array still has a count.
  ~HeldReference() {
    if (reference_ != nullptr) GC_DELREF(reference_);
  }

 private:
  zend_reference* reference_ = nullptr;
};

// Some releases put the error at the memory limit off until an interrupt is served.
bool has_memory_error() {
#ifdef ZEND_HAS_OOM
  return ZEND_HAS_OOM();
#else
  return false;
#endif
}

// As zend_call_function() does after a call.
[[gnu::cold]] void serve_interrupt([[maybe_unused]] zval* result) {
  zend_atomic_bool_store_ex(&EG(vm_interrupt), false);
  if (zend_atomic_bool_load_ex(&EG(timed_out))) zend_timeout();
#ifdef ZEND_HAS_OOM
  if (ZEND_HAS_OOM()) {
    zend_handle_delayed_oom();
    zval_ptr_dtor(result);
    ZVAL_UNDEF(result);
    return;
  }
#endif
  if (zend_interrupt_function != nullptr) zend_interrupt_function(EG(current_execute_data));
}

}  // namespace

// A closure that can be called without the engine. One count of it serves each call's frame in turn.
class Callback {
 public:
  Callback(const zval* callable, uint32_t argument_count) : argument_count_(argument_count) {
    if (Z_TYPE_P(callable) != IS_OBJECT || Z_OBJCE_P(callable) != zend_ce_closure || !has_native_stack_room() ||
        has_memory_error())
      return;
    auto* closure = reinterpret_cast<Closure*>(Z_OBJ_P(callable));
    function_ = &closure->function;
    cell_ = entries().find_callee(function_, argument_count);
    const bool has_this = Z_TYPE(closure->bound_this) == IS_OBJECT;
    self_ = has_this ? static_cast<void*>(Z_OBJ(closure->bound_this)) : closure->called_scope;
    info_ = ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | ZEND_CALL_CLOSURE | (has_this ? ZEND_CALL_HAS_THIS : 0) |
            (function_->common.fn_flags & ZEND_ACC_FAKE_CLOSURE);
    frame_bytes_ = zend_vm_calc_used_stack(argument_count, function_);
    GC_ADDREF(ZEND_CLOSURE_OBJECT(function_));
  }
  Callback(const Callback&) = delete;
  ~Callback() {
    if (function_ != nullptr) OBJ_RELEASE(ZEND_CLOSURE_OBJECT(function_));
  }

  explicit operator bool() const { return cell_ != nullptr; }
  const zend_op_array& code() const { return function_->op_array; }

  // The result is undefined if the call threw, or was not made because an earlier one had.
  [[gnu::always_inline]] void call(zval* result, const zval* first, const zval* second = nullptr) const {
    ZVAL_UNDEF(result);
    if (EG(exception) != nullptr) return;
    const HeldReference first_held(first);
    const HeldReference second_held(second);
    Frame* frame = zend_vm_stack_push_call_frame_ex(frame_bytes_, info_, function_, argument_count_, self_);
    ZVAL_COPY_DEREF(ZEND_CALL_ARG(frame, 1), const_cast<zval*>(first));
    if (second != nullptr) ZVAL_COPY_DEREF(ZEND_CALL_ARG(frame, 2), const_cast<zval*>(second));
    frame->prev_execute_data = EG(current_execute_data);
    frame->return_value = result;
    run_from_cell(frame, cell_);
    if ((ZEND_CALL_INFO(frame) & ZEND_CALL_CLOSURE) == 0) GC_ADDREF(ZEND_CLOSURE_OBJECT(function_));
    zend_vm_stack_free_call_frame(frame);
    if (zend_atomic_bool_load_ex(&EG(vm_interrupt))) serve_interrupt(result);
  }

 private:
  Function* function_ = nullptr;
  const void* const* cell_ = nullptr;
  void* self_ = nullptr;
  uint32_t info_ = 0;
  uint32_t frame_bytes_ = 0;
  uint32_t argument_count_;
};

namespace {

// Versions differ in what they make of an empty array and of a list with holes.
Array* filled_array(const zval* value) {
  if (Z_TYPE_P(value) != IS_ARRAY) return nullptr;
  Array* array = Z_ARR_P(value);
  return array->nNumOfElements != 0 && (!HT_IS_PACKED(array) || HT_IS_WITHOUT_HOLES(array)) ? array : nullptr;
}

bool map(Frame* call, zval* result) {
  Array* array = ZEND_CALL_NUM_ARGS(call) == 2 ? filled_array(ZEND_CALL_ARG(call, 2)) : nullptr;
  if (array == nullptr) return false;
  const Callback callback(ZEND_CALL_ARG(call, 1), 1);
  if (!callback) return false;
  Array* mapped = zend_new_array(array->nNumOfElements);
  zend_hash_real_init(mapped, HT_IS_PACKED(array));
  zend_ulong number = 0;
  String* name = nullptr;
  zval* element = nullptr;
  ZEND_HASH_FOREACH_KEY_VAL(array, number, name, element) {
    zval value;
    callback.call(&value, element);
    if (Z_ISUNDEF(value)) {
      zend_array_destroy(mapped);
      return true;
    }
    if (HT_IS_PACKED(array)) {
      ZVAL_COPY_VALUE(&mapped->arPacked[number], &value);
      mapped->nNextFreeElement = mapped->nNumOfElements = ++mapped->nNumUsed;
    } else if (name != nullptr) {
      _zend_hash_append(mapped, name, &value);
    } else {
      zend_hash_index_add_new(mapped, number, &value);
    }
  }
  ZEND_HASH_FOREACH_END();
  ZVAL_ARR(result, mapped);
  return true;
}

bool filter(Frame* call, zval* result) {
  const uint32_t count = ZEND_CALL_NUM_ARGS(call);
  if (count < 2 || count > 3 || (count == 3 && Z_TYPE_P(ZEND_CALL_ARG(call, 3)) != IS_LONG)) return false;
  const zend_long mode = count == 3 ? Z_LVAL_P(ZEND_CALL_ARG(call, 3)) : 0;
  Array* array = filled_array(ZEND_CALL_ARG(call, 1));
  if (array == nullptr || mode < 0 || mode > kFilterUseKey) return false;
  const Callback callback(ZEND_CALL_ARG(call, 2), mode == kFilterUseBoth ? 2 : 1);
  if (!callback) return false;
  array_init(result);
  zend_ulong number = 0;
  String* name = nullptr;
  zval* element = nullptr;
  ZEND_HASH_FOREACH_KEY_VAL(array, number, name, element) {
    zval key;
    if (name != nullptr) {
      ZVAL_STR(&key, name);
    } else {
      ZVAL_LONG(&key, number);
    }
    zval verdict;
    callback.call(&verdict, mode == kFilterUseKey ? &key : element, mode == kFilterUseBoth ? &key : nullptr);
    if (Z_ISUNDEF(verdict)) return true;
    const bool keeps = i_zend_is_true(&verdict);
    i_zval_ptr_dtor(&verdict);
    if (!keeps) continue;
    zval_add_ref(name != nullptr ? zend_hash_add_new(Z_ARR_P(result), name, element)
                                 : zend_hash_index_add_new(Z_ARR_P(result), number, element));
  }
  ZEND_HASH_FOREACH_END();
  return true;
}

bool reduce(Frame* call, zval* result) {
  const uint32_t count = ZEND_CALL_NUM_ARGS(call);
  Array* array = count == 2 || count == 3 ? filled_array(ZEND_CALL_ARG(call, 1)) : nullptr;
  if (array == nullptr) return false;
  const Callback callback(ZEND_CALL_ARG(call, 2), 2);
  if (!callback) return false;
  if (count == 3) ZVAL_COPY(result, ZEND_CALL_ARG(call, 3));
  zval* element = nullptr;
  ZEND_HASH_FOREACH_VAL(array, element) {
    zval carried;
    ZVAL_COPY_VALUE(&carried, result);
    callback.call(result, &carried, element);
    i_zval_ptr_dtor(&carried);
    if (Z_ISUNDEF_P(result)) {
      ZVAL_NULL(result);
      return true;
    }
    if (Z_ISREF_P(result)) zend_unwrap_reference(result);
  }
  ZEND_HASH_FOREACH_END();
  return true;
}

// A bool makes the engine warn once for each sort, by a flag that is its own.
bool returns_only_numbers(const zend_op_array& code) {
  if ((code.fn_flags & ZEND_ACC_RETURN_REFERENCE) != 0) return false;
  if ((code.fn_flags & ZEND_ACC_HAS_RETURN_TYPE) != 0) {
    const zend_type& type = code.arg_info[-1].type;
    return !ZEND_TYPE_IS_COMPLEX(type) && (ZEND_TYPE_PURE_MASK(type) & ~(MAY_BE_LONG | MAY_BE_DOUBLE)) == 0;
  }
  const std::span<const zend_op> oplines(code.opcodes, code.last);
  return std::ranges::all_of(oplines, [&](const zend_op& use) {
    if (use.opcode != ZEND_RETURN) return true;
    if (use.op1_type == IS_CONST)
      return Z_TYPE_P(RT_CONSTANT(&use, use.op1)) == IS_LONG || Z_ISNULL_P(RT_CONSTANT(&use, use.op1));
    return use.op1_type == IS_TMP_VAR && std::ranges::all_of(oplines, [&](const zend_op& definition) {
             return definition.result_type != IS_TMP_VAR || definition.result.var != use.op1.var ||
                    definition.opcode == ZEND_SPACESHIP;
           });
  });
}

template <bool kByKey>
int compare(Bucket* left, Bucket* right) {
  const auto key_of = [](const Bucket* bucket, zval* key) {
    if (bucket->key != nullptr) {
      ZVAL_STR(key, bucket->key);
    } else {
      ZVAL_LONG(key, bucket->h);
    }
    return key;
  };
  const Callback* callback = thread().comparator;
  std::array<zval, 2> keys;
  zval order;
  callback->call(&order, kByKey ? key_of(left, keys.data()) : &left->val,
                 kByKey ? key_of(right, &keys[1]) : &right->val);
  const zend_long sign = zval_get_long(&order);
  // The callback may have sorted too, or switched fibers.
  thread().comparator = callback;
  if (sign != 0) return sign > 0 ? 1 : -1;
  // Equal elements keep their order, which the sort has noted beside each.
  return ZEND_NORMALIZE_BOOL(static_cast<int64_t>(Z_EXTRA(left->val)) - Z_EXTRA(right->val));
}

template <bool kByKey, bool kRenumbers>
bool sort(Frame* call, zval* result) {
  // The engine's own sort, if one is under way, would lose its flag to this one.
  if (ZEND_CALL_NUM_ARGS(call) != 2 || !Z_ISREF_P(ZEND_CALL_ARG(call, 1)) || BG(user_compare_fci).size != 0)
    return false;
  zval* variable = Z_REFVAL_P(ZEND_CALL_ARG(call, 1));
  if (filled_array(variable) == nullptr) return false;
  const Callback callback(ZEND_CALL_ARG(call, 2), 2);
  if (!callback || !returns_only_numbers(callback.code())) return false;
  Array* sorted = copy_array(Z_ARR_P(variable));
  thread().comparator = &callback;
  zend_hash_sort(sorted, compare<kByKey>, kRenumbers);
  zval unsorted;
  ZVAL_COPY_VALUE(&unsorted, variable);
  ZVAL_ARR(variable, sorted);
  zval_ptr_dtor(&unsorted);
  ZVAL_TRUE(result);
  return true;
}

}  // namespace

bool map_by_callback(Frame* call, Zval* result) { return map(call, result); }
bool filter_by_callback(Frame* call, Zval* result) { return filter(call, result); }
bool reduce_by_callback(Frame* call, Zval* result) { return reduce(call, result); }
bool sort_list_by_callback(Frame* call, Zval* result) { return sort<false, true>(call, result); }
bool sort_values_by_callback(Frame* call, Zval* result) { return sort<false, false>(call, result); }
bool sort_keys_by_callback(Frame* call, Zval* result) { return sort<true, false>(call, result); }

}  // namespace tj::vm
