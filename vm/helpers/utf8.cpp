#include "vm/helpers/utf8.h"

#include <algorithm>
#include <string_view>

#include "vm/helpers/heap.h"
#include "vm/helpers/memory.h"

extern "C" {
#include <ext/standard/html.h>
}

namespace tj::vm {
namespace {

// The bytes of the character that starts here, which is no ASCII; 0 if it is not valid. A string's NUL ends any.
size_t sequence_length(const char* start) {
  const auto byte = [start](size_t index) { return static_cast<unsigned char>(start[index]); };
  const unsigned lead = byte(0);
  if (lead < 0xc2 || lead > 0xf4) return 0;
  // These bounds keep out longer spellings, surrogates, and what lies past the last code point.
  const unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned greatest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < least || byte(1) > greatest) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (size_t index = 2; index < length; ++index) {
    if ((byte(index) & 0xc0) != 0x80) return 0;
  }
  return length;
}

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

// Moves past up to so many characters, and gives their number; -1 on meeting one that is not valid.
int64_t skip_characters(const char*& position, const char* end, int64_t most) {
  constexpr int64_t kWordBytes = sizeof(uint64_t);
  constexpr uint64_t kTopBits = 0x8080808080808080;
  int64_t count = 0;
  while (count < most && position != end) {
    if (std::min(most - count, end - position) >= kWordBytes && (word_in(position, 0) & kTopBits) == 0) {
      position += kWordBytes;
      count += kWordBytes;
      continue;
    }
    const size_t length = is_ascii(*position) ? 1 : sequence_length(position);
    if (length == 0) return -1;
    position += length;
    ++count;
  }
  return count;
}

const zval* argument_of(Frame* call, uint32_t number, uint8_t type) {
  return number <= ZEND_CALL_NUM_ARGS(call) && Z_TYPE_P(ZEND_CALL_ARG(call, number)) == type
             ? ZEND_CALL_ARG(call, number)
             : nullptr;
}

bool names_utf8(std::string_view name) { return name == "UTF-8" || name == "utf-8"; }

// The first argument, if it is a string and the call has just so many, of which the last names UTF-8.
const String* utf8_subject(Frame* call, uint32_t argument_count) {
  const zval* subject = argument_of(call, 1, IS_STRING);
  const zval* encoding = argument_of(call, argument_count, IS_STRING);
  const bool is_covered = subject != nullptr && encoding != nullptr && ZEND_CALL_NUM_ARGS(call) == argument_count &&
                          names_utf8({Z_STRVAL_P(encoding), Z_STRLEN_P(encoding)});
  return is_covered && may_allocate(Z_STRLEN_P(subject)) ? Z_STR_P(subject) : nullptr;
}

char* give_string(Zval* result, size_t length) {
  ZVAL_NEW_STR(result, allocate_string(length));
  Z_STRVAL_P(result)[length] = '\0';
  return Z_STRVAL_P(result);
}

bool change_case(Frame* call, Zval* result, char first_letter) {
  constexpr char kCaseBit = 'a' ^ 'A';
  const String* subject = utf8_subject(call, 2);
  const std::string_view text = subject != nullptr ? std::string_view(ZSTR_VAL(subject), ZSTR_LEN(subject)) : "";
  if (text.empty() || !std::ranges::all_of(text, is_ascii)) return false;
  std::ranges::transform(text, give_string(result, text.size()), [first_letter](char byte) {
    return byte >= first_letter && byte <= first_letter + ('z' - 'a') ? static_cast<char>(byte ^ kCaseBit) : byte;
  });
  return true;
}

// Empty for a byte that stays.
inline std::string_view entity_of(char byte, zend_long flags) {
  switch (byte) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return (flags & ENT_HTML_QUOTE_DOUBLE) != 0 ? "&quot;" : "";
    case '\'':
      if ((flags & ENT_HTML_QUOTE_SINGLE) == 0) return "";
      return (flags & ENT_HTML_DOC_TYPE_MASK) == ENT_HTML_DOC_HTML401 ? "&#039;" : "&apos;";
    default: return "";
  }
}

