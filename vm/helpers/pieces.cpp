#include "vm/helpers/pieces.h"

#include "vm/helpers/arrays.h"
#include "vm/helpers/digits.h"
#include "vm/helpers/marks.h"
#include "vm/helpers/string_bytes.h"
#include "vm/helpers/tables.h"

namespace tj::vm {
namespace {

// For a string or an int.
template <typename Use>
[[gnu::always_inline]] inline void with_text(const zval* piece, Use use) {
  Z_TYPE_P(piece) == IS_STRING ? use(Z_STR_P(piece)) : use(NumberText(Z_LVAL_P(piece)).string());
}

[[gnu::always_inline]] inline String* piece_between(String* string, size_t start, size_t end) {
  return end - start == ZSTR_LEN(string) && end != 0 ? zend_string_copy(string)
                                                     : piece_of(ZSTR_VAL(string) + start, end - start);
}

}  // namespace

[[gnu::flatten]] String* join_elements(const String* glue, Array* pieces) {
  if (pieces->nNumOfElements == 0) return ZSTR_EMPTY_ALLOC();
  size_t length = ZSTR_LEN(glue) * (pieces->nNumOfElements - 1);
  uint32_t flags = inherited_flags(glue);
  zval* piece = nullptr;
  ZEND_HASH_FOREACH_VAL(pieces, piece) {
    if (Z_TYPE_P(piece) != IS_STRING && Z_TYPE_P(piece) != IS_LONG) return nullptr;
    if (pieces->nNumOfElements == 1) return zval_get_string(piece);
    with_text(piece, [&](const String* text) {
      length += ZSTR_LEN(text);
      flags &= inherited_flags(text);
    });
  }
  ZEND_HASH_FOREACH_END();
  if (!may_allocate(length)) return nullptr;
  String* result = allocate_string(length);
  GC_ADD_FLAGS(result, flags);
  char* end = ZSTR_VAL(result);
  const auto add = [&end](const String* text) {
    copy_bytes(end, text);
    end += ZSTR_LEN(text);
  };
  uint32_t left = pieces->nNumOfElements;
  ZEND_HASH_FOREACH_VAL(pieces, piece) {
    with_text(piece, add);
    if (--left == 0) break;
    add(glue);
  }
  ZEND_HASH_FOREACH_END();
  *end = '\0';
  return result;
}

Array* split(const String* separator, String* string) {
  Array* list = new_packed_array(HT_MIN_SIZE);
  MarkFinder marks(string, separator);
  for (size_t start = 0;;) {
    const size_t end = marks.next();
    if (list->nNumUsed == list->nTableSize) zend_hash_packed_grow(list);
    ZVAL_STR(add_to_list(list), piece_between(string, start, end));
    if (end == ZSTR_LEN(string)) return list;
    start = end + ZSTR_LEN(separator);
  }
}

uint64_t pick_pieces(const String* separator, String* string, uint64_t wanted, uint64_t is_last_the_rest,
                     String** pieces) {
  std::array<size_t, kMostPickedPieces> ends;
  const size_t last = std::bit_width(wanted) - 1;
  MarkFinder marks(string, separator);
  for (size_t number = 0; number < last; ++number) {
    if ((ends[number] = marks.next()) == ZSTR_LEN(string)) return 0;
  }
  ends[last] = is_last_the_rest != 0 ? ZSTR_LEN(string) : marks.next();
  for (uint64_t rest = wanted; rest != 0; rest &= rest - 1) {
    const int number = std::countr_zero(rest);
    pieces[number] = piece_between(string, number == 0 ? 0 : ends[number - 1] + ZSTR_LEN(separator), ends[number]);
  }
  return 1;
}

}  // namespace tj::vm
