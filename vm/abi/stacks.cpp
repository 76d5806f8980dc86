#include "vm/abi/stacks.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <unordered_map>

#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {

struct NativeStacks::Others {
  std::unordered_map<const zend_fiber_context*, EngineStack> of_fibers;
  // The key is the base. Nothing says when one goes away, so an entry only means that compiled code has run there.
  std::map<const char*, StackBounds> foreign;
};

namespace {

using Visit = std::function<bool(const void*)>;

// Compiled code may use one part in so many. Other stacks are smaller than the main one, and sized closer to the need.
constexpr ptrdiff_t kMainShare = 10;
constexpr ptrdiff_t kOtherShare = 40;
// For what lies between the last test of the limit and the engine: a region, an exit and the recorder.
constexpr ptrdiff_t kSlackBytes = 4 << 10;
// The compiler runs on the same stack.
constexpr ptrdiff_t kLeastStack = 160 << 10;
constexpr ptrdiff_t kLargestStack = 64 << 20;
// A foreign stack whose size is not known is taken to have this much below the place where it is first seen.
constexpr ptrdiff_t kAssumedBytes = 1 << 20;
constexpr ptrdiff_t kPageBytes = 4096;
// No frame of compiled code is larger.
constexpr ptrdiff_t kLongestGap = 32 << 10;

// The start of the engine's zend_fiber_stack, which is private to zend_fibers.c.
struct FiberStack {
  const char* lowest;
  ptrdiff_t size;
};

auto& fiber_stacks() { return thread().stacks.others->of_fibers; }
auto& foreign_stacks() { return thread().stacks.others->foreign; }

std::span<const char> stack_of_process() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const size_t bytes = std::min<rlim_t>(limit.rlim_cur, kLargestStack);
  // The kernel puts these bytes on the stack, above all its frames.
  const uintptr_t base = getauxval(AT_RANDOM) / sizeof(void*) * sizeof(void*);
  return {reinterpret_cast<const char*>(base - bytes), bytes};
}

// Asking about the first thread's would read /proc.
std::span<const char> stack_of_thread() {
  pthread_attr_t attributes;
  if (!kIsThreaded || gettid() == getpid() || pthread_getattr_np(pthread_self(), &attributes) != 0)
    return stack_of_process();
  void* lowest = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {static_cast<const char*>(lowest), bytes};
}

// The engine may use the stack from `start` down to `end`.
const char* limit_between(const char* start, const char* end, ptrdiff_t share = kOtherShare) {
  if (start - end < kLeastStack) return start + kLeastStack;
  return start - std::min(start - end, kLargestStack) / share + kSlackBytes;
}

// What PHP 8.3 and later check their own recursion against. An extension that switches stacks has to keep it right.
StackBounds checked_by_engine() {
#ifdef ZEND_CHECK_STACK_LIMIT
  const auto* base = static_cast<const char*>(EG(stack_base));
  const auto* end = static_cast<const char*>(EG(stack_limit));
  if (base != nullptr && end != nullptr) return {limit_between(base, end), base, end};
#endif
  return {};
}

EngineStack* stack_of(const zend_fiber_context* context) {
  if (context == EG(main_fiber_context)) return &thread().stacks.main;
  const auto found = fiber_stacks().find(context);
  return found != fiber_stacks().end() ? &found->second : nullptr;
}

EngineStack* engine_stack_at(const char* address) {
  if (thread().stacks.main.bounds.holds(address)) return &thread().stacks.main;
  EngineStack* current = stack_of(EG(current_fiber_context));
  return current != nullptr && current->bounds.holds(address) ? current : nullptr;
}

const StackBounds& foreign_stack_at(const char* address) {
  StackBounds bounds = checked_by_engine();
  if (!bounds.holds(address)) {
    const auto above = foreign_stacks().lower_bound(address);
    if (above != foreign_stacks().end() && above->second.holds(address)) return above->second;
    const char* base = address + (kPageBytes - reinterpret_cast<uintptr_t>(address) % kPageBytes);
    bounds = {limit_between(base, base - kAssumedBytes), base, base - kAssumedBytes};
  }
  StackBounds& known = foreign_stacks().try_emplace(bounds.base, bounds).first->second;
  // Frames that started under an earlier limit must still be found.
  known = {std::min(known.limit, bounds.limit), bounds.base, bounds.lowest};
  return known;
}

void select(EngineStack& stack) {
  stack.top = nullptr;
  native_stack() = stack.bounds;
}

void select_stack_at(const char* address) {
  if (EngineStack* stack = engine_stack_at(address)) return select(*stack);
  native_stack() = foreign_stack_at(address);
}

