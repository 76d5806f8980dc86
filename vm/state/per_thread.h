// State of which each thread that runs PHP has its own. The build defines TJ_THREADED for a thread-safe PHP; any other
// has one such thread, so the state is then a plain global.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <utility>

namespace tj::vm {

#ifdef TJ_THREADED
inline constexpr bool kIsThreaded = true;

// A module gets only a few words of this fastest kind of storage, so they hold pointers.
#define TJ_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) thread_local

template <typename Value>
class PerThread {
 public:
  Value& operator*() const { return *value_; }
  bool exists() const { return value_ != nullptr; }

  // Members without an initialiser are zeros, as in a global, and take no memory until they are used.
  void make() {
    void* memory = mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // The engine too ends the process if it cannot allocate a thread's state.
    if (memory == MAP_FAILED) std::abort();
    value_ = new (memory) Value;
  }
  void destroy() {
    Value* value = std::exchange(value_, nullptr);
    value->~Value();
    munmap(value, sizeof(Value));
  }

 private:
  Value* value_ = nullptr;
};
#else
inline constexpr bool kIsThreaded = false;

#define TJ_THREAD_LOCAL

template <typename Value>
class PerThread {
 public:
  Value& operator*() { return value_; }
  bool exists() const { return true; }
  void make() {}
  void destroy() {}

 private:
  Value value_{};
};
#endif

}  // namespace tj::vm
