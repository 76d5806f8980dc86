// All of a thread's state that assembly reads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "vm/helpers/drivers.h"
#include "vm/hooks/hooks.h"
#include "vm/state/per_thread.h"

namespace tj::vm {

// A bucket, or a link in a bucket's chain. Counted probes are not listed: those of one bucket share its count.
// It holds no handler: while the hooks are off it can go stale, and the stub must still run the right one.
struct alignas(64) Probe {
  const Opline* opline;
  // The other probes of a bucket that lists one are counted here. A bucket with a chain keeps this past any limit, so
  // that stubs need no test for chains.
  uint32_t count;
  uint32_t count_while_chained;
  ProbeCallback callback;  // null for an ignored probe
  void* state;
  Probe* next;
  // If set, a frame of this scope goes straight here rather than to the callback.
  const void* code;
  const Class* scope;
};

constexpr size_t kBucketCount = size_t{1} << 15;

// A stub leaves its fast path if its count has reached the limit for its kind of probe. With a limit of 0 it is off.
using CountLimits = std::array<uint32_t, 2>;

// Code that has started may call this far past the limit. Otherwise some would be entered only to exit, every time.
inline constexpr int kCallingMargin = 1024;

// Stacks grow down. Compiled code may start between `limit` and `base`.
struct StackBounds {
  const char* limit = nullptr;
  const char* base = nullptr;
  const char* lowest = nullptr;
  const char* limit_for_calls = limit != nullptr ? limit - kCallingMargin : nullptr;

  bool holds(const char* address) const { return address > lowest && address <= base; }
};

// The ways from the engine's side into compiled code that do not pass through the interpreter.
struct CompiledEntries {
  // Gives null once the frame has returned or yielded; else the opline at which the current frame goes on.
  const void* (*enter)(void* frame, const void* code);
  // The cell that holds the code for calling a function in this way; null if only the engine can.
  // That code takes a frame with just its function, $this, caller and result's place, its arguments unless a driver has
  // them, and the cell's address plus kCellInPlaceOfOpline as its opline.
  const void* const* (*find_callee)(const Function* function, CallShape shape);
};

struct StubState {
  CountLimits count_limits;
  // The stack that was last seen in use. Compiled code only compares with its limit, which a foreign switch leaves
  // wrong. That lasts at most until the page of the VM stack is full, when it exits.
  StackBounds native_stack;
  CompiledEntries entries;  // They are set before the first probe gets code.
  Frame** current_frame;    // the engine's
  // For with_frame_chain().
  const void* frame_chain;
  const void* chained_code;
  // Most probes stay cold, and touch only these. They are small, so that a large program's counts stay in the cache.
  // Their offset fits a byte, without which a stub would not fit its cache line.
  alignas(32) std::array<uint16_t, kBucketCount> counts;
  // They are taken in order, so that only a few pages are touched.
  std::array<Probe, kBucketCount> buckets;
};

extern "C" {
[[gnu::visibility("hidden")]] extern TJ_THREAD_LOCAL constinit PerThread<StubState> tj_stub_state;
}
inline StubState& stub_state() { return *tj_stub_state; }

// Assembly that puts the address of stub_state() into a register.
#ifdef TJ_THREADED
#define TJ_LOAD_STUB_STATE(reg) "mov tj_stub_state@gottpoff(%rip), " reg "\n mov %fs:(" reg "), " reg "\n"
#else
#define TJ_LOAD_STUB_STATE(reg) "lea tj_stub_state(%rip), " reg "\n"
#endif

}  // namespace tj::vm
