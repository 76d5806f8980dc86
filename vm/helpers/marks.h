// Finding a short text in a string, again and again. For the sources in vm/helpers.
#pragma once

#include <bit>

#include "vm/helpers/key_bytes.h"

namespace tj::vm {

// Marks are mostly a few bytes apart, so each word is searched once for all of its candidates.
class MarkFinder {
 public:
  // The mark is not empty.
  MarkFinder(const String* string, const String* mark)
      : string_(string),
        mark_(mark),
        pattern_(kEach * static_cast<unsigned char>(ZSTR_VAL(mark)[0])),
        candidates_(candidates_at(0)) {}

  // Gives the offset of the next that does not overlap the last, or the string's length if there is none.
  [[gnu::always_inline]] size_t next() {
    const size_t length = ZSTR_LEN(string_);
    for (;;) {
      while (candidates_ == 0) {
        if (word_ + sizeof(uint64_t) >= length) return length;
        candidates_ = candidates_at(word_ += sizeof(uint64_t));
      }
      const size_t offset = word_ + std::countr_zero(candidates_) / 8;
      candidates_ &= candidates_ - 1;
      if (offset + ZSTR_LEN(mark_) > length) return length;
      if (ZSTR_LEN(mark_) == 1) return offset;
      if (offset < first_free_ || !is_mark_at(offset)) continue;
      first_free_ = offset + ZSTR_LEN(mark_);
      return offset;
    }
  }

 private:
  static constexpr uint64_t kEach = 0x0101010101010101;

  // The top bit of each byte that is the mark's first.
  uint64_t candidates_at(size_t offset) const {
    constexpr uint64_t kLow = kEach * 0x7f;
    const uint64_t differences = word_at(string_, offset) ^ pattern_;
    return ~(((differences & kLow) + kLow) | differences | kLow);
  }

  bool is_mark_at(size_t offset) const {
    const char* bytes = ZSTR_VAL(string_) + offset;
    const size_t last = ZSTR_LEN(mark_) - 1;
    return bytes[last] == ZSTR_VAL(mark_)[last] && (last == 1 || std::memcmp(bytes, ZSTR_VAL(mark_), last) == 0);
  }

  const String* string_;
  const String* mark_;
  uint64_t pattern_;
  uint64_t candidates_;
  size_t word_ = 0;
  size_t first_free_ = 0;
};

}  // namespace tj::vm
