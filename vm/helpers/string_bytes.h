// Making strings from bytes. For the sources in vm/helpers.
#pragma once

#include <array>
#include <cstring>

#include "vm/helpers/heap.h"
#include "vm/helpers/key_bytes.h"

namespace tj::vm {

template <typename Word>
void copy_both_ends(char* to, const char* from, size_t count) {
  std::memcpy(to, from, sizeof(Word));
  std::memcpy(to + count - sizeof(Word), from + count - sizeof(Word), sizeof(Word));
}

// Most pieces are so short that a call would cost more than the copy.
[[gnu::always_inline]] inline void copy_bytes(char* to, const char* from, size_t count) {
  using Pair = std::array<uint64_t, 2>;
  if (count > 2 * sizeof(Pair)) {
    std::memcpy(to, from, count);
  } else if (count >= sizeof(Pair)) {
    copy_both_ends<Pair>(to, from, count);
  } else if (count >= sizeof(uint64_t)) {
    copy_both_ends<uint64_t>(to, from, count);
  } else if (count >= sizeof(uint32_t)) {
    copy_both_ends<uint32_t>(to, from, count);
  } else if (count != 0) {
    to[0] = from[0];
    to[count / 2] = from[count / 2];
    to[count - 1] = from[count - 1];
  }
}

[[gnu::always_inline]] inline void copy_bytes(char* to, const String* from) {
  copy_bytes(to, ZSTR_VAL(from), ZSTR_LEN(from));
}

// That a string is valid UTF-8 saves the regular expression engine from checking it.
inline uint32_t inherited_flags([[maybe_unused]] const String* string) {
#if PHP_VERSION_ID >= 80300
  return ZSTR_GET_COPYABLE_CONCAT_PROPERTIES(string);
#else
  return 0;
#endif
}

inline String* new_string(const char* bytes, size_t length) {
  String* string = allocate_string(length);
  copy_bytes(ZSTR_VAL(string), bytes, length);
  ZSTR_VAL(string)[length] = '\0';
  return string;
}

// A short string is often hashed or compared at once, by whole words. The processor can hand a load the result of one
// recent store, but waits for the cache if it spans two. So these store just the words that will be loaded.
inline constexpr size_t kShortStringBytes = 64;

// For bytes inside a string, whose header makes the word before their end readable.
inline String* slice_of(const char* bytes, size_t length) {
  if (length >= 2 * sizeof(uint64_t)) return new_string(bytes, length);
  String* string = allocate_string(length);
  const char* last_word = bytes + length - sizeof(uint64_t);
  set_word_in(ZSTR_VAL(string), 0, word_in(std::min(bytes, last_word), 0));
  set_word_in(ZSTR_VAL(string), length & 8, word_in(last_word, 0) >> 8 >> (56 - 8 * (length & 7)));
  return string;
}

// The string's first bytes, as far as they are in the word where they end.
inline uint64_t last_word_of(const String* string, size_t length) {
  return word_at(string, length & ~size_t{7}) & ((uint64_t{1} << length % 8 * 8) - 1);
}

// Writes a part after the string's first bytes, and a NUL after that.
[[gnu::always_inline]] inline void write_by_words(String* string, size_t offset, const String* part) {
  char* to = ZSTR_VAL(string) + (offset & ~size_t{7});
  uint64_t pending = last_word_of(string, offset);
  const uint64_t bits = offset % 8 * 8;
  const size_t length = ZSTR_LEN(part);
  for (size_t done = 0; done + 8 <= length; done += 8, to += 8) {
    const uint64_t word = word_at(part, done);
    set_word_in(to, 0, pending | word << bits);
    pending = word >> 1 >> (63 - bits);
  }
  const uint64_t last = last_word_of(part, length);
  const uint64_t low = pending | last << bits;
  const uint64_t high = last >> 1 >> (63 - bits);
  const uint64_t carry = (bits + length % 8 * 8) / 64;
  set_word_in(to, 0, low);
  set_word_in(to, carry * 8, high | (low & (carry - 1)));
}

// The shortest are interned, as the engine's are.
inline String* piece_of(const char* bytes, size_t length) {
  if (length > 1) return slice_of(bytes, length);
  return length == 0 ? ZSTR_EMPTY_ALLOC() : ZSTR_CHAR(static_cast<unsigned char>(*bytes));
}

}  // namespace tj::vm
