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

// The part of the table that the stubs do not read.
struct ProbeTable {
  HookEvents events{};
  std::array<uint32_t, 2> limits_when_enabled{};  // The index is a ProbeKind.
  // These are ordered, so that freeing code costs by its listed probes and not by its length.
  Lazy<std::set<const Opline*>> listed;
};

constexpr size_t kBucketCount = size_t{1} << 15;

// A stub adds the step to its count, and leaves its fast path if that has reached the limit for its kind of probe.
struct CountRule {
  std::array<uint32_t, 2> limits;
  uint32_t step;
};
// This stands in the place of the count of a bucket that lists a probe.
constexpr uint16_t kListedMark = 0xffff;

extern "C" {
// Most probes stay cold, and touch only these. They are small, so that a large program's counts stay in the cache.
extern uint16_t tj_counts[kBucketCount];
extern Probe tj_buckets[kBucketCount];
extern CountRule tj_count_rule;
extern bool tj_callbacks_enabled;
Resume tj_on_count_overflow(Frame* frame, const Opline* opline);
}

inline size_t bucket_number(const Opline* opline) {
  return (reinterpret_cast<uintptr_t>(opline) >> kOplineShift) % kBucketCount;
}
inline Probe& bucket_of(const Opline* opline) { return tj_buckets[bucket_number(opline)]; }

inline Probe* find_probe(const Opline* opline) {
  if (tj_counts[bucket_number(opline)] != kListedMark) return nullptr;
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
