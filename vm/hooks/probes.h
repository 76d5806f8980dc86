// The process's table of what each probe does, as the stubs read it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>

#include "vm/bytecode/bytecode.h"
#include "vm/hooks/hooks.h"
#include "vm/state/lazy.h"

namespace tj::vm {

// A bucket, or a link in a bucket's chain. Counted probes are not listed: those of one bucket share its count.
// It holds no handler: while the hooks are off it can go stale, and the stub must still run the right one.
struct alignas(64) Probe {
  const Opline* opline;  // null in a bucket that lists no probe
  // A stub adds a step, and leaves its fast path when the top bit is set. A bucket with a chain keeps this at the
  // brink, so that stubs need no test for chains.
  uint64_t count;
  ProbeCallback callback;  // null for an ignored probe
  void* state;
  Probe* next;
  uint64_t count_while_chained;
  // If set, a frame of this scope goes straight here rather than to the callback.
  const void* code;
  const Class* scope;
};

// The part of the table that the stubs do not read.
struct ProbeTable {
  HookEvents events{};
  std::array<uint64_t, 2> steps_when_enabled{};  // The index is a ProbeKind.
  // These are ordered, so that freeing code costs by its listed probes and not by its length.
  Lazy<std::set<const Opline*>> listed;
};

constexpr size_t kBucketCount = size_t{1} << 15;

extern "C" {
extern Probe tj_buckets[kBucketCount];
extern uint64_t tj_count_steps[2];  // by ProbeKind; zero while callbacks are off
extern bool tj_callbacks_enabled;
Resume tj_on_count_overflow(Frame* frame, const Opline* opline);
}

inline Probe& bucket_of(const Opline* opline) {
  return tj_buckets[(reinterpret_cast<uintptr_t>(opline) >> kOplineShift) % kBucketCount];
}

inline Probe* find_probe(const Opline* opline) {
  Probe* probe = &bucket_of(opline);
  while (probe != nullptr && probe->opline != opline) probe = probe->next;
  return probe;
}

// Null unless a frame of this scope can enter compiled code there at once.
inline const void* code_at(const Opline* opline, const Class* scope) {
  const Probe* probe = find_probe(opline);
  return probe != nullptr && probe->scope == scope ? probe->code : nullptr;
}

const HookEvents& hook_events();
void set_callbacks_enabled(bool enabled);
// The probes among these oplines go back to counting. The oplines are not read.
void forget_probes(const Opline* first, size_t count);

}  // namespace tj::vm
