#include "vm/stacks.h"

#include <sys/resource.h>

#include <algorithm>
#include <unordered_map>

#include "vm/zend.h"

extern "C" void* __libc_stack_end;

namespace tj::vm {
namespace {

// Compiled code may use this part of a stack. The rest is for what the interpreter would have used, and for the
// native frames of one more page of the VM stack, at whose end compiled code always exits.
constexpr size_t kStackShare = 4;

// The start of the engine's zend_fiber_stack, which is private to zend_fibers.c.
struct FiberStack {
  const char* lowest;
  size_t size;
};

const char* main_stack_limit = nullptr;
// Where each context's stack ended when it was last left. What its handle holds depends on how PHP was built.
auto& stack_tops = *new std::unordered_map<const zend_fiber_context*, const void*>;

const FiberStack& stack_of(const zend_fiber_context* fiber) {
  return *reinterpret_cast<const FiberStack*>(fiber->stack);
}

const char* base_of(const zend_fiber_context* context) {
  if (context == EG(main_fiber_context)) return static_cast<const char*>(__libc_stack_end);
  return stack_of(context).lowest + stack_of(context).size;
}

void on_fiber_switch(zend_fiber_context* from, zend_fiber_context* to) {
  stack_tops[from] = __builtin_frame_address(0);
  tj_native_stack_limit =
      to == EG(main_fiber_context) ? main_stack_limit : base_of(to) - stack_of(to).size / kStackShare;
}

[[gnu::no_sanitize_address]] void scan(const zend_fiber_context* context, const void* top,
                                       const std::function<void(const void*)>& visit) {
  const void* base = base_of(context);
  for (const auto* word = static_cast<const void* const*>(top); word < base; ++word) visit(*word);
}

}  // namespace

const char* tj_native_stack_limit = nullptr;

void watch_fiber_stacks() {
  zend_observer_fiber_switch_register(on_fiber_switch);
  zend_observer_fiber_destroy_register([](zend_fiber_context* fiber) { stack_tops.erase(fiber); });
}

void start_main_stack() {
  static const size_t size = [] {
    constexpr rlim_t kMostUsed = rlim_t{64} << 20;
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    return std::min(limit.rlim_cur, kMostUsed);
  }();
  tj_native_stack_limit = main_stack_limit = static_cast<const char*>(__builtin_frame_address(0)) - size / kStackShare;
  if (!stack_tops.empty()) stack_tops.clear();
}

void scan_native_stacks(const std::function<void(const void*)>& visit) {
  // Once the request's fibers are gone, no PHP code is running.
  if (EG(current_execute_data) == nullptr) return;
  scan(EG(current_fiber_context), __builtin_frame_address(0), visit);
  for (const auto& [context, top] : stack_tops) {
    if (context != EG(current_fiber_context)) scan(context, top, visit);
  }
}

}  // namespace tj::vm