bool escapes_utf8(Frame* call) {
  if (const zval* charset = argument_of(call, 3, IS_STRING))
    return names_utf8({Z_STRVAL_P(charset), Z_STRLEN_P(charset)});
  if (ZEND_CALL_NUM_ARGS(call) >= 3 && argument_of(call, 3, IS_NULL) == nullptr) return false;
  const bool has_own_encoding = PG(internal_encoding) != nullptr && PG(internal_encoding)[0] != '\0';
  return !has_own_encoding && SG(default_charset) != nullptr && names_utf8(SG(default_charset));
}

}  // namespace

bool escape_html(Frame* call, Zval* result) {
  const uint32_t count = ZEND_CALL_NUM_ARGS(call);
  const zval* subject = argument_of(call, 1, IS_STRING);
  const zval* given_flags = argument_of(call, 2, IS_LONG);
  const bool keeps_entities = argument_of(call, 4, IS_FALSE) != nullptr;
  if (subject == nullptr || Z_STRLEN_P(subject) == 0 || (count >= 2 && given_flags == nullptr) || !escapes_utf8(call) ||
      count > 4 || (count == 4 && !keeps_entities && argument_of(call, 4, IS_TRUE) == nullptr))
    return false;
  const zend_long flags = given_flags != nullptr ? Z_LVAL_P(given_flags) : ENT_QUOTES;
  if ((flags & ENT_HTML_SUBSTITUTE_DISALLOWED_CHARS) != 0) return false;

  const std::string_view text(Z_STRVAL_P(subject), Z_STRLEN_P(subject));
  size_t length = text.size();
  for (size_t index = 0; index < text.size(); ++index) {
    if (!is_ascii(text[index])) {
      const size_t bytes = sequence_length(&text[index]);
      if (bytes == 0) return false;
      index += bytes - 1;
    } else if (const std::string_view entity = entity_of(text[index], flags); !entity.empty()) {
      if (keeps_entities && text[index] == '&') return false;
      length += entity.size() - 1;
    }
  }
  if (!may_allocate(2 * length)) return false;
  char* end = give_string(result, length);
  if (length == text.size()) {
    std::ranges::copy(text, end);
    return true;
  }
  for (const char byte : text) {
    const std::string_view entity = entity_of(byte, flags);
    *end = byte;
    end = entity.empty() ? end + 1 : std::ranges::copy(entity, end).out;
  }
  return true;
}

bool count_characters(Frame* call, Zval* result) {
  const String* subject = utf8_subject(call, 2);
  if (subject == nullptr) return false;
  const char* position = ZSTR_VAL(subject);
  const int64_t count = skip_characters(position, position + ZSTR_LEN(subject), INT64_MAX);
  if (count >= 0) ZVAL_LONG(result, count);
  return count >= 0;
}

bool slice_characters(Frame* call, Zval* result) {
  const String* subject = utf8_subject(call, 4);
  const zval* from = argument_of(call, 2, IS_LONG);
  const zval* length = argument_of(call, 3, IS_LONG);
  if (subject == nullptr || from == nullptr || (length == nullptr && argument_of(call, 3, IS_NULL) == nullptr))
    return false;
  const char* end = ZSTR_VAL(subject) + ZSTR_LEN(subject);
  const char* first = ZSTR_VAL(subject);
  if (Z_LVAL_P(from) < 0 || skip_characters(first, end, Z_LVAL_P(from)) < 0) return false;
  const char* last = first;
  // Versions differ in whether an empty result is interned.
  if (skip_characters(last, end, length != nullptr ? Z_LVAL_P(length) : INT64_MAX) <= 0) return false;
  std::copy(first, last, give_string(result, last - first));
  return true;
}

bool lower_ascii(Frame* call, Zval* result) { return change_case(call, result, 'A'); }
bool raise_ascii(Frame* call, Zval* result) { return change_case(call, result, 'a'); }

}  // namespace tj::vm
