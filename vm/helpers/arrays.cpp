#include "vm/helpers/arrays.h"

#include "vm/helpers/key_bytes.h"
#include "vm/helpers/memory.h"

namespace tj::vm {
namespace {

const zval kMissing{};

bool may_grow(const Array* array) {
  // A packed array may also turn into a hash at any insertion.
  const bool has_room = array->nNumUsed < array->nTableSize && !HT_IS_PACKED(array);
  return has_room || may_allocate(size_t{array->nTableSize} * 2 * (sizeof(Bucket) + 2 * sizeof(uint32_t)));
}

inline Bucket* find_bucket(const Array* array, const String* name, zend_ulong hash) {
  uint32_t index = HT_HASH(array, hash | array->nTableMask);
  while (index != HT_INVALID_IDX) {
    Bucket* bucket = HT_HASH_TO_BUCKET(array, index);
    if (bucket->key == name) return bucket;
    if (bucket->h == hash && bucket->key != nullptr && have_same_bytes(bucket->key, name)) return bucket;
    index = Z_NEXT(bucket->val);
  }
  return nullptr;
}

inline const Zval* value_or_missing(const Bucket* bucket) { return bucket != nullptr ? &bucket->val : &kMissing; }

}  // namespace

const Zval* find_index(const Array* array, int64_t index) {
  const auto number = static_cast<zend_ulong>(index);
  if (HT_IS_PACKED(array)) return number < array->nNumUsed ? &array->arPacked[number] : &kMissing;
  for (uint32_t at = HT_HASH(array, number | array->nTableMask); at != HT_INVALID_IDX;) {
    const Bucket* bucket = HT_HASH_TO_BUCKET(array, at);
    if (bucket->h == number && bucket->key == nullptr) return &bucket->val;
    at = Z_NEXT(bucket->val);
  }
  return &kMissing;
}

const Zval* find_name(const Array* array, const String* name) {
  return value_or_missing(find_bucket(array, name, ZSTR_H(name)));
}

const Zval* find_string(const Array* array, const String* string) {
  return value_or_missing(find_bucket(array, string, ensure_hash(string)));
}

const Zval* find_symbol(const Array* array, const String* symbol) {
  zend_ulong index = 0;
  if (ZEND_HANDLE_NUMERIC(symbol, index)) return find_index(array, static_cast<int64_t>(index));
  return find_string(array, symbol);
}

Zval* reserve_index(Array* array, int64_t index) {
  if (HT_IS_PACKED(array) && static_cast<zend_ulong>(index) < array->nNumUsed && !Z_ISUNDEF(array->arPacked[index]))
    return &array->arPacked[index];
  return may_grow(array) ? zend_hash_index_lookup(array, index) : nullptr;
}

Zval* reserve_name(Array* array, String* name) {
  ensure_hash(name);
  return may_grow(array) ? zend_hash_lookup(array, name) : nullptr;
}

Zval* reserve_symbol(Array* array, String* symbol) {
  zend_ulong index = 0;
  if (ZEND_HANDLE_NUMERIC(symbol, index)) return reserve_index(array, static_cast<int64_t>(index));
  return reserve_name(array, symbol);
}

Zval* reserve_next(Array* array) {
  return may_grow(array) ? zend_hash_next_index_insert(array, &EG(uninitialized_zval)) : nullptr;
}

Zval* first_index(Array* array, int64_t index) { return zend_hash_index_lookup(array, index); }

Zval* first_symbol(Array* array, String* symbol) {
  return zend_symtable_update(array, symbol, &EG(uninitialized_zval));
}

void remove_element(Array* array, Zval* element) {
  ZVAL_NULL(element);
  if (HT_IS_PACKED(array)) return zend_hash_packed_del_val(array, element);
  zend_hash_del_bucket(array, reinterpret_cast<Bucket*>(element));
}

Array* separate_array(Array* array) {
  if (!may_allocate(size_t{array->nTableSize} * (sizeof(Bucket) + 2 * sizeof(uint32_t)))) return nullptr;
  Array* copy = zend_array_dup(array);
  GC_TRY_DELREF(array);
  return copy;
}

Array* new_array(uint64_t capacity) { return _zend_new_array(capacity); }

Array* new_packed_array(uint64_t capacity) {
  Array* array = _zend_new_array(capacity);
  zend_hash_real_init_packed(array);
  return array;
}

Array* new_hash_array(uint64_t capacity) {
  Array* array = _zend_new_array(capacity);
  zend_hash_real_init_mixed(array);
  return array;
}

Array* spread_array(Array* literal, Array* source) {
  const size_t count = size_t{literal->nNumOfElements} + source->nNumOfElements;
  if (!may_allocate(2 * count * (sizeof(Bucket) + 2 * sizeof(uint32_t))) || literal->nNextFreeElement > INT32_MAX)
    return nullptr;
  String* name = nullptr;
  zval* value = nullptr;
  bool has_only_names = !HT_IS_PACKED(source) && HT_IS_INITIALIZED(source) && source->nNextFreeElement == ZEND_LONG_MIN;
  if (has_only_names && !HT_IS_INITIALIZED(literal) && source->nInternalPointer == 0 && source->nNumOfElements != 0) {
    // A copy keeps a reference to the source itself, which a spread would unwrap.
    ZEND_HASH_FOREACH_VAL(source, value) { has_only_names = has_only_names && !Z_ISREF_P(value); }
    ZEND_HASH_FOREACH_END();
    if (has_only_names) {
      zend_array_destroy(literal);
      return zend_array_dup(source);
    }
  }
  ZEND_HASH_FOREACH_STR_KEY(source, name) {
    if (name != nullptr && Z_REFCOUNTED_P(find_string(literal, name))) return nullptr;
  }
  ZEND_HASH_FOREACH_END();
  ZEND_HASH_FOREACH_STR_KEY_VAL(source, name, value) {
    if (Z_ISREF_P(value) && Z_REFCOUNT_P(value) == 1) value = Z_REFVAL_P(value);
    Z_TRY_ADDREF_P(value);
    name != nullptr ? zend_hash_update(literal, name, value) : zend_hash_next_index_insert(literal, value);
  }
  ZEND_HASH_FOREACH_END();
  return literal;
}

uint64_t skip_holes(const Array* array, uint64_t position) {
  while (position < array->nNumUsed && Z_ISUNDEF_P(ZEND_HASH_ELEMENT(array, position))) ++position;
  return position;
}

void* share_reference(Zval* place) {
  if (Z_ISUNDEF_P(place)) ZVAL_NULL(place);
  if (Z_ISREF_P(place)) {
    Z_ADDREF_P(place);
  } else {
    ZVAL_MAKE_REF_EX(place, 2);
  }
  return Z_REF_P(place);
}

}  // namespace tj::vm
