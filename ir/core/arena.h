// Memory of one compilation: a mimalloc heap that is dropped whole.
#pragma once

#include <cstddef>
#include <stdexcept>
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

  static void* allocate(size_t bytes);
  static void deallocate(void* memory) noexcept;

 private:
  void* heap_;
  void* outer_heap_;
};

template <typename T>
struct ArenaAllocator {
  using value_type = T;
  ArenaAllocator() = default;
  template <typename Other>
  ArenaAllocator(const ArenaAllocator<Other>& /*unused*/) {}
  T* allocate(size_t count) { return static_cast<T*>(Arena::allocate(count * sizeof(T))); }  // NOLINT(*-sizeof-*)
  void deallocate(T* memory, size_t /*count*/) noexcept { Arena::deallocate(memory); }
  bool operator==(const ArenaAllocator&) const = default;
};

template <typename T>
using Vector = std::vector<T, ArenaAllocator<T>>;

}  // namespace tj::ir
