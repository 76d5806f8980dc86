#include "vm/helpers/huge_pages.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "vm/helpers/heap.h"

namespace tj::vm {
namespace {

// When the system refuses, the engine says this too.
char* map(void* hint, size_t bytes) {
  void* memory = mmap(hint, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) return static_cast<char*>(memory);
  std::fprintf(stderr, "\nmmap() %sfailed: [%d] %s\n", hint != nullptr ? "fixed " : "", errno, std::strerror(errno));
  return nullptr;
}

size_t bytes_to_boundary(const char* address, size_t alignment) {
  return -reinterpret_cast<uintptr_t>(address) % alignment;
}

// Blocks land where the engine would put them. Their places decide which can grow without a copy, and so whether a
// program stays within its memory limit.
char* map_aligned(size_t bytes, size_t alignment) {
  char* memory = map(nullptr, bytes);
  if (bytes_to_boundary(memory, alignment) == 0) return memory;
  munmap(memory, bytes);
  const size_t spare = alignment - ZEND_MM_PAGE_SIZE;
  memory = map(nullptr, bytes + spare);
  if (memory == nullptr) return nullptr;
  const size_t before = bytes_to_boundary(memory, alignment);
  if (before != 0) munmap(memory, before);
  if (before != spare) munmap(memory + before + bytes, spare - before);
  return memory + before;
}

// A block larger than a chunk may be a buffer of which little is ever used, so it starts with small pages.
void* allocate_chunk(zend_mm_storage* /*storage*/, size_t bytes, size_t alignment) {
  char* memory = map_aligned(bytes, alignment);
  const size_t in_small_pages = bytes > ZEND_MM_CHUNK_SIZE ? ZEND_MM_CHUNK_SIZE : 0;
  if (memory == nullptr) return nullptr;
  madvise(memory + in_small_pages, bytes - in_small_pages, MADV_HUGEPAGE);
  // The engine counts on zeros only in a chunk's header.
  if (thread().spare_pages.give_to(memory, bytes)) std::memset(memory, 0, ZEND_MM_FIRST_PAGE * ZEND_MM_PAGE_SIZE);
  return memory;
}

void free_chunk(zend_mm_storage* /*storage*/, void* chunk, size_t bytes) {
  static_assert(SparePages::kPieceBytes == ZEND_MM_CHUNK_SIZE);
  thread().spare_pages.take_from(static_cast<char*>(chunk), bytes);
  munmap(chunk, bytes);
}

bool shrink_chunk(zend_mm_storage* /*storage*/, void* chunk, size_t old_bytes, size_t new_bytes) {
  munmap(static_cast<char*>(chunk) + new_bytes, old_bytes - new_bytes);
  return true;
}

bool grow_chunk(zend_mm_storage* /*storage*/, void* chunk, size_t old_bytes, size_t new_bytes) {
  char* const end = static_cast<char*>(chunk) + old_bytes;
  char* memory = map(end, new_bytes - old_bytes);
  if (memory != nullptr && memory != end) munmap(memory, new_bytes - old_bytes);
  return memory == end;
}

constexpr zend_mm_storage kStorage{{allocate_chunk, free_chunk, shrink_chunk, grow_chunk}, nullptr};

}  // namespace

void set_huge_pages(bool is_wanted) {
  Heap* heap = thread().heap.first;
  if (heap == nullptr || (heap->storage != nullptr && heap->storage != &kStorage)) return;
  // With this variable, the user has told the engine what to do.
  heap->storage = is_wanted && std::getenv("USE_ZEND_ALLOC_HUGE_PAGES") == nullptr ? &kStorage : nullptr;
  if (heap->storage == nullptr) thread().spare_pages.release();
}

}  // namespace tj::vm
