// Hashing and comparing keys a word at a time. For the sources in vm/helpers.
//
// Keys are mostly short and of mixed lengths, so a branch on the length costs more than the work does. A string's
// bytes start on a multiple of 8, and the word that has its final NUL can be read.
#pragma once

#include <array>
#include <cstring>

#include "vm/layout/handles.h"
#include "vm/layout/zend.h"

namespace tj::vm {

// Some built-ins, such as implode(), leave rounding the size up to the allocator, so the last word may lie partly in
// its padding.
[[gnu::no_sanitize_address]] inline uint64_t word_at(const String* string, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, ZSTR_VAL(string) + offset, sizeof word);
  return word;
}

// Moves the first `count` bytes, fewer than 8, to the word's end.
inline uint64_t keep_bytes(uint64_t word, size_t count) { return word << 8 << (56 - 8 * count); }

inline bool have_same_bytes(const String* left, const String* right) {
  const size_t length = ZSTR_LEN(left);
  if (length != ZSTR_LEN(right)) return false;
  const size_t whole = length & ~size_t{7};
  const auto difference = [&](size_t offset) { return word_at(left, offset) ^ word_at(right, offset); };
  uint64_t differences = keep_bytes(difference(whole), length - whole) | (whole != 0 ? difference(0) : 0);
  for (size_t offset = 8; offset < whole; offset += 8) differences |= difference(offset);
  return differences == 0;
}

inline uint64_t lowercase_word(uint64_t word) {
  constexpr uint64_t kEach = 0x0101010101010101, kTops = kEach * 0x80;
  // A byte's top bit is set by the first sum from 'A' on, and by the second past 'Z'.
  const uint64_t low = word & ~kTops;
  const uint64_t capitals = (low + kEach * (0x80 - 'A')) & ~(low + kEach * (0x7f - 'Z')) & ~word & kTops;
  return word | capitals >> 2;
}

inline constexpr uint64_t kFirstHash = 5381;

// The engine's hash multiplies by 33 and adds each byte. This is what a word of ASCII adds.
inline uint64_t hash_of_word(uint64_t word) {
  constexpr uint64_t kBytes = 0x00ff00ff00ff00ff, kHalves = 0x0000ffff0000ffff, kSquare = uint64_t{33} * 33;
  const uint64_t pairs = (word & kBytes) * 33 + (word >> 8 & kBytes);
  const uint64_t quads = (pairs & kHalves) * kSquare + (pairs >> 16 & kHalves);
  return (quads & UINT32_MAX) * (kSquare * kSquare) + (quads >> 32);
}

inline zend_ulong ensure_hash(const String* string) {
  if (ZSTR_H(string) != 0) return ZSTR_H(string);
  static constexpr auto kPowers = [] {
    std::array<uint64_t, 9> powers{1};
    for (size_t exponent = 1; exponent < powers.size(); ++exponent) powers[exponent] = powers[exponent - 1] * 33;
    return powers;
  }();
  const size_t whole = ZSTR_LEN(string) & ~size_t{7};
  const uint64_t last = keep_bytes(word_at(string, whole), ZSTR_LEN(string) - whole);
  uint64_t all_bits = last;
  uint64_t hash = kFirstHash;
  for (size_t offset = 0; offset < whole; offset += 8) {
    all_bits |= word_at(string, offset);
    hash = hash * kPowers[8] + hash_of_word(word_at(string, offset));
  }
  auto* unhashed = const_cast<String*>(string);
  // The engine takes other bytes to be negative.
  if ((all_bits & 0x8080808080808080) != 0) return zend_string_hash_func(unhashed);
  return ZSTR_H(unhashed) = (hash * kPowers[ZSTR_LEN(string) - whole] + hash_of_word(last)) | uint64_t{1} << 63;
}

// Each byte on the right multiplies what the left has added to the hash's start by 33.
inline zend_ulong joined_hash(const String* left, const String* right) {
  uint64_t added = ensure_hash(left) - kFirstHash;
  uint64_t power = 33;
  for (size_t exponent = ZSTR_LEN(right); exponent != 0; exponent >>= 1, power *= power)
    added *= (exponent & 1) != 0 ? power : 1;
  return (added + ensure_hash(right)) | uint64_t{1} << 63;
}

}  // namespace tj::vm
