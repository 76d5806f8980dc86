// Making strings from bytes. For the sources in vm/helpers.
#pragma once

#include <array>
#include <cstring>

#include "vm/helpers/heap.h"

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

inline String* new_string(const char* bytes, size_t length) {
  String* string = allocate_string(length);
  copy_bytes(ZSTR_VAL(string), bytes, length);
  ZSTR_VAL(string)[length] = '\0';
  return string;
}

// The shortest are interned, as the engine's are.
inline String* piece_of(const char* bytes, size_t length) {
  if (length > 1) return new_string(bytes, length);
  return length == 0 ? ZSTR_EMPTY_ALLOC() : ZSTR_CHAR(static_cast<unsigned char>(*bytes));
}

}  // namespace tj::vm
