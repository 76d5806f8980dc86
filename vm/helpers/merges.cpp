// The built-ins that make one array from several.
#include <algorithm>
#include <span>

#include "vm/helpers/arrays.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/tables.h"

namespace tj::vm {
namespace {

using Arrays = std::span<const Zval>;

constexpr int kDeepestReplacement = 16;

// The number of their elements; -1 unless they are arrays, and there is room for all of those.
int64_t count_elements(Arrays arrays) {
  int64_t total = 0;
  for (const Zval& array : arrays) {
    if (Z_TYPE(array) != IS_ARRAY) return -1;
    total += Z_ARR(array)->nNumOfElements;
  }
  return total < INT32_MAX / 4 && may_allocate_elements(2 * total) ? total : -1;
}

bool is_lone_reference(const Zval& value) { return Z_ISREF(value) && Z_REFCOUNT(value) == 1; }

[[gnu::always_inline]] inline void copy_element(Zval* to, const Zval& from) {
  ZVAL_COPY(to, is_lone_reference(from) ? Z_REFVAL(from) : &from);
}

bool has_no_names(const Zval& value) {
  const Array* array = Z_ARR(value);
  return HT_IS_PACKED(array) || std::all_of(array->arData, array->arData + array->nNumUsed, [](const Bucket& bucket) {
           return bucket.key == nullptr || Z_ISUNDEF(bucket.val);
         });
}

bool keeps_its_keys(const Array* array) {
  if (HT_IS_PACKED(array)) return HT_IS_WITHOUT_HOLES(array);
  return std::all_of(array->arData, array->arData + array->nNumUsed,
                     [](const Bucket& bucket) { return bucket.key != nullptr || Z_ISUNDEF(bucket.val); });
}

// The list has room.
void append_to_list(Array* list, Arrays sources) {
  Zval* end = list->arPacked + list->nNumUsed;
  for (const Zval& source : sources) {
    const Zval* element = nullptr;
    ZEND_HASH_FOREACH_VAL(Z_ARR(source), element) { copy_element(end++, *element); }
    ZEND_HASH_FOREACH_END();
  }
  if (end != list->arPacked) list->nNextFreeElement = list->nNumOfElements = list->nNumUsed = end - list->arPacked;
}

// The table has room. A value that is replaced is still held by the array that it came from.
void append_to_table(Array* table, Array* source) {
  const bool may_have_its_names = table->nNumUsed != 0;
  String* name = nullptr;
  const Zval* element = nullptr;
  ZEND_HASH_FOREACH_STR_KEY_VAL(source, name, element) {
    if (name == nullptr) {
      const zend_long index = std::max<zend_long>(table->nNextFreeElement, 0);
      table->nNextFreeElement = index + 1;
      copy_element(add_bucket(table, index, nullptr), *element);
    } else if (Bucket* known = may_have_its_names ? find_bucket(table, name, ZSTR_H(name)) : nullptr) {
      Z_TRY_DELREF(known->val);
      copy_element(&known->val, *element);
    } else {
      copy_element(add_bucket(table, ZSTR_H(name), name), *element);
    }
  }
  ZEND_HASH_FOREACH_END();
}

// Whether a merge that begins with it would begin with just what it is.
bool is_plain_list(const Array* list) {
  return HT_IS_PACKED(list) && HT_IS_WITHOUT_HOLES(list) && !HT_HAS_ITERATORS(list) && list->nNumUsed != 0 &&
         list->nInternalPointer == 0 &&
         std::none_of(list->arPacked, list->arPacked + list->nNumUsed, is_lone_reference);
}

[[gnu::always_inline]] inline Zval* find_key(const Array* array, const String* name, zend_ulong hash) {
  if (name != nullptr) {
    Bucket* bucket = find_bucket(array, name, hash);
    return bucket != nullptr ? &bucket->val : nullptr;
  }
  const Zval* element = find_index(array, static_cast<int64_t>(hash));
  return Z_ISUNDEF_P(element) ? nullptr : const_cast<Zval*>(element);
}

// The engine decides whether a number keeps the array packed.
[[gnu::always_inline]] inline Zval* add_key(Array* array, String* name, zend_ulong hash) {
  if (name == nullptr) return zend_hash_index_add_new(array, hash, &EG(uninitialized_zval));
  if (!HT_IS_INITIALIZED(array) && array->nTableSize == HT_MIN_SIZE) give_storage(array, HT_MIN_SIZE, false);
  return has_free_bucket(array) ? add_bucket(array, hash, name)
                                : zend_hash_add_new(array, name, &EG(uninitialized_zval));
}

uint64_t filter_by_keys(Arrays arrays, bool keeps_common, Zval* result) {
  if (arrays.size() != 2 || count_elements(arrays) < 0) return 0;
  Array* kept = new_small_array();
  zend_ulong hash = 0;
  String* name = nullptr;
  const Zval* element = nullptr;
  ZEND_HASH_FOREACH_KEY_VAL(Z_ARR(arrays[0]), hash, name, element) {
    if ((find_key(Z_ARR(arrays[1]), name, hash) != nullptr) == keeps_common)
      copy_element(add_key(kept, name, hash), *element);
  }
  ZEND_HASH_FOREACH_END();
  ZVAL_ARR(result, kept);
  return 1;
}

// `target` is a copy, whose values its original still holds. Shared references, and what the engine takes for
// recursion, are left to the engine, which marks the arrays that it is inside in the same way.
bool replace_within(Array* target, Array* source, int depth) {
  zend_ulong hash = 0;
  String* name = nullptr;
  Zval* element = nullptr;
  ZEND_HASH_FOREACH_KEY_VAL(source, hash, name, element) {
    if (is_lone_reference(*element)) element = Z_REFVAL_P(element);
    Zval* old = find_key(target, name, hash);
    if (old == nullptr) old = add_key(target, name, hash);
    if (Z_TYPE_P(old) != IS_ARRAY || Z_TYPE_P(element) != IS_ARRAY) {
      if (Z_ISREF_P(element) || Z_ISREF_P(old)) return false;
      Z_TRY_DELREF_P(old);
      ZVAL_COPY(old, element);
      continue;
    }
    if (depth == kDeepestReplacement || Z_IS_RECURSIVE_P(old) || Z_IS_RECURSIVE_P(element)) return false;
    Array* copy = copy_array(Z_ARR_P(old));
    Z_TRY_DELREF_P(old);
    ZVAL_ARR(old, copy);
    GC_TRY_PROTECT_RECURSION(Z_ARR_P(element));
    const bool is_done = replace_within(copy, Z_ARR_P(element), depth + 1);
    GC_TRY_UNPROTECT_RECURSION(Z_ARR_P(element));
    if (!is_done) return false;
  }
  ZEND_HASH_FOREACH_END();
  return true;
}

}  // namespace

uint64_t merge_arrays(const Zval* arguments, uint64_t count, Zval* result) {
  const Arrays arrays(arguments, count);
  const int64_t total = count >= 2 ? count_elements(arrays) : -1;
  if (total < 0) return 0;
  if (const Zval& last_filled = arrays[Z_ARR(arrays[0])->nNumOfElements == 0 ? 1 : 0];
      count == 2 && Z_ARR(last_filled)->nNumOfElements == total && keeps_its_keys(Z_ARR(last_filled))) {
    ZVAL_COPY(result, &last_filled);
  } else if (HT_IS_PACKED(Z_ARR(arrays[0])) && std::ranges::all_of(arrays, has_no_names)) {
    ZVAL_ARR(result, new_packed_array(total));
    append_to_list(Z_ARR_P(result), arrays);
  } else {
    ZVAL_ARR(result, new_hash_array(total));
    for (const Zval& source : arrays) append_to_table(Z_ARR_P(result), Z_ARR(source));
  }
  return 1;
}

template <uint32_t kDyingCounts>
uint64_t merge_into_first(const Zval* arguments, uint64_t count, Zval* result) {
  const Arrays arrays(arguments, count);
  const int64_t total = count >= 2 ? count_elements(arrays) : -1;
  if (total < 0) return 0;
  Array* first = Z_ARR(arrays[0]);
  const auto is_other_list = [first](const Zval& array) { return Z_ARR(array) != first && has_no_names(array); };
  if (!Z_REFCOUNTED(arrays[0]) || GC_REFCOUNT(first) != kDyingCounts || total == first->nNumOfElements ||
      !std::ranges::all_of(arrays.subspan(1), is_other_list) || !is_plain_list(first))
    return merge_arrays(arguments, count, result);
  zend_hash_extend(first, total, true);
  append_to_list(first, arrays.subspan(1));
  ZVAL_COPY(result, &arrays[0]);
  return 1;
}

template uint64_t merge_into_first<1>(const Zval* arguments, uint64_t count, Zval* result);
template uint64_t merge_into_first<2>(const Zval* arguments, uint64_t count, Zval* result);

uint64_t keep_common_keys(const Zval* arguments, uint64_t count, Zval* result) {
  return filter_by_keys({arguments, count}, true, result);
}

uint64_t keep_other_keys(const Zval* arguments, uint64_t count, Zval* result) {
  return filter_by_keys({arguments, count}, false, result);
}

uint64_t replace_recursively(const Zval* arguments, uint64_t count, Zval* result) {
  if (count != 2 || count_elements({arguments, count}) < 0) return 0;
  // Newer engines change such an array in place.
  if (PHP_VERSION_ID >= 80300 && Z_REFCOUNTED(arguments[0]) && Z_REFCOUNT(arguments[0]) == 1) return 0;
  Array* copy = copy_array(Z_ARR(arguments[0]));
  if (!replace_within(copy, Z_ARR(arguments[1]), 0)) {
    zend_array_destroy(copy);
    return 0;
  }
  ZVAL_ARR(result, copy);
  return 1;
}

}  // namespace tj::vm
