#include "vm/helpers/strings.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "vm/helpers/digits.h"
#include "vm/helpers/memory.h"
#include "vm/helpers/string_bytes.h"

namespace tj::vm {
namespace {

// Whether its block can hold a string of this length.
[[gnu::always_inline]] inline bool has_room(const String* string, size_t length) {
  const Heap* heap = plain_heap();
  if (const size_t bin = bin_of_block(heap, string); bin != kNoBin) return _ZSTR_STRUCT_SIZE(length) <= kBinBytes[bin];
  // Any other block is made of whole pages.
  return heap != nullptr && _ZSTR_STRUCT_SIZE(ZSTR_LEN(string)) > ZEND_MM_MAX_SMALL_SIZE &&
         (_ZSTR_STRUCT_SIZE(ZSTR_LEN(string)) - 1) / ZEND_MM_PAGE_SIZE ==
             (_ZSTR_STRUCT_SIZE(length) - 1) / ZEND_MM_PAGE_SIZE;
}

// Writes a part after the string's first bytes, and a NUL after that.
[[gnu::always_inline]] inline void write_part(String* string, size_t offset, const String* part) {
  if (ZSTR_LEN(part) < kShortStringBytes) return write_by_words(string, offset, part);
  std::memcpy(ZSTR_VAL(string) + offset, ZSTR_VAL(part), ZSTR_LEN(part));
  ZSTR_VAL(string)[offset + ZSTR_LEN(part)] = '\0';
}

// For a string that is not shared. It may move, and its last bytes are left to the caller.
String* lengthen(String* string, size_t length) {
  if (_ZSTR_STRUCT_SIZE(length) > ZEND_MM_MAX_SMALL_SIZE) return zend_string_extend(string, length, false);
  String* longer = allocate_string(length);
  write_part(longer, 0, string);
  deallocate(string);
  return longer;
}

std::string_view part_of(const String* string, int64_t offset, int64_t length) {
  const auto size = static_cast<int64_t>(ZSTR_LEN(string));
  const int64_t begin = offset < 0 ? std::max<int64_t>(size + offset, 0) : std::min(offset, size);
  const int64_t rest = size - begin;
  const int64_t count = length < 0 ? std::max<int64_t>(rest + length, 0) : std::min(length, rest);
  return {ZSTR_VAL(string) + begin, static_cast<size_t>(count)};
}

inline bool is_sole(const String* string) { return !ZSTR_IS_INTERNED(string) && GC_REFCOUNT(string) == 1; }

// The new bytes, and the NUL after them, are left to the caller.
[[gnu::always_inline]] inline bool grow_in_place(String* left, const String* right) {
  const size_t length = ZSTR_LEN(left) + ZSTR_LEN(right);
  if (!is_sole(left) || left == right || ZSTR_LEN(left) == 0 || !has_room(left, length)) return false;
  const uint32_t flags = inherited_flags(left) & inherited_flags(right);
  zend_string_forget_hash_val(left);
  GC_ADD_FLAGS(left, flags);
  ZSTR_LEN(left) = length;
  return true;
}

[[gnu::noinline]] String* append_elsewhere(String* left, const String* right) {
  if (!is_sole(left) || left == right || ZSTR_LEN(left) == 0) {
    String* result = concatenate(left, right);
    if (result != nullptr) zend_string_release(left);
    return result;
  }
  const size_t old_length = ZSTR_LEN(left);
  const size_t length = old_length + ZSTR_LEN(right);
  if (!may_allocate(length)) return nullptr;
  const uint32_t flags = inherited_flags(left) & inherited_flags(right);
  left = lengthen(left, length);
  GC_ADD_FLAGS(left, flags);
  write_part(left, old_length, right);
  return left;
}

}  // namespace

String* concatenate(String* left, const String* right) {
  if (ZSTR_LEN(left) == 0) return zend_string_copy(const_cast<String*>(right));
  if (ZSTR_LEN(right) == 0) return zend_string_copy(left);
  return concatenate_anew(left, right);
}

String* concatenate_anew(const String* left, const String* right) {
  const size_t length = ZSTR_LEN(left) + ZSTR_LEN(right);
  if (length == 0) return ZSTR_EMPTY_ALLOC();
  if (!may_allocate(length)) return nullptr;
  String* result = allocate_string(length);
  GC_ADD_FLAGS(result, inherited_flags(left) & inherited_flags(right));
  write_part(result, 0, left);
  write_part(result, ZSTR_LEN(left), right);
  return result;
}

String* extend(String* left, const String* right) {
  const size_t old_length = ZSTR_LEN(left);
  if (!grow_in_place(left, right)) return append_elsewhere(left, right);
  write_part(left, old_length, right);
  return left;
}

// A variable that collects text is seldom read soon, and whole words would chain each piece to the last.
String* append(String* left, const String* right) {
  const size_t old_length = ZSTR_LEN(left);
  if (!grow_in_place(left, right)) return append_elsewhere(left, right);
  ZSTR_VAL(left)[ZSTR_LEN(left)] = '\0';
  copy_bytes(ZSTR_VAL(left) + old_length, right);
  return left;
}

// Beside an empty string, the number's text is itself the result.
template <Joiner kJoin>
[[gnu::flatten]] String* join_number(String* left, int64_t number) {
  if (ZSTR_LEN(left) != 0) return kJoin(left, NumberText(number).string());
  String* text = long_to_string(number);
  String* joined = kJoin(left, text);
  release_string(text);
  return joined;
}

template String* join_number<concatenate>(String* left, int64_t number);
template String* join_number<append>(String* left, int64_t number);
template String* join_number<extend>(String* left, int64_t number);

String* replace_byte(String* string, uint64_t offset, uint64_t byte) {
  if (!is_sole(string)) {
    if (!may_allocate(ZSTR_LEN(string))) return nullptr;
    String* copy = zend_string_init(ZSTR_VAL(string), ZSTR_LEN(string), false);
    zend_string_release(std::exchange(string, copy));
  }
  zend_string_forget_hash_val(string);
  ZSTR_VAL(string)[offset] = static_cast<char>(byte);
  return string;
}

String* join_rope(String* const* parts, uint64_t count, const String* last) {
  size_t length = ZSTR_LEN(last);
  uint32_t flags = inherited_flags(last);
  for (size_t index = 0; index < count; ++index) {
    length += ZSTR_LEN(parts[index]);
    flags &= inherited_flags(parts[index]);
  }
  if (!may_allocate(length)) return nullptr;
  String* result = allocate_string(length);
  GC_ADD_FLAGS(result, flags);
  size_t offset = 0;
  for (size_t index = 0; index < count; ++index) {
    write_part(result, offset, parts[index]);
    offset += ZSTR_LEN(parts[index]);
    release_string(parts[index]);
  }
  write_part(result, offset, last);
  return result;
}

uint64_t buffer_output(const String* text) {
  php_output_handler* handler = OG(active);
  if (zend_write != php_output_write || (OG(flags) & PHP_OUTPUT_ACTIVATED) == 0 || !is_output_buffered() ||
      OG(running) != nullptr || handler->buffer.size - handler->buffer.used <= ZSTR_LEN(text))
    return 0;
  if (ZSTR_LEN(text) != 0) OG(flags) |= PHP_OUTPUT_WRITTEN;
  copy_bytes(handler->buffer.data + handler->buffer.used, text);
  handler->buffer.used += ZSTR_LEN(text);
  return 1;
}

bool is_output_buffered() {
  const php_output_handler* handler = OG(active);
  return handler != nullptr && handler->size == 0 && (handler->flags & PHP_OUTPUT_HANDLER_DISABLED) == 0;
}

String* long_to_string(int64_t number) {
  if (static_cast<uint64_t>(number) <= 9) return ZSTR_CHAR('0' + number);
  constexpr uint64_t kPastSevenDigits = kPastOneWord / 10;
  if (static_cast<uint64_t>(number) >= kPastSevenDigits) return zend_long_to_str(number);
  // All of these have one size, so the allocation need not wait for the digits.
  String* string = allocate_string(sizeof(uint64_t) - 1);
  const DigitWord word = digit_word(number);
  GC_ADD_FLAGS(string, IS_STR_VALID_UTF8);
  ZSTR_LEN(string) = word.length;
  set_word_in(ZSTR_VAL(string), 0, word.bytes);
  return string;
}

String* value_to_string(uint64_t tag, uint64_t payload) {
  zval value = to_zval(tag, payload);
  return zval_get_string(&value);
}

String* substring(String* string, int64_t offset, int64_t length) {
  const std::string_view part = part_of(string, offset, length);
  if (part.size() == ZSTR_LEN(string)) return zend_string_copy(string);
  return may_allocate(part.size()) ? piece_of(part.data(), part.size()) : nullptr;
}

uint64_t substring_is(const String* string, int64_t offset, int64_t length, const String* text) {
  const std::string_view part = part_of(string, offset, length);
  return part.size() == ZSTR_LEN(text) && part[0] == ZSTR_VAL(text)[0] &&
         (part.size() == 1 || memcmp(part.data(), ZSTR_VAL(text), part.size()) == 0);
}

String* trim(String* string, uint64_t ends, uint64_t set0, uint64_t set1, uint64_t set2, uint64_t set3) {
  const std::array set{set0, set1, set2, set3};
  const auto is_in_set = [&](unsigned char byte) { return (set[byte / 64] >> byte % 64 & 1) != 0; };
  std::string_view rest(ZSTR_VAL(string), ZSTR_LEN(string));
  while ((ends & kTrimStart) != 0 && !rest.empty() && is_in_set(rest.front())) rest.remove_prefix(1);
  while ((ends & kTrimEnd) != 0 && !rest.empty() && is_in_set(rest.back())) rest.remove_suffix(1);
  if (rest.size() == ZSTR_LEN(string)) return zend_string_copy(string);
  if (rest.empty()) return ZSTR_EMPTY_ALLOC();
  return may_allocate(rest.size()) ? slice_of(rest.data(), rest.size()) : nullptr;
}

uint64_t strings_are_identical(const String* left, const String* right) { return have_same_bytes(left, right); }

uint64_t strings_are_equal(const String* left, const String* right) {
  return zend_fast_equal_strings(const_cast<String*>(left), const_cast<String*>(right));
}

int64_t compare_strings(const String* left, const String* right) {
  return left == right ? 0 : zendi_smart_strcmp(const_cast<String*>(left), const_cast<String*>(right));
}

int64_t compare_values(uint64_t left_tag, uint64_t left, uint64_t right_tag, uint64_t right) {
  zval first = to_zval(left_tag, left);
  zval second = to_zval(right_tag, right);
  return zend_compare(&first, &second);
}

int64_t int_spelt_by(const String* string) {
  if (const int64_t number = short_number_in(string); number >= 0) return number;
  zend_ulong digits = 0;
  if (ZEND_HANDLE_NUMERIC(string, digits)) return static_cast<int64_t>(digits);
  zend_long number = 0;
  return is_numeric_string(ZSTR_VAL(string), ZSTR_LEN(string), &number, nullptr, false) == IS_LONG ? number : INT64_MIN;
}

double float_spelt_by(const String* string) {
  double real = 0;
  return is_numeric_string(ZSTR_VAL(string), ZSTR_LEN(string), nullptr, &real, false) == IS_DOUBLE ? real : NAN;
}

int64_t string_to_long(const String* string) {
  if (const int64_t number = short_number_in(string); number >= 0) return number;
  // A string that reads as a float may warn on its way to an int; INT64_MIN sends it to the interpreter.
  zend_long number = 0;
  double real = 0;
  const auto type = is_numeric_string(ZSTR_VAL(string), ZSTR_LEN(string), &number, &real, true);
  if (type == IS_DOUBLE) return std::abs(real) < 0x1p62 ? static_cast<int64_t>(real) : INT64_MIN;
  return type == IS_LONG ? number : 0;
}

double string_to_double(const String* string) { return zend_strtod(ZSTR_VAL(string), nullptr); }

int64_t find_substring(const String* haystack, const String* needle, uint64_t offset) {
  const char* start = ZSTR_VAL(haystack);
  const char* found = zend_memnstr(start + offset, ZSTR_VAL(needle), ZSTR_LEN(needle), start + ZSTR_LEN(haystack));
  return found != nullptr ? found - start : -1;
}

uint64_t starts_with(const String* string, const String* prefix) {
  return ZSTR_LEN(prefix) <= ZSTR_LEN(string) && memcmp(ZSTR_VAL(string), ZSTR_VAL(prefix), ZSTR_LEN(prefix)) == 0;
}

uint64_t ends_with(const String* string, const String* suffix) {
  if (ZSTR_LEN(suffix) > ZSTR_LEN(string)) return 0;
  return memcmp(ZSTR_VAL(string) + ZSTR_LEN(string) - ZSTR_LEN(suffix), ZSTR_VAL(suffix), ZSTR_LEN(suffix)) == 0;
}

}  // namespace tj::vm
