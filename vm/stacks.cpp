#include "vm/stacks.h"

#include <sys/resource.h>

#include <algorithm>
#include <unordered_set>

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
auto& fibers = *new std::unordered_set<const zend_fiber_context*>;

const FiberStack& stack_of(const zend_fiber_context* fiber) {
  return *reinterpret_cast<const FiberStack*>(fiber->stack);
}

const char* base_of(const zend_fiber_context* context) {
  if (context == EG(main_fiber_context)) return static_cast<const char*>(__libc_stack_end);
  return stack_of(context).lowest + stack_of(context).size;
}

void on_fiber_switch(zend_fiber_context* /*from*/, zend_fiber_context* to) {
  native_stack_limit = to == EG(main_fiber_context) ? main_stack_limit : base_of(to) - stack_of(to).size / kStackShare;
}

// A suspended context's handle is its stack pointer.
[[gnu::no_sanitize_address]] void scan(const zend_fiber_context* context,
                                       const std::function<void(const void*)>& visit) {
  const void* top = context == EG(current_fiber_context) ? __builtin_frame_address(0) : context->handle;
  const void* base = base_of(context);
  for (const auto* word = static_cast<const void* const*>(top); word < base; ++word) visit(*word);
}

}  // namespace

const char* native_stack_limit = nullptr;

void watch_fiber_stacks() {
  zend_observer_fiber_switch_register(on_fiber_switch);
  zend_observer_fiber_init_register([](zend_fiber_context* fiber) { fibers.insert(fiber); });
  zend_observer_fiber_destroy_register([](zend_fiber_context* fiber) { fibers.erase(fiber); });
}

void start_main_stack() {
  static const size_t size = [] {
    constexpr rlim_t kMostUsed = rlim_t{64} << 20;
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    return std::min(limit.rlim_cur, kMostUsed);
  }();
  native_stack_limit = main_stack_limit = static_cast<const char*>(__builtin_frame_address(0)) - size / kStackShare;
  if (!fibers.empty()) fibers.clear();
}

void scan_native_stacks(const std::function<void(const void*)>& visit) {
  // Once the request's fibers are gone, no PHP code is running.
  if (EG(current_execute_data) == nullptr) return;
  scan(EG(main_fiber_context), visit);
  for (const zend_fiber_context* fiber : fibers) scan(fiber, visit);
}

}  // namespace tj::vm