// Extensions report contexts of other kinds, whose `stack` may be anything.
void on_fiber_made(zend_fiber_context* fiber) {
  if (fiber->kind != zend_ce_fiber) return;
  const auto& [lowest, size] = *reinterpret_cast<const FiberStack*>(fiber->stack);
#ifdef ZEND_CHECK_STACK_LIMIT
  const auto* end = static_cast<const char*>(zend_fiber_stack_limit(fiber->stack));
#else
  const char* end = lowest;
#endif
  fiber_stacks()[fiber] = {{limit_between(lowest + size, end), lowest + size, lowest}, lowest + size};
}

void on_fiber_switch(zend_fiber_context* from, zend_fiber_context* to) {
  EngineStack* next = stack_of(to);
  if (next == nullptr) return;
  const auto* here = static_cast<const char*>(__builtin_frame_address(0));
  if (EngineStack* left = stack_of(from); left != nullptr && left->bounds.holds(here)) left->top = here;
  select(*next);
}

void on_fiber_destroyed(zend_fiber_context* fiber) {
  const auto gone = fiber_stacks().extract(fiber);
  if (gone && gone.mapped().bounds.base == native_stack().base) select(thread().stacks.main);
}

[[gnu::no_sanitize_address]] void scan_from(const char* top, const char* base, const Visit& visit) {
  for (const char* word = top; word < base; word += sizeof(void*)) visit(*reinterpret_cast<const void* const*>(word));
}

enum class Scan : uint8_t { Done, Unmapped, Refused };

// For a stack whose end is not known, and which may be gone: the kernel does the reading, so that cannot fault.
// Past the limit, compiled frames can only follow each other directly.
Scan scan_blindly(const StackBounds& stack, const Visit& visit) {
  std::array<const void*, kPageBytes / sizeof(void*)> words{};
  Scan outcome = Scan::Unmapped;
  const char* end = stack.limit - kLongestGap;
  for (const char* page = stack.base - reinterpret_cast<uintptr_t>(stack.base) % kPageBytes; page >= end;
       page -= kPageBytes) {
    const iovec copy{words.data(), kPageBytes};
    const iovec original{const_cast<char*>(page), kPageBytes};
    if (process_vm_readv(getpid(), &copy, 1, &original, 1, 0) < 0) {
      if (errno != EFAULT) return Scan::Refused;
      continue;
    }
    outcome = Scan::Done;
    if (std::ranges::count_if(words, visit) != 0) end = std::min(end, page - kLongestGap);
  }
  return outcome;
}

}  // namespace

bool has_room_at(const char* stack_pointer) {
  if (!native_stack().holds(stack_pointer)) select_stack_at(stack_pointer);
  return stack_pointer > native_stack().limit;
}

void watch_fiber_stacks() {
  zend_observer_fiber_init_register(on_fiber_made);
  zend_observer_fiber_switch_register(on_fiber_switch);
  zend_observer_fiber_destroy_register(on_fiber_destroyed);
}

void start_main_stack() {
  std::span<const char>& memory = thread().stacks.main_memory;
  if (memory.empty()) memory = stack_of_thread();
  const ptrdiff_t size = std::ssize(memory);
  const auto* here = static_cast<const char*>(__builtin_frame_address(0));
  const char* base = memory.data() + size;
  const StackBounds checked = checked_by_engine();
  const char* end = checked.holds(here) ? std::max(checked.lowest, base - size) : base - size;
  // A host that runs a PHP without thread safety on another thread makes that thread's stack a foreign one.
  thread().stacks.main.bounds = {limit_between(std::clamp(here, end, base), end, kMainShare), base, base - size};
  select(thread().stacks.main);
  if (!fiber_stacks().empty()) fiber_stacks().clear();
  foreign_stacks().clear();
}

bool scan_native_stacks(const Visit& visit) {
  // After the request, no PHP code is running or can be resumed.
  if (!EG(active)) return true;
  const auto* here = static_cast<const char*>(__builtin_frame_address(0));
  select_stack_at(here);
  bool is_whole = true;
  const auto scan = [&](const EngineStack& stack) {
    const char* top = stack.bounds.holds(here) ? here : stack.top;
    if (top != nullptr) return scan_from(top, stack.bounds.base, visit);
    is_whole &= scan_blindly(stack.bounds, visit) != Scan::Refused;
  };
  scan(thread().stacks.main);
  for (const auto& [context, stack] : fiber_stacks()) scan(stack);
  std::erase_if(foreign_stacks(), [&](const auto& entry) {
    const Scan outcome = scan_blindly(entry.second, visit);
    is_whole &= outcome != Scan::Refused;
    return outcome == Scan::Unmapped;
  });
  return is_whole;
}

}  // namespace tj::vm
