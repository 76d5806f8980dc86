#include "vm/helpers/arrays.h"

#include <algorithm>
#include <span>

#include "vm/helpers/digits.h"
#include "vm/helpers/tables.h"

namespace tj::vm {
namespace {

const zval kMissing{};

bool may_grow(const Array* array) {
  // A packed array may also turn into a hash at any insertion.
  const bool has_room = array->nNumUsed < array->nTableSize && !HT_IS_PACKED(array);
  return has_room || may_allocate_elements(size_t{array->nTableSize} * 2);
}

inline const Zval* value_or_missing(const Bucket* bucket) { return bucket != nullptr ? &bucket->val : &kMissing; }

// Most keys have been hashed before, and start with a letter.
inline bool is_hashed_name(const String* symbol) { return ZSTR_H(symbol) != 0 && ZSTR_VAL(symbol)[0] > '9'; }

[[gnu::noinline]] const Zval* find_any_symbol(const Array* array, const String* symbol) {
  zend_ulong index = 0;
  if (is_index(symbol, index)) return find_index(array, static_cast<int64_t>(index));
  return value_or_missing(find_bucket(array, symbol, ensure_hash(symbol)));
}

// A copy does not share a reference that only the original holds, unless that leads back to the original.
[[gnu::always_inline]] inline void count_copied(zval* value, const Array* original) {
  if (!Z_REFCOUNTED_P(value)) return;
  if (Z_ISREF_P(value) && Z_REFCOUNT_P(value) == 1) [[unlikely]] {
    const zval* content = Z_REFVAL_P(value);
    if (Z_TYPE_P(content) != IS_ARRAY || Z_ARR_P(content) != original) ZVAL_COPY_VALUE(value, content);
  }
  Z_TRY_ADDREF_P(value);
}

// The tables of variables and of properties may point at their values.
bool has_pointers(const Array* table) {
  return std::any_of(table->arData, table->arData + table->nNumUsed,
                     [](const Bucket& bucket) { return Z_TYPE(bucket.val) == IS_INDIRECT; });
}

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
  if (!is_hashed_name(symbol)) return find_any_symbol(array, symbol);
  return value_or_missing(find_bucket(array, symbol, ZSTR_H(symbol)));
}

const Zval* find_in_any_case(const Array* table, const String* name) {
  constexpr size_t kLongestName = 255;
  if (ZSTR_LEN(name) > kLongestName) return nullptr;
  alignas(String) char storage[_ZSTR_STRUCT_SIZE(kLongestName)];
  auto* lowercase = reinterpret_cast<String*>(storage);
  ZSTR_H(lowercase) = 0;
  ZSTR_LEN(lowercase) = ZSTR_LEN(name);
  for (size_t offset = 0; offset <= ZSTR_LEN(name); offset += sizeof(uint64_t))
    set_word_in(storage, _ZSTR_HEADER_SIZE + offset, lowercase_word(word_at(name, offset)));
  return value_or_missing(find_bucket(table, lowercase, ensure_hash(lowercase)));
}

int64_t contains_equal_string(const Array* array, const String* needle) {
  // A string that starts with a letter is no number, so it equals only its own bytes.
  const bool is_text = ZSTR_VAL(needle)[0] > '9';
  const zval* element = nullptr;
  ZEND_HASH_FOREACH_VAL(const_cast<Array*>(array), element) {
    if (Z_TYPE_P(element) != IS_STRING) return -1;
    if (is_text ? have_same_bytes(needle, Z_STR_P(element))
                : zend_fast_equal_strings(const_cast<String*>(needle), Z_STR_P(element)))
      return 1;
  }
  ZEND_HASH_FOREACH_END();
  return 0;
}

Zval* reserve_index(Array* array, int64_t index) {
  if (HT_IS_PACKED(array) && static_cast<zend_ulong>(index) < array->nNumUsed && !Z_ISUNDEF(array->arPacked[index]))
    return &array->arPacked[index];
  if (has_free_bucket(array) && index != ZEND_LONG_MAX) {
    if (const Zval* found = find_index(array, index); found != &kMissing) return const_cast<Zval*>(found);
    array->nNextFreeElement = std::max(array->nNextFreeElement, index + 1);
    return add_bucket(array, index, nullptr);
  }
  return may_grow(array) ? zend_hash_index_lookup(array, index) : nullptr;
}

Zval* reserve_name(Array* array, String* name) {
  if (Bucket* bucket = find_bucket(array, name, ensure_hash(name))) return &bucket->val;
  if (!HT_IS_INITIALIZED(array) && array->nTableSize == HT_MIN_SIZE) give_storage(array, HT_MIN_SIZE, false);
  if (has_free_bucket(array)) return add_bucket(array, ZSTR_H(name), name);
  return may_grow(array) ? zend_hash_add_new(array, name, &EG(uninitialized_zval)) : nullptr;
}

Zval* reserve_symbol(Array* array, String* symbol) {
  zend_ulong index = 0;
  if (is_index(symbol, index)) return reserve_index(array, static_cast<int64_t>(index));
  return reserve_name(array, symbol);
}

Zval* reserve_next(Array* array) {
  if (!HT_IS_INITIALIZED(array) && array->nTableSize == HT_MIN_SIZE &&
      (array->nNextFreeElement == 0 || array->nNextFreeElement == ZEND_LONG_MIN)) {
    give_storage(array, HT_MIN_SIZE, true);
    array->nNextFreeElement = array->nNumUsed = array->nNumOfElements = 1;
    ZVAL_NULL(array->arPacked);
    return array->arPacked;
  }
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

// Without holes every bucket stays where it is, so the chains need not be made again.
Array* copy_array(const Array* array) {
  if (array->nNumOfElements == 0) {
    Array* copy = new_small_array();
    copy->nNextFreeElement = array->nNextFreeElement;
    return copy;
  }
  const bool is_packed = HT_IS_PACKED(array);
  const bool is_immutable = (GC_FLAGS(array) & IS_ARRAY_IMMUTABLE) != 0;
  if (HT_HAS_ITERATORS(array) || !HT_IS_WITHOUT_HOLES(array) || array->nInternalPointer >= array->nNumUsed ||
      (!is_packed && !is_immutable && has_pointers(array)))
    return zend_array_dup(const_cast<Array*>(array));
  void* storage = allocate(is_packed ? HT_PACKED_SIZE(array) : HT_SIZE(array));
  std::memcpy(storage, HT_GET_DATA_ADDR(array), is_packed ? HT_PACKED_USED_SIZE(array) : HT_USED_SIZE(array));
  Array* copy = copy_header(array);
  HT_FLAGS(copy) &= HASH_FLAG_MASK & ~HASH_FLAG_HAS_EMPTY_IND;
  HT_SET_DATA_ADDR(copy, storage);
  if (is_immutable) return copy;
  if (is_packed) {
    for (zval& value : std::span(copy->arPacked, copy->nNumUsed)) count_copied(&value, array);
    return copy;
  }
  const bool owns_keys = !HT_HAS_STATIC_KEYS_ONLY(copy);
  for (Bucket& bucket : std::span(copy->arData, copy->nNumUsed)) {
    count_copied(&bucket.val, array);
    if (owns_keys && bucket.key != nullptr) zend_string_addref(bucket.key);
  }
  return copy;
}

Array* separate_array(Array* array) {
  if (!may_allocate_elements(array->nTableSize)) return nullptr;
  Array* copy = copy_array(array);
  GC_TRY_DELREF(array);
  return copy;
}

Array* new_array(uint64_t capacity) { return capacity <= HT_MIN_SIZE ? new_small_array() : _zend_new_array(capacity); }

Array* new_packed_array(uint64_t capacity) {
  if (capacity > HT_MIN_SIZE) {
    Array* array = _zend_new_array(capacity);
    zend_hash_real_init_packed(array);
    return array;
  }
  Array* array = new_small_array();
  give_storage(array, HT_MIN_SIZE, true);
  return array;
}

Array* new_hash_array(uint64_t capacity) {
  if (capacity > HT_MIN_SIZE) {
    Array* array = _zend_new_array(capacity);
    zend_hash_real_init_mixed(array);
    return array;
  }
  Array* array = new_small_array();
  give_storage(array, HT_MIN_SIZE, false);
  return array;
}

Array* list_of(const Zval* values, uint64_t count) {
  Array* list = new_packed_array(count);
  for (size_t index = 0; index < count; ++index) ZVAL_COPY(list->arPacked + index, values + index);
  list->nNextFreeElement = list->nNumUsed = list->nNumOfElements = count;
  return list;
}

Array* list_of_one(uint64_t tag, uint64_t payload) {
  const zval value = to_zval(tag, payload);
  return list_of(&value, 1);
}

Array* spread_array(Array* literal, Array* source) {
  const size_t count = size_t{literal->nNumOfElements} + source->nNumOfElements;
  if (!may_allocate_elements(2 * count) || literal->nNextFreeElement > INT32_MAX) return nullptr;
  String* name = nullptr;
  zval* value = nullptr;
  bool has_only_names = !HT_IS_PACKED(source) && HT_IS_INITIALIZED(source) && source->nNextFreeElement == ZEND_LONG_MIN;
  if (has_only_names && !HT_IS_INITIALIZED(literal) && source->nInternalPointer == 0 && source->nNumOfElements != 0) {
    // A copy keeps a reference to the source itself, which a spread would unwrap.
    ZEND_HASH_FOREACH_VAL(source, value) { has_only_names = has_only_names && !Z_ISREF_P(value); }
    ZEND_HASH_FOREACH_END();
    if (has_only_names) {
      zend_array_destroy(literal);
      return copy_array(source);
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

Zval* bind_global(String* name) {
  Zval* place = reserve_name(&EG(symbol_table), name);
  if (place == nullptr) return nullptr;
  ZVAL_DEINDIRECT(place);
  GC_DELREF(static_cast<zend_reference*>(share_reference(place)));
  return place;
}

void* share_reference(Zval* place) {
  if (Z_ISUNDEF_P(place)) ZVAL_NULL(place);
  if (Z_ISREF_P(place)) {
    Z_ADDREF_P(place);
    return Z_REF_P(place);
  }
  auto* reference = static_cast<zend_reference*>(allocate(sizeof(zend_reference)));
  GC_SET_REFCOUNT(reference, 2);
  GC_TYPE_INFO(reference) = GC_REFERENCE;
  ZVAL_COPY_VALUE(&reference->val, place);
  reference->sources.ptr = nullptr;
  ZVAL_REF(place, reference);
  return reference;
}

}  // namespace tj::vm
