#include "vm/layout/layout.h"

#include "vm/layout/closure.h"
#include "vm/layout/types.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

static_assert(kNull == MAY_BE_NULL && kLong == MAY_BE_LONG && kReference == MAY_BE_REF && kAnyValue == MAY_BE_ANY);
static_assert(static_cast<int>(Type::Indirect) == IS_INDIRECT);
static_assert(kCountedStringTag == IS_STRING_EX && kCountedArrayTag == IS_ARRAY_EX);
static_assert(kObjectTag == IS_OBJECT_EX);

#define TJ_AT(constant, type, field) static_assert((constant) == offsetof(type, field))
#define TJ_IS(constant, value) static_assert((constant) == (value))
TJ_AT(zval_at::kTag, zval, u1);
TJ_AT(zval_at::kExtra, zval, u2);
TJ_IS(zval_at::kSize, sizeof(zval));
TJ_IS(zval_at::kUninitialisedProperty, IS_PROP_UNINIT);
TJ_AT(counted_at::kCount, zend_refcounted_h, refcount);
TJ_AT(counted_at::kFlags, zend_refcounted_h, u);
TJ_IS(counted_at::kImmutable, IS_STR_INTERNED);
TJ_IS(counted_at::kMayNotLeak, GC_INFO_MASK | GC_NOT_COLLECTABLE);
TJ_IS(counted_at::kPlainReference, GC_REFERENCE);
TJ_AT(string_at::kHash, zend_string, h);
TJ_AT(string_at::kLength, zend_string, len);
TJ_AT(string_at::kBytes, zend_string, val);
TJ_AT(array_at::kFlags, zend_array, u);
TJ_AT(array_at::kMask, zend_array, nTableMask);
TJ_AT(array_at::kData, zend_array, arData);
TJ_AT(array_at::kUsed, zend_array, nNumUsed);
TJ_AT(array_at::kCount, zend_array, nNumOfElements);
TJ_AT(array_at::kCapacity, zend_array, nTableSize);
TJ_AT(array_at::kCursor, zend_array, nInternalPointer);
TJ_AT(array_at::kFlags + std::countr_zero(array_at::kIterators) / 8, zend_array, u.v.nIteratorsCount);
TJ_AT(array_at::kNextIndex, zend_array, nNextFreeElement);
TJ_IS(array_at::kPacked, HASH_FLAG_PACKED);
TJ_IS(array_at::kUninitialised, HASH_FLAG_UNINITIALIZED);
TJ_IS(array_at::kStaticKeys, HASH_FLAG_STATIC_KEYS);
TJ_IS(array_at::kLeastCapacity, HT_MIN_SIZE);
TJ_IS(uint32_t{0} - 2 * HT_MIN_SIZE, HT_SIZE_TO_MASK(HT_MIN_SIZE));
TJ_AT(bucket_at::kNumber, Bucket, h);
TJ_AT(bucket_at::kKey, Bucket, key);
TJ_IS(bucket_at::kSize, sizeof(Bucket));
TJ_AT(array_iterator_at::kArray, HashTableIterator, ht);
TJ_AT(array_iterator_at::kPosition, HashTableIterator, pos);
TJ_IS(array_iterator_at::kSize, sizeof(HashTableIterator));
TJ_AT(object_at::kHandle, zend_object, handle);
TJ_AT(object_at::kClass, zend_object, ce);
TJ_AT(object_at::kHandlers, zend_object, handlers);
TJ_AT(object_at::kDynamicProperties, zend_object, properties);
TJ_AT(object_at::kProperties, zend_object, properties_table);
TJ_AT(object_at::kClosureFunction, Closure, function);
TJ_AT(reference_at::kValue, zend_reference, val);
TJ_AT(reference_at::kTypeSources, zend_reference, sources);
TJ_AT(frame_at::kOpline, zend_execute_data, opline);
TJ_AT(frame_at::kCall, zend_execute_data, call);
TJ_AT(frame_at::kReturnValue, zend_execute_data, return_value);
TJ_AT(frame_at::kFunction, zend_execute_data, func);
TJ_AT(frame_at::kThis, zend_execute_data, This);
TJ_AT(frame_at::kCallInfo, zend_execute_data, This.u1);
TJ_AT(frame_at::kArgumentCount, zend_execute_data, This.u2);
TJ_AT(frame_at::kPrevious, zend_execute_data, prev_execute_data);
TJ_AT(frame_at::kSymbolTable, zend_execute_data, symbol_table);
TJ_AT(frame_at::kCache, zend_execute_data, run_time_cache);
TJ_IS(frame_at::kFirstSlot, ZEND_CALL_FRAME_SLOT * sizeof(zval));
TJ_IS(0, ZEND_CALL_NESTED_FUNCTION);
TJ_IS(call_info::kHasThis, ZEND_CALL_HAS_THIS);
TJ_IS(call_info::kTop, ZEND_CALL_TOP_FUNCTION);
TJ_IS(call_info::kFreeExtraArguments, ZEND_CALL_FREE_EXTRA_ARGS);
TJ_IS(call_info::kHasSymbolTable, ZEND_CALL_HAS_SYMBOL_TABLE);
TJ_IS(call_info::kReleaseThis, ZEND_CALL_RELEASE_THIS);
TJ_IS(call_info::kClosure, ZEND_CALL_CLOSURE);
TJ_IS(call_info::kFakeClosure, ZEND_CALL_FAKE_CLOSURE);
TJ_IS(call_info::kFakeClosure, ZEND_ACC_FAKE_CLOSURE);
TJ_IS(call_info::kDynamic, ZEND_CALL_DYNAMIC);
TJ_IS(call_info::kMayHaveSkipped, ZEND_CALL_MAY_HAVE_UNDEF);
TJ_IS(call_info::kHasExtraNamed, ZEND_CALL_HAS_EXTRA_NAMED_PARAMS);
TJ_IS(call_info::kSendByReference, ZEND_CALL_SEND_ARG_BY_REF);
TJ_AT(function_at::kArgumentFlags, zend_function, quick_arg_flags);
TJ_AT(function_at::kFlags, zend_op_array, fn_flags);
TJ_AT(function_at::kScope, zend_op_array, scope);
TJ_IS(function_at::kQuickArguments, MAX_ARG_FLAG_NUM);
TJ_AT(class_at::kName, zend_class_entry, name);
TJ_AT(class_at::kFlags, zend_class_entry, ce_flags);
static_assert(class_at::kEnum == ZEND_ACC_ENUM);
#undef TJ_AT
#undef TJ_IS

