// The engine's small blocks, taken and given back without a call. For the sources in vm/.
//
// The heap's layout is private to the engine, so examine_heap() first checks all that is relied on here. Whatever is
// unusual goes to the engine: a custom heap, a large block, an empty or a damaged free list. The memory limit is about
// whole chunks, so only the engine ever meets it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {

#define TJ_BIN_BYTES(number, bytes, elements, pages, x, y) bytes,
inline constexpr auto kBinBytes = std::to_array<uint16_t>({ZEND_MM_BINS_INFO(TJ_BIN_BYTES, 0, 0)});
#undef TJ_BIN_BYTES
inline constexpr size_t kNoBin = kBinBytes.size();

// A free block then ends with a scrambled copy of its link, which shows an overrun.
inline constexpr bool kGuardsFreeLists = PHP_VERSION_ID >= 80400;
// There has to be room for both.
inline constexpr size_t kLeastBlockBytes = 2 * sizeof(void*);

// The start of the engine's zend_mm_heap.
struct Heap {
  int is_custom;
  const zend_mm_storage* storage;  // If set, chunks come from it.
  size_t used_bytes;
  size_t peak_bytes;
#if PHP_VERSION_ID >= 80400
  uintptr_t guard_key;
#endif
  std::array<void*, kBinBytes.size()> free_lists;
};

// A chunk's entry for a page of small blocks.
inline constexpr uint32_t kSmallRun = 0x80000000, kBinMask = 0x1f;

inline constexpr auto kBinOfWords = [] {
  std::array<uint8_t, ZEND_MM_MAX_SMALL_SIZE / sizeof(void*) + 1> bins{};
  uint8_t bin = 0;
  for (size_t words = 0; words < bins.size(); ++words) {
    while (kBinBytes[bin] < std::max(words * sizeof(void*), kLeastBlockBytes)) ++bin;
    bins[words] = bin;
  }
  return bins;
}();

inline Heap* plain_heap() {
  Heap* const* current = thread().heap.current;
  return current != nullptr && (*current)->is_custom == 0 ? *current : nullptr;
}

inline uintptr_t guard_of([[maybe_unused]] const Heap* heap, [[maybe_unused]] const void* link) {
#if PHP_VERSION_ID >= 80400
  return __builtin_bswap64(reinterpret_cast<uintptr_t>(link)) ^ heap->guard_key;
#else
  return 0;
#endif
}

inline uintptr_t word_in(const void* block, size_t offset) {
  uintptr_t word = 0;
  std::memcpy(&word, static_cast<const char*>(block) + offset, sizeof word);
  return word;
}

inline void set_word_in(void* block, size_t offset, uintptr_t word) {
  std::memcpy(static_cast<char*>(block) + offset, &word, sizeof word);
}

inline uint32_t page_entry(const void* block, size_t page_map_offset) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  const auto* map = reinterpret_cast<const uint32_t*>((address & ~(ZEND_MM_CHUNK_SIZE - 1)) + page_map_offset);
  return map[address % ZEND_MM_CHUNK_SIZE / ZEND_MM_PAGE_SIZE];
}

// A huge block starts where a chunk would.
[[gnu::always_inline]] inline bool is_in_chunk_of(const Heap* heap, const void* block) {
  const auto* chunk = reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(block) & ~(ZEND_MM_CHUNK_SIZE - 1));
  return EXPECTED(heap != nullptr && chunk != block && word_in(chunk, 0) == reinterpret_cast<uintptr_t>(heap));
}

// Gives kNoBin for any block but a small one of this heap.
[[gnu::always_inline]] inline size_t bin_of_block(const Heap* heap, const void* block) {
  if (!is_in_chunk_of(heap, block)) return kNoBin;
  const uint32_t entry = page_entry(block, thread().heap.page_map_offset);
  return EXPECTED((entry & kSmallRun) != 0) ? entry & kBinMask : kNoBin;
}

[[gnu::always_inline]] inline void* allocate(size_t bytes) {
  Heap* heap = plain_heap();
  if (heap == nullptr || bytes > ZEND_MM_MAX_SMALL_SIZE) [[unlikely]] {
    return emalloc(bytes);
  }
  const size_t bin = kBinOfWords[(bytes + sizeof(void*) - 1) / sizeof(void*)];
  void* block = heap->free_lists[bin];
  if (block == nullptr) [[unlikely]] {
    return emalloc(bytes);
  }
  void* next = reinterpret_cast<void*>(word_in(block, 0));
  if (kGuardsFreeLists && next != nullptr && word_in(block, kBinBytes[bin] - sizeof(void*)) != guard_of(heap, next))
      [[unlikely]] {
    return emalloc(bytes);
  }
  // In a large program the free lists are scattered, and the next block is seldom in the cache.
  __builtin_prefetch(next, 1);
  heap->free_lists[bin] = next;
  heap->used_bytes += kBinBytes[bin];
  heap->peak_bytes = std::max(heap->peak_bytes, heap->used_bytes);
  return block;
}

[[gnu::always_inline]] inline void add_to_free_list(Heap* heap, size_t bin, void* block) {
  void* next = heap->free_lists[bin];
  set_word_in(block, 0, reinterpret_cast<uintptr_t>(next));
  if (kGuardsFreeLists) set_word_in(block, kBinBytes[bin] - sizeof(void*), guard_of(heap, next));
  heap->free_lists[bin] = block;
  heap->used_bytes -= kBinBytes[bin];
}

[[gnu::always_inline]] inline void deallocate(void* block) {
  Heap* heap = plain_heap();
  const size_t bin = bin_of_block(heap, block);
  bin != kNoBin ? add_to_free_list(heap, bin, block) : efree(block);
}

// For a structure that the engine too frees by its size.
template <typename Fixed>
[[gnu::always_inline]] inline void deallocate_fixed(Fixed* block) {
  Heap* heap = plain_heap();
  is_in_chunk_of(heap, block) ? add_to_free_list(heap, kBinOfWords[sizeof(Fixed) / sizeof(void*)], block)
                              : efree(block);
}

// Its bytes, and the NUL after them, are left to the caller.
[[gnu::always_inline]] inline String* allocate_string(size_t length) {
  auto* string = static_cast<String*>(allocate(ZEND_MM_ALIGNED_SIZE(_ZSTR_STRUCT_SIZE(length))));
  GC_SET_REFCOUNT(string, 1);
  GC_TYPE_INFO(string) = GC_STRING;
  ZSTR_H(string) = 0;
  ZSTR_LEN(string) = length;
  return string;
}

// For a string that is interned or in the request's heap.
[[gnu::always_inline]] inline void release_string(String* string) {
  if (!ZSTR_IS_INTERNED(string) && GC_DELREF(string) == 0) deallocate(string);
}

}  // namespace tj::vm
