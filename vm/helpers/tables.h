// The inner steps of making, searching and filling an array. For the sources in vm/helpers.
#pragma once

#include <cstring>
#include <string_view>
#include <utility>

#include "vm/bytecode/bytecode.h"
#include "vm/helpers/heap.h"
#include "vm/helpers/key_bytes.h"
#include "vm/helpers/memory.h"

namespace tj::vm {

inline bool may_allocate_elements(size_t count) {
  return may_allocate(count * (sizeof(Bucket) + 2 * sizeof(uint32_t)));
}

[[gnu::always_inline]] inline Bucket* find_bucket(const Array* array, const String* name, zend_ulong hash) {
  uint32_t index = HT_HASH(array, hash | array->nTableMask);
  while (index != HT_INVALID_IDX) {
    Bucket* bucket = HT_HASH_TO_BUCKET(array, index);
    if (bucket->key == name) return bucket;
    if (bucket->h == hash && bucket->key != nullptr && have_same_bytes(bucket->key, name)) return bucket;
    index = Z_NEXT(bucket->val);
  }
  return nullptr;
}

// For the key that two strings would make together.
inline const Bucket* find_joined(const Array* array, const String* left, const String* right) {
  const zend_ulong hash = joined_hash(left, right);
  for (uint32_t index = HT_HASH(array, hash | array->nTableMask); index != HT_INVALID_IDX;) {
    const Bucket* bucket = HT_HASH_TO_BUCKET(array, index);
    const std::string_view key = bucket->h == hash && bucket->key != nullptr ? view(bucket->key) : "";
    if (!key.empty() && key.starts_with(view(left)) && key.substr(ZSTR_LEN(left)) == view(right)) return bucket;
    index = Z_NEXT(bucket->val);
  }
  return nullptr;
}

[[gnu::always_inline]] inline void give_storage(Array* array, uint32_t capacity, bool is_packed) {
  const uint32_t mask = is_packed ? HT_MIN_MASK : HT_SIZE_TO_MASK(capacity);
  void* storage = allocate(is_packed ? HT_PACKED_SIZE_EX(capacity, mask) : HT_SIZE_EX(capacity, mask));
  std::memset(storage, 0xff, HT_HASH_SIZE(mask));
  // The rest of that word counts the iterators.
  array->u.v.flags = HASH_FLAG_STATIC_KEYS | (is_packed ? HASH_FLAG_PACKED : 0);
  array->nTableMask = mask;
  array->nTableSize = capacity;
  HT_SET_DATA_ADDR(array, storage);
}

[[gnu::always_inline]] inline Array* copy_header(const Array* model) {
  auto* array = static_cast<Array*>(allocate(sizeof(Array)));
  *array = *model;
  GC_SET_REFCOUNT(array, 1);
  GC_TYPE_INFO(array) = GC_ARRAY;
  array->pDestructor = ZVAL_PTR_DTOR;
  return array;
}

[[gnu::always_inline]] inline Array* new_small_array() {
  Array* array = copy_header(&zend_empty_array);
  array->nNextFreeElement = ZEND_LONG_MIN;
  return array;
}

inline bool has_free_bucket(const Array* array) {
  return HT_IS_INITIALIZED(array) && !HT_IS_PACKED(array) && array->nNumUsed < array->nTableSize;
}

// The key is not in the table yet. A number has no name.
[[gnu::always_inline]] inline Zval* add_bucket(Array* table, zend_ulong hash, String* name) {
  const uint32_t number = table->nNumUsed++;
  ++table->nNumOfElements;
  Bucket* bucket = table->arData + number;
  bucket->key = name;
  bucket->h = hash;
  if (name != nullptr && !ZSTR_IS_INTERNED(name)) {
    GC_ADDREF(name);
    HT_FLAGS(table) &= ~HASH_FLAG_STATIC_KEYS;
  }
  ZVAL_NULL(&bucket->val);
  Z_NEXT(bucket->val) = std::exchange(HT_HASH(table, hash | table->nTableMask), HT_IDX_TO_HASH(number));
  return &bucket->val;
}

// For a list without holes that has room. The caller gives the element its value.
inline Zval* add_to_list(Array* list) {
  list->nNextFreeElement = list->nNumOfElements = ++list->nNumUsed;
  return list->arPacked + list->nNumUsed - 1;
}

}  // namespace tj::vm
