#include "vm/helpers/array_callbacks.h"

#include "vm/bytecode/results.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/callback.h"
#include "vm/helpers/tables.h"

extern "C" {
#include <ext/standard/basic_functions.h>
}

namespace tj::vm {
namespace {

constexpr zend_long kFilterUseBoth = 1, kFilterUseKey = 2;

// Versions differ in what they make of an empty array and of a list with holes.
Array* filled_array(const zval* value) {
  if (Z_TYPE_P(value) != IS_ARRAY) return nullptr;
  Array* array = Z_ARR_P(value);
  return array->nNumOfElements != 0 && (!HT_IS_PACKED(array) || HT_IS_WITHOUT_HOLES(array)) ? array : nullptr;
}

// The count that the engine has on an argument shows in debug_zval_dump(), and keeps a reference one in any copy that
// the callback makes of the array. The array has a count too, so this is never the last.
void hold(const zval* argument) {
  if (kDriversHoldArguments && Z_REFCOUNTED_P(argument)) GC_ADDREF(Z_COUNTED_P(argument));
}

void let_go(const zval* argument) {
  if (kDriversHoldArguments && Z_REFCOUNTED_P(argument)) GC_DELREF(Z_COUNTED_P(argument));
}

[[gnu::always_inline]] inline void call_with(Callback& callback, const zval* first, const zval* second) {
  callback.drive.arguments = {first, second};
  hold(first);
  hold(second);
  callback.call(Z_ISREF_P(first) || Z_ISREF_P(second));
  let_go(second);
  let_go(first);
}

// The engine tells the cycle collector of each element that it lets go of. The array stands for them all.
void report_elements(const zval* array) {
  if (Z_REFCOUNTED_P(array) && Z_REFCOUNT_P(array) > 1) gc_check_possible_root(Z_COUNTED_P(array));
}

template <typename Value>
Value* after(Value* value, intptr_t stride) {
  return reinterpret_cast<Value*>(reinterpret_cast<intptr_t>(value) + stride);
}

// Calls back with each element as that argument, and has `finish` do the driver's part for those that compiled code
// leaves to it. Gives false if a call gave no result.
template <size_t kArgument, typename Finish>
[[gnu::always_inline]] inline bool drive_through(Callback& callback, const zval* array, Finish finish) {
  Drive& drive = callback.drive;
  const zval*& element = drive.arguments[kArgument];
  drive.source = Z_ARR_P(array);
  drive.stride = ZEND_HASH_ELEMENT_SIZE(drive.source);
  drive.last = ZEND_HASH_ELEMENT(drive.source, drive.source->nNumUsed - 1);
  for (element = drive.source->arPacked; element <= drive.last; element = after(element, drive.stride)) {
    if (Z_ISUNDEF_P(element)) continue;
    hold(element);
    callback.call(Z_ISREF_P(element));
    let_go(element);
    if (Z_ISUNDEF(drive.result)) break;
    finish(element);
  }
  report_elements(array);
  return element > drive.last;
}

// A table gets all its keys at once. A list's size is set at the end.
Array* make_results(Array* source) {
  if (HT_IS_PACKED(source)) return new_packed_array(source->nNumOfElements);
  Array* results = new_hash_array(source->nNumOfElements);
  zend_ulong number = 0;
  String* name = nullptr;
  ZEND_HASH_FOREACH_KEY(source, number, name) {
    name != nullptr ? add_bucket(results, number, name)
                    : zend_hash_index_add_new(results, number, &EG(uninitialized_zval));
  }
  ZEND_HASH_FOREACH_END();
  return results;
}

void finish_results(Array* results, const zval* end, bool is_whole, zval* result) {
  if (HT_IS_PACKED(results))
    results->nNextFreeElement = results->nNumOfElements = results->nNumUsed = end - results->arPacked;
  if (!is_whole) return zend_array_destroy(results);
  ZVAL_ARR(result, results);
}

bool map_one(Frame* call, zval* result) {
  Array* array = filled_array(ZEND_CALL_ARG(call, 2));
  if (array == nullptr || !may_allocate_elements(array->nNumOfElements)) return false;
  Callback callback(call, ZEND_CALL_ARG(call, 1), {1, Driver::Map});
  if (!callback) return false;
  Drive& drive = callback.drive;
  Array* results = make_results(array);
  drive.output = results->arPacked;
  const bool is_whole = drive_through<0>(callback, ZEND_CALL_ARG(call, 2), [&](const zval* /*element*/) {
    ZVAL_COPY_VALUE(static_cast<zval*>(drive.output), &drive.result);
    drive.output = after(drive.output, drive.stride);
  });
  finish_results(results, static_cast<zval*>(drive.output), is_whole, result);
  return true;
}

// Every version holds these arguments.
bool map_two(Frame* call, zval* result) {
  Array* left = filled_array(ZEND_CALL_ARG(call, 2));
  Array* right = filled_array(ZEND_CALL_ARG(call, 3));
  if (left == nullptr || right == nullptr || !HT_IS_PACKED(left) || !HT_IS_PACKED(right) ||
      left->nNumUsed != right->nNumUsed || !may_allocate_elements(left->nNumUsed))
    return false;
  Callback callback(call, ZEND_CALL_ARG(call, 1), {2, Driver::Once});
  if (!callback) return false;
  Array* results = make_results(left);
  uint32_t done = 0;
  for (; done < left->nNumUsed; ++done) {
    zval* first = left->arPacked + done;
    zval* second = right->arPacked + done;
    callback.drive.arguments = {first, second};
    Z_TRY_ADDREF_P(first);
    Z_TRY_ADDREF_P(second);
    callback.call(Z_ISREF_P(first) || Z_ISREF_P(second));
    i_zval_ptr_dtor(first);
    i_zval_ptr_dtor(second);
    if (Z_ISUNDEF(callback.drive.result)) break;
    ZVAL_COPY_VALUE(results->arPacked + done, &callback.drive.result);
  }
  finish_results(results, results->arPacked + done, done == left->nNumUsed, result);
  return true;
}

const zval* key_of(const Bucket* bucket, zval* key) {
  if (bucket->key != nullptr) {
    ZVAL_STR(key, bucket->key);
  } else {
    ZVAL_LONG(key, bucket->h);
  }
  return key;
}

// A list has no buckets, so its element gets one with just its key.
Bucket key_bucket(const Array* array, const zval* element) {
  if (!HT_IS_PACKED(array)) return *reinterpret_cast<const Bucket*>(element);
  return {{}, static_cast<zend_ulong>(element - array->arPacked), nullptr};
}

void keep_if_true(Array* kept, const Array* source, const zval* element, zval* verdict) {
  const bool keeps = i_zend_is_true(verdict);
  i_zval_ptr_dtor(verdict);
  if (!keeps) return;
  const Bucket bucket = key_bucket(source, element);
  auto* value = const_cast<zval*>(element);
  zval_add_ref(bucket.key != nullptr ? zend_hash_add_new(kept, bucket.key, value)
                                     : zend_hash_index_add_new(kept, bucket.h, value));
}

void filter_with_keys(Callback& callback, const zval* array, bool passes_values, Array* kept) {
  const zval* element = nullptr;
  ZEND_HASH_FOREACH_VAL(Z_ARR_P(array), element) {
    const Bucket bucket = key_bucket(Z_ARR_P(array), element);
    zval key;
    key_of(&bucket, &key);
    passes_values ? call_with(callback, element, &key) : call_with(callback, &key, &EG(uninitialized_zval));
    if (Z_ISUNDEF(callback.drive.result)) break;
    keep_if_true(kept, Z_ARR_P(array), element, &callback.drive.result);
  }
  ZEND_HASH_FOREACH_END();
  report_elements(array);
}

template <bool kByKey>
int compare(Bucket* left, Bucket* right) {
  Callback* callback = thread().comparator;
  std::array<zval, 2> keys;
  call_with(*callback, kByKey ? key_of(left, keys.data()) : &left->val, kByKey ? key_of(right, &keys[1]) : &right->val);
  const zend_long sign = zval_get_long(&callback->drive.result);
  i_zval_ptr_dtor(&callback->drive.result);
  // The callback may have sorted too, or switched fibers.
  thread().comparator = callback;
  if (sign != 0) return sign > 0 ? 1 : -1;
  // Equal elements keep their order, which the sort has noted beside each.
  return ZEND_NORMALIZE_BOOL(static_cast<int64_t>(Z_EXTRA(left->val)) - Z_EXTRA(right->val));
}

template <bool kByKey, bool kRenumbers>
bool sort(Frame* call, zval* result) {
  // A bool makes the engine warn once for each sort, by a flag that is its own. A sort of the engine's that is under
  // way would lose that flag to this one.
  if (ZEND_CALL_NUM_ARGS(call) != 2 || !Z_ISREF_P(ZEND_CALL_ARG(call, 1)) || BG(user_compare_fci).size != 0)
    return false;
  zval* variable = Z_REFVAL_P(ZEND_CALL_ARG(call, 1));
  if (filled_array(variable) == nullptr) return false;
  Callback callback(call, ZEND_CALL_ARG(call, 2), {2, Driver::Once});
  if (!callback || !never_returns_bool(callback.function())) return false;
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

bool map_by_callback(Frame* call, Zval* result) {
  return ZEND_CALL_NUM_ARGS(call) == 2 ? map_one(call, result) : ZEND_CALL_NUM_ARGS(call) == 3 && map_two(call, result);
}

bool filter_by_callback(Frame* call, Zval* result) {
  const uint32_t count = ZEND_CALL_NUM_ARGS(call);
  if (count < 2 || count > 3 || (count == 3 && Z_TYPE_P(ZEND_CALL_ARG(call, 3)) != IS_LONG)) return false;
  const zend_long mode = count == 3 ? Z_LVAL_P(ZEND_CALL_ARG(call, 3)) : 0;
  const zval* array = ZEND_CALL_ARG(call, 1);
  if (filled_array(array) == nullptr || mode < 0 || mode > kFilterUseKey) return false;
  Callback callback(call, ZEND_CALL_ARG(call, 2),
                    {mode == kFilterUseBoth ? 2U : 1U, mode == 0 ? Driver::Filter : Driver::Once});
  if (!callback) return false;
  Array* kept = new_small_array();
  ZVAL_ARR(result, kept);
  callback.drive.output = kept;
  if (mode != 0) {
    filter_with_keys(callback, array, mode == kFilterUseBoth, kept);
  } else {
    drive_through<0>(callback, array,
                     [&](const zval* element) { keep_if_true(kept, Z_ARR_P(array), element, &callback.drive.result); });
  }
  return true;
}

uint64_t keep_element(void* any_drive) {
  const auto* drive = static_cast<const Drive*>(any_drive);
  auto* kept = static_cast<Array*>(drive->output);
  const zval* element = drive->arguments[0];
  const Bucket bucket = key_bucket(drive->source, element);
  zval* place = nullptr;
  if (has_free_bucket(kept) && (bucket.key != nullptr || bucket.h < ZEND_LONG_MAX)) {
    if (bucket.key == nullptr) kept->nNextFreeElement = std::max<zend_long>(kept->nNextFreeElement, bucket.h + 1);
    place = add_bucket(kept, bucket.h, bucket.key);
  } else if (HT_IS_PACKED(kept) && bucket.key == nullptr && bucket.h >= kept->nNumUsed && bucket.h < kept->nTableSize) {
    while (kept->nNumUsed < bucket.h) ZVAL_UNDEF(kept->arPacked + kept->nNumUsed++);
    place = kept->arPacked + bucket.h;
    kept->nNextFreeElement = ++kept->nNumUsed;
    ++kept->nNumOfElements;
  } else {
    return 0;
  }
  ZVAL_COPY(place, element);
  return 1;
}

bool reduce_by_callback(Frame* call, Zval* result) {
  const uint32_t count = ZEND_CALL_NUM_ARGS(call);
  if (count < 2 || count > 3 || filled_array(ZEND_CALL_ARG(call, 1)) == nullptr) return false;
  Callback callback(call, ZEND_CALL_ARG(call, 2), {2, Driver::Reduce});
  if (!callback) return false;
  Drive& drive = callback.drive;
  ZVAL_COPY(&drive.carried, count == 3 ? ZEND_CALL_ARG(call, 3) : &EG(uninitialized_zval));
  drive.arguments[0] = &drive.carried;
  const bool is_whole = drive_through<1>(callback, ZEND_CALL_ARG(call, 1), [&](const zval* /*element*/) {
    i_zval_ptr_dtor(&drive.carried);
    ZVAL_COPY_VALUE(&drive.carried, &drive.result);
    if (Z_ISREF(drive.carried)) zend_unwrap_reference(&drive.carried);
  });
  if (is_whole) {
    ZVAL_COPY_VALUE(result, &drive.carried);
  } else {
    zval_ptr_dtor(&drive.carried);
  }
  return true;
}

bool sort_list_by_callback(Frame* call, Zval* result) { return sort<false, true>(call, result); }
bool sort_values_by_callback(Frame* call, Zval* result) { return sort<false, false>(call, result); }
bool sort_keys_by_callback(Frame* call, Zval* result) { return sort<true, false>(call, result); }

}  // namespace tj::vm