const zval kUndefinedValue{};

[[gnu::cold]] Layout measure() {
  return {
    .globals = reinterpret_cast<const char*>(&EG(exception)) - offsetof(zend_executor_globals, exception),
    .current_frame = offsetof(zend_executor_globals, current_execute_data),
    .stack_top = offsetof(zend_executor_globals, vm_stack_top),
    .stack_end = offsetof(zend_executor_globals, vm_stack_end), .exception = offsetof(zend_executor_globals, exception),
    .interrupt = offsetof(zend_executor_globals, vm_interrupt),
#ifdef ZEND_HAS_OOM
    .memory_error = offsetof(zend_executor_globals, delayed_oom.state),
#else
    .memory_error = 0,
#endif
    .assertions = offsetof(zend_executor_globals, assertions),
    .active_fiber = offsetof(zend_executor_globals, active_fiber),
    .array_iterators = offsetof(zend_executor_globals, ht_iterators),
    .function_opcodes = offsetof(zend_op_array, opcodes), .function_handler = offsetof(zend_internal_function, handler),
    .function_cache = offsetof(zend_op_array, ZEND_MAP_PTR(run_time_cache)),
    .function_static_variables = offsetof(zend_op_array, ZEND_MAP_PTR(static_variables_ptr)),
    .closure_this = offsetof(Closure, bound_this), .closure_called_scope = offsetof(Closure, called_scope),
    .handlers_cast = offsetof(zend_object_handlers, cast_object),
    .standard_cast = reinterpret_cast<const void*>(&zend_std_cast_object_tostring),
#if PHP_VERSION_ID >= 80400
    .class_hooked_properties = offsetof(zend_class_entry, num_hooked_props),
#else
    .class_hooked_properties = 0,
#endif

    .generator_flags = offsetof(zend_generator, flags), .generator_saves_next_opline = PHP_VERSION_ID < 80400,
    .reference_tag = IS_REFERENCE_EX, .checks_byte_arguments = PHP_VERSION_ID >= 80500,
    .drivers_hold_arguments = kDriversHoldArguments, .takes_null_as_key = PHP_VERSION_ID < 80500,
    .has_suspects_in_arrays = &thread().collector.has_suspects_in_arrays,
    .array_pop_reports_suspect = !kMovesElementsOut, .request_pointers = &CG(map_ptr_base),
    .global_variables = &EG(symbol_table), .closure_class = zend_ce_closure, .empty_array = &zend_empty_array,
    .empty_string = zend_empty_string, .one_byte_strings = zend_one_char_string, .undefined = &kUndefinedValue,
    .halt = zend_get_halt_op(),
  };
}

}  // namespace

const Layout& layout() {
  std::optional<Layout>& measured = thread().layout;
  if (!measured) measured = measure();
  return *measured;
}

}  // namespace tj::vm
