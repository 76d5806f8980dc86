// str_replace(), for one subject and for strings or arrays of strings to search for and to put in.
#include <utility>

#include "vm/helpers/marks.h"
#include "vm/helpers/memory.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/string_bytes.h"

namespace tj::vm {
namespace {

// In a longer subject, the C library's wider search repays its call.
constexpr size_t kShortSubject = 128;

class FarMarkFinder {
 public:
  FarMarkFinder(const String* string, const String* mark) : string_(string), mark_(mark) {}

  size_t next() {
    const char* start = ZSTR_VAL(string_);
    const char* found = zend_memnstr(start + first_free_, ZSTR_VAL(mark_), ZSTR_LEN(mark_), start + ZSTR_LEN(string_));
    if (found == nullptr) return ZSTR_LEN(string_);
    first_free_ = found - start + ZSTR_LEN(mark_);
    return found - start;
  }

 private:
  const String* string_;
  const String* mark_;
  size_t first_free_ = 0;
};

// Gives the subject itself, with no further count, if nothing is found, and null if the result would be too large.
template <typename Finder>
[[gnu::always_inline]] inline String* replace_all(String* subject, const String* search, const String* replacement) {
  Finder marks(subject, search);
  const size_t first = marks.next();
  if (first == ZSTR_LEN(subject)) return subject;
  size_t count = 1;
  for (Finder ahead = marks; ahead.next() != ZSTR_LEN(subject);) ++count;
  const size_t length = ZSTR_LEN(subject) + count * ZSTR_LEN(replacement) - count * ZSTR_LEN(search);
  if ((count | ZSTR_LEN(replacement)) > INT32_MAX || !may_allocate(length)) return nullptr;
  // Only here does the engine give an interned string.
  if (ZSTR_LEN(search) > 1 && ZSTR_LEN(search) == ZSTR_LEN(subject)) return piece_of(ZSTR_VAL(replacement), length);
  String* result = allocate_string(length);
  char* end = ZSTR_VAL(result);
  size_t copied = 0;
  for (size_t offset = first;; offset = marks.next()) {
    copy_bytes(end, ZSTR_VAL(subject) + copied, offset - copied);
    copy_bytes(end + offset - copied, replacement);
    end += offset - copied + ZSTR_LEN(replacement);
    copied = offset + ZSTR_LEN(search);
    if (--count == 0) break;
  }
  copy_bytes(end, ZSTR_VAL(subject) + copied, ZSTR_LEN(subject) + 1 - copied);
  return result;
}

// The string that stands for this search; null if only the engine can tell.
const String* text_at(const zval& texts, uint32_t number) {
  const zval* text = &texts;
  if (Z_TYPE(texts) == IS_ARRAY) {
    if (number >= Z_ARR(texts)->nNumUsed) return ZSTR_EMPTY_ALLOC();
    text = ZEND_HASH_ELEMENT(Z_ARR(texts), number);
  }
  return Z_TYPE_P(text) == IS_STRING ? Z_STR_P(text) : nullptr;
}

}  // namespace

uint64_t replace_text(const Zval* arguments, uint64_t count, Zval* result) {
  if (count != 3 || Z_TYPE(arguments[2]) != IS_STRING) return 0;
  const bool has_many = Z_TYPE(arguments[0]) == IS_ARRAY;
  const bool has_texts = Z_TYPE(arguments[1]) == IS_ARRAY ? has_many : Z_TYPE(arguments[1]) == IS_STRING;
  if (!has_texts || (!has_many && Z_TYPE(arguments[0]) != IS_STRING)) return 0;
  const uint32_t searches = has_many ? Z_ARR(arguments[0])->nNumUsed : 1;
  String* subject = zend_string_copy(Z_STR(arguments[2]));
  for (uint32_t number = 0; number < searches && ZSTR_LEN(subject) != 0; ++number) {
    const String* search = text_at(arguments[0], number);
    const String* replacement = text_at(arguments[1], number);
    String* replaced = search == nullptr || replacement == nullptr ? nullptr
                       : ZSTR_LEN(search) == 0                     ? subject
                       : ZSTR_LEN(subject) <= kShortSubject ? replace_all<MarkFinder>(subject, search, replacement)
                                                            : replace_all<FarMarkFinder>(subject, search, replacement);
    if (replaced != subject) release_string(std::exchange(subject, replaced));
    if (subject == nullptr) return 0;
  }
  if (ZSTR_LEN(subject) == 0 && (has_many || Z_STRLEN(arguments[2]) == 0))
    release_string(std::exchange(subject, ZSTR_EMPTY_ALLOC()));
  ZVAL_STR(result, subject);
  return 1;
}

}  // namespace tj::vm
