// sprintf(), for formats with nothing but %s, %d, %% and the numbered forms of the first two.
#include <algorithm>
#include <array>
#include <charconv>

#include "vm/bytecode/bytecode.h"
#include "vm/helpers/memory.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/string_bytes.h"

namespace tj::vm {
namespace {

constexpr size_t kMostConversions = 8;

// Calls `text` with each run of plain bytes, and `value` with each conversion's value number and letter.
template <typename Text, typename Value>
bool read_format(std::string_view format, uint64_t value_count, Text text, Value value) {
  uint64_t next = 0;
  for (size_t conversions = 0; conversions <= kMostConversions; ++conversions) {
    const size_t mark = std::ranges::find(format, '%') - format.begin();
    text(format.substr(0, mark));
    if (mark == format.size()) return true;
    format.remove_prefix(mark + 1);
    const bool is_numbered = format.size() > 2 && format[0] >= '1' && format[0] <= '9' && format[1] == '$';
    const size_t length = is_numbered ? 3 : 1;
    if (format.starts_with('%')) {
      text(format.substr(0, 1));
    } else {
      const uint64_t number = is_numbered ? format[0] - '1' : next++;
      const char letter = format.empty() ? '\0' : format[length - 1];
      if (number >= value_count || (letter != 's' && letter != 'd') || !value(number, letter)) return false;
    }
    format.remove_prefix(length);
  }
  return false;
}

}  // namespace

bool is_plain_format(const String* format, uint64_t value_count) {
  return read_format(
      view(format), value_count, [](std::string_view /*run*/) {},
      [](uint64_t /*number*/, char /*letter*/) { return true; });
}

uint64_t format_text(const Zval* arguments, uint64_t count, Zval* result) {
  if (count == 0 || Z_TYPE(arguments[0]) != IS_STRING) return 0;
  struct Piece {
    const char* bytes;
    size_t length;
  };
  std::array<Piece, 2 * (kMostConversions + 1)> pieces;
  std::array<char, MAX_LENGTH_OF_LONG*(kMostConversions + 1)> digits;
  Piece* end = pieces.data();
  char* free_digits = digits.data();
  size_t length = 0;
  const auto add_text = [&](std::string_view text) {
    *end++ = {text.data(), text.size()};
    length += text.size();
  };
  const auto add_value = [&](uint64_t number, char letter) {
    const Zval& value = arguments[1 + number];
    if (Z_TYPE(value) == IS_LONG) {
      const char* first = free_digits;
      free_digits = std::to_chars(free_digits, free_digits + MAX_LENGTH_OF_LONG, Z_LVAL(value)).ptr;
      add_text({first, free_digits});
      return true;
    }
    if (Z_TYPE(value) != IS_STRING || letter != 's') return false;
    add_text({Z_STRVAL(value), Z_STRLEN(value)});
    return true;
  };
  // The engine refuses a piece of 2 GiB.
  if (!read_format({Z_STRVAL(arguments[0]), Z_STRLEN(arguments[0])}, count - 1, add_text, add_value) ||
      length > INT32_MAX / 2 || !may_allocate(length))
    return 0;
  ZVAL_NEW_STR(result, allocate_string(length));
  char* to = Z_STRVAL_P(result);
  for (const Piece* piece = pieces.data(); piece != end; to += piece++->length)
    copy_bytes(to, piece->bytes, piece->length);
  *to = '\0';
  return 1;
}

}  // namespace tj::vm
