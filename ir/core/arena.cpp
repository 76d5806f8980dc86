#include "ir/core/arena.h"

#include <dlfcn.h>
#include <mimalloc.h>

#include <mutex>
#include <new>
#include <string>

namespace tj::ir {
namespace {

// The library exports malloc and free. Linked in the usual way it would take over this module's calls to them
// (PHP loads modules with RTLD_DEEPBIND), and freeing the engine's memory would crash.
struct Mimalloc {
  decltype(&mi_heap_new) heap_new = nullptr;
  decltype(&mi_heap_destroy) heap_destroy = nullptr;
  decltype(&mi_heap_malloc) heap_malloc = nullptr;
  decltype(&mi_free) free = nullptr;
  decltype(&mi_collect) collect = nullptr;
};

// The functions are set once, under the lock. A thread reads them only after it has held that lock itself.
struct Allocator {
  std::mutex loading;
  Mimalloc functions;
};

constinit Allocator the_allocator;
const Mimalloc& mimalloc() { return the_allocator.functions; }

constexpr size_t kChunkBytes = size_t{1} << 20;

template <typename Function>
void resolve(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function != nullptr) return;
  throw std::runtime_error(std::string("mimalloc does not export ") + name + "; use its ordinary shared library");
}

void* open_mimalloc() {
  // A second copy would call the first one's functions with its own heaps, and crash if their versions differ.
  if (dlsym(RTLD_DEFAULT, "mi_heap_new") != nullptr) return RTLD_DEFAULT;
  // The version has had three, four and five digits, of which the first is always the major version.
  const std::string name = "libmimalloc.so." + std::to_string(MI_MALLOC_VERSION).substr(0, 1);
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(std::string("mimalloc cannot be loaded (") + dlerror() + "); install its shared library");
  }
  return library;
}

}  // namespace

void Arena::load_allocator() {
  const std::lock_guard lock(the_allocator.loading);
  if (mimalloc().heap_new != nullptr) return;
  void* library = open_mimalloc();
  Mimalloc found;
  resolve(library, "mi_heap_new", found.heap_new);
  resolve(library, "mi_heap_destroy", found.heap_destroy);
  resolve(library, "mi_heap_malloc", found.heap_malloc);
  resolve(library, "mi_free", found.free);
  resolve(library, "mi_collect", found.collect);
  the_allocator.functions = found;
}

[[gnu::tls_model("initial-exec")]] constinit thread_local Arena::Pool* Arena::pool_ = nullptr;

Arena::Arena() {
  if (pool_ == nullptr) {
    load_allocator();
    pool_ = new Pool;
  }
  if (pool_->heap == nullptr) pool_->heap = mimalloc().heap_new();
  if (pool_->heap == nullptr) throw std::bad_alloc();
  if (pool_->first_chunk == nullptr) pool_->first_chunk = static_cast<std::byte*>(from_heap(kChunkBytes));
  if (pool_->arenas++ != 0) return;
  pool_->free_blocks = {};
  pool_->next = pool_->first_chunk;
  pool_->end = pool_->first_chunk + kChunkBytes;
}

Arena::~Arena() {
  if (--pool_->arenas != 0) return;
  while (pool_->later_chunks != nullptr) to_heap(std::exchange(pool_->later_chunks, pool_->later_chunks->next));
}

void Arena::trim() {
  if (pool_ == nullptr || pool_->arenas != 0 || pool_->heap == nullptr) return;
  mimalloc().heap_destroy(static_cast<mi_heap_t*>(pool_->heap));
  *pool_ = {};
  mimalloc().collect(true);
}

void Arena::end_thread() {
  trim();
  delete std::exchange(pool_, nullptr);
}

void* Arena::from_heap(size_t bytes) {
  void* memory = mimalloc().heap_malloc(static_cast<mi_heap_t*>(pool_->heap), bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Arena::to_heap(void* memory) noexcept { mimalloc().free(memory); }

void Arena::add_chunk() {
  auto* chunk = static_cast<std::byte*>(from_heap(kChunkBytes));
  pool_->later_chunks = new (chunk) Link{pool_->later_chunks};
  pool_->next = chunk + kSmallestBlock;
  pool_->end = chunk + kChunkBytes;
}

}  // namespace tj::ir
