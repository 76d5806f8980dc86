// Memory of one compilation: chunks of a mimalloc heap, cut into blocks whose sizes are powers of two.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <stdexcept>
#include <utility>
#include <vector>

namespace tj::ir {

// A fault of the compiler's own. It abandons the region, never the process.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* invariant) {
  if (!holds) [[unlikely]] {
    throw InternalError(invariant);
  }
}

// While an Arena lives, every Vector of its thread allocates from it, and none may outlive it. Arenas nest.
// The constructor throws std::runtime_error if mimalloc cannot be loaded.
class Arena {
 public:
  Arena();
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // The first arena does this, unless it has been done. Throws as the constructor does.
  static void load_allocator();
  // Gives the system back the memory that is kept for the next arena.
  static void trim();
  static void end_thread();

  static void* allocate(size_t bytes);
  static void deallocate(void* memory, size_t bytes) noexcept;

 private:
  static constexpr size_t kSmallestBlock = 16;
  static constexpr size_t kLargestBlock = size_t{128} << 10;

  struct Link {
    Link* next;
  };

  // The first chunk stays from one arena to the next, whose pages are then in place.
  struct Pool {
    std::array<Link*, std::bit_width(kLargestBlock)> free_blocks{};  // by the logarithm of their size
    std::byte* next = nullptr;
    std::byte* end = nullptr;
    std::byte* first_chunk = nullptr;
    Link* later_chunks = nullptr;
    void* heap = nullptr;
    int arenas = 0;
  };

  static size_t size_class(size_t bytes) { return std::bit_width((bytes - 1) | (kSmallestBlock - 1)); }
  static void* from_heap(size_t bytes);
  static void to_heap(void* memory) noexcept;
  static void add_chunk();

  // Any other model would add a call into the loader to every allocation. mimalloc uses this one too.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Pool* pool_;
};

#ifdef __SANITIZE_ADDRESS__
// AddressSanitizer sees only its own allocator's blocks.
inline void* Arena::allocate(size_t bytes) { return ::operator new(bytes); }
inline void Arena::deallocate(void* memory, size_t /*bytes*/) noexcept { ::operator delete(memory); }
#else
inline void* Arena::allocate(size_t bytes) {
  if (bytes - 1 >= kLargestBlock) [[unlikely]] {
    return from_heap(bytes);
  }
  Pool& pool = *pool_;
  const size_t kind = size_class(bytes);
  if (Link* block = pool.free_blocks[kind]) return std::exchange(pool.free_blocks[kind], block->next);
  const auto size = ptrdiff_t{1} << kind;
  if (pool.end - pool.next < size) [[unlikely]] {
    add_chunk();
  }
  return std::exchange(pool.next, pool.next + size);
}

inline void Arena::deallocate(void* memory, size_t bytes) noexcept {
  if (bytes - 1 >= kLargestBlock) [[unlikely]] {
    return to_heap(memory);
  }
  Link*& first = pool_->free_blocks[size_class(bytes)];
  first = new (memory) Link{first};
}
#endif

template <typename T>
struct ArenaAllocator {
  using value_type = T;
  ArenaAllocator() = default;
  template <typename Other>
  ArenaAllocator(const ArenaAllocator<Other>& /*unused*/) {}
  T* allocate(size_t count) { return static_cast<T*>(Arena::allocate(count * sizeof(T))); }  // NOLINT(*-sizeof-*)
  void deallocate(T* memory, size_t count) noexcept {
    Arena::deallocate(memory, count * sizeof(T));  // NOLINT(*-sizeof-*)
  }
  bool operator==(const ArenaAllocator&) const = default;
};

template <typename T>
using Vector = std::vector<T, ArenaAllocator<T>>;

}  // namespace tj::ir
