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

// This is the heap of the thread's innermost arena. Any other model would add a call into the loader to every
// allocation. mimalloc uses this one too.
[[gnu::tls_model("initial-exec")]] constinit thread_local void* current_heap = nullptr;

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

Arena::Arena() : outer_heap_(current_heap) {
  load_allocator();
  heap_ = mimalloc().heap_new();
  if (heap_ == nullptr) throw std::bad_alloc();
  current_heap = heap_;
}

Arena::~Arena() {
  mimalloc().heap_destroy(static_cast<mi_heap_t*>(heap_));
  current_heap = outer_heap_;
}

void Arena::trim() {
  const std::lock_guard lock(the_allocator.loading);
  if (mimalloc().collect != nullptr) mimalloc().collect(true);
}

#ifdef __SANITIZE_ADDRESS__
// AddressSanitizer sees only its own allocator's blocks.
void* Arena::allocate(size_t bytes) { return ::operator new(bytes); }
void Arena::deallocate(void* memory) noexcept { ::operator delete(memory); }
#else
void* Arena::allocate(size_t bytes) {
  void* memory = mimalloc().heap_malloc(static_cast<mi_heap_t*>(current_heap), bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Arena::deallocate(void* memory) noexcept { mimalloc().free(memory); }
#endif

}  // namespace tj::ir
