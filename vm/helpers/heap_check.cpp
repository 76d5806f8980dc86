#include "vm/helpers/heap_check.h"

#include <span>
#include <utility>

#include "vm/abi/getters.h"
#include "vm/helpers/heap.h"

namespace tj::vm {
namespace {

// Any script has blocks of these sizes, so checking them touches no new pages.
constexpr std::array<size_t, 3> kCheckedBins = {kBinOfWords[4], kBinOfWords[7], kBinOfWords[40]};

#ifdef ZTS
// The allocator's globals lie in the thread's block, before the compiler's. The word that follows a change is the one.
Heap* const* find_heap_variable() {
  zend_mm_heap* const heap = zend_mm_get_heap();
  auto* const* words = static_cast<Heap* const*>(tsrm_get_ls_cache());
  for (Heap* const& word : std::span(words, compiler_globals_offset / sizeof(void*))) {
    if (static_cast<void*>(word) != heap) continue;
    zend_mm_set_heap(nullptr);
    const bool has_followed = word == nullptr;
    zend_mm_set_heap(heap);
    if (has_followed) return &word;
  }
  return nullptr;
}
#else
Heap* const* find_heap_variable() {
  return static_cast<Heap* const*>(variable_read_by(reinterpret_cast<const void*>(&zend_mm_get_heap)));
}
#endif

// Has the engine free two blocks, and looks at what it has changed.
bool frees_as_expected(const Heap* heap, size_t bin) {
  constexpr uintptr_t kUntouched = 0x5aa5;
  const size_t bytes = kBinBytes[bin];
  const size_t last_word = bytes - sizeof(void*);
  void* first = emalloc(bytes);
  void* second = emalloc(bytes);
  set_word_in(second, last_word, kUntouched);
  const size_t used = zend_memory_usage(false);
  efree(first);
  efree(second);
  return heap->used_bytes == used - 2 * bytes && heap->peak_bytes == zend_memory_peak_usage(false) &&
         heap->free_lists[bin] == second && word_in(second, 0) == reinterpret_cast<uintptr_t>(first) &&
         word_in(second, last_word) == (kGuardsFreeLists ? guard_of(heap, first) : kUntouched);
}

bool keeps_storage_as_expected(Heap* heap) {
  const zend_mm_storage marker{};
  const zend_mm_storage* own = std::exchange(heap->storage, &marker);
  const bool is_found = zend_mm_get_storage(zend_mm_get_heap()) == &marker;
  heap->storage = own;
  return is_found;
}

// Gives 0 unless some place in a chunk's first page describes that page itself, and those of the free blocks.
size_t find_page_map(const Heap* heap) {
  constexpr uint32_t kRunOfOnePage = 0x40000001;
  const auto names_every_bin = [&](size_t offset) {
    return page_entry(heap, offset) == kRunOfOnePage && std::ranges::all_of(kCheckedBins, [&](size_t bin) {
             return (page_entry(heap->free_lists[bin], offset) & (kSmallRun | kBinMask)) == (kSmallRun | bin);
           });
  };
  constexpr size_t kMapBytes = ZEND_MM_PAGES * sizeof(uint32_t);
  for (size_t offset = sizeof(Heap); offset + kMapBytes <= ZEND_MM_PAGE_SIZE; offset += sizeof(uint32_t)) {
    if (names_every_bin(offset)) return offset;
  }
  return 0;
}

}  // namespace

void examine_heap() {
  thread().heap = {};
  if (ZEND_DEBUG != 0 || !is_zend_mm()) return;
  Heap* const* current = find_heap_variable();
  if (current == nullptr || static_cast<void*>(*current) != zend_mm_get_heap() || (*current)->is_custom != 0) return;
  for (const size_t bin : kCheckedBins) {
    if (!frees_as_expected(*current, bin)) return;
  }
  if (!keeps_storage_as_expected(*current)) return;
  if (const size_t offset = find_page_map(*current); offset != 0) thread().heap = {current, offset, *current};
}

}  // namespace tj::vm
