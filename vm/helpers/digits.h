// Writing and reading decimal digits, eight at a time. For the sources in vm/helpers.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <string_view>

#include "vm/helpers/heap.h"
#include "vm/helpers/key_bytes.h"

namespace tj::vm {

inline constexpr uint64_t kPastOneWord = 100'000'000;

// The text fills a word from its first byte on, and NULs follow it.
struct DigitWord {
  uint64_t bytes;
  size_t length;
};

// For a number below kPastOneWord. Each step splits every lane in two, dividing by a multiplication.
constexpr DigitWord split_into_digits(uint64_t number) {
  const uint64_t fours = number / 10'000 | (number % 10'000) << 32;
  const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  const uint64_t digits = tens | (twos - tens * 10) << 8;
  const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  return {(digits + 0x3030303030303030) >> 8 * zeros, static_cast<size_t>(8 - zeros)};
}

inline constexpr auto kSmallNumbers = [] {
  std::array<uint32_t, 1000> words{};
  for (size_t number = 0; number < words.size(); ++number) words[number] = split_into_digits(number).bytes;
  return words;
}();

inline DigitWord digit_word(uint64_t number) {
  if (number >= kSmallNumbers.size()) return split_into_digits(number);
  return {kSmallNumbers[number], size_t{1} + (number > 9 ? 1 : 0) + (number > 99 ? 1 : 0)};
}

// The values of the string's first eight bytes as digits, after zeros in the place of those that it lacks.
inline uint64_t first_digits(const String* string) {
  const uint64_t values = word_at(string, 0) ^ 0x3030303030303030;
  return ZSTR_LEN(string) < sizeof values ? keep_bytes(values, ZSTR_LEN(string)) : values;
}

inline bool are_digits(uint64_t values) { return ((values | (values + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) == 0; }

// Gives -1 unless the string is one to eight digits.
inline int64_t short_number_in(const String* string) {
  const uint64_t digits = first_digits(string);
  if (ZSTR_LEN(string) - 1 >= sizeof digits || !are_digits(digits)) return -1;
  const uint64_t twos = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const uint64_t fours = (twos * 100 + (twos >> 16)) & 0x0000ffff0000ffff;
  return static_cast<int64_t>((fours & UINT32_MAX) * 10'000 + (fours >> 32));
}

// As ZEND_HANDLE_NUMERIC, but with no call for a key that only starts with a digit, as "3,4" does.
inline bool is_index(const String* key, zend_ulong& index) {
  return (ZSTR_VAL(key)[0] == '-' || are_digits(first_digits(key))) && ZEND_HANDLE_NUMERIC(key, index);
}

// A string on the C stack, for a helper that only reads it.
class NumberText {
 public:
  explicit NumberText(int64_t number) {
    char* bytes = storage_.data() + _ZSTR_HEADER_SIZE;
    size_t length = 0;
    if (static_cast<uint64_t>(number) < kPastOneWord) [[likely]] {
      const DigitWord word = digit_word(number);
      set_word_in(bytes, 0, word.bytes);
      set_word_in(bytes, sizeof word.bytes, 0);
      length = word.length;
    } else {
      std::fill_n(bytes, kMostBytes, '\0');
      length = std::to_chars(bytes, bytes + kMostBytes, number).ptr - bytes;
    }
    auto* text = reinterpret_cast<String*>(storage_.data());
    GC_TYPE_INFO(text) = GC_STRING | IS_STR_VALID_UTF8;
    // The bound spares its readers their code for long strings.
    ZSTR_LEN(text) = std::min(length, kMostBytes - 1);
  }

  const String* string() const { return reinterpret_cast<const String*>(storage_.data()); }

 private:
  static constexpr size_t kMostBytes = 24;
  // With less room, a compiler that misses the bound warns of its readers' code for long strings.
  static constexpr size_t kRoom = 128;

  alignas(String) std::array<char, _ZSTR_HEADER_SIZE + kRoom> storage_;
};

}  // namespace tj::vm
