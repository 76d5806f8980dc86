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

// The part of the table that the stubs do not read.
struct ProbeTable {
  HookEvents events{};
  std::array<uint32_t, 2> limits_when_enabled{};  // The index is a ProbeKind.
  // These are ordered, so that freeing code costs by its listed probes and not by its length.
  Lazy<std::set<const Opline*>> listed;
  uint32_t used_buckets = 0;
  Probe* free_buckets = nullptr;  // They are linked through Probe::next.
};

constexpr size_t kBucketCount = size_t{1} << 15;

// A stub leaves its fast path if its count has reached the limit for its kind of probe. With a limit of 0 it is off.
using CountLimits = std::array<uint32_t, 2>;
// A bucket that lists a probe has this plus its place in tj_buckets in the place of its count.
constexpr uint16_t kFirstListed = 0x8000;

extern "C" {
// Most probes stay cold, and touch only these. They are small, so that a large program's counts stay in the cache.
extern uint16_t tj_counts[kBucketCount];
// They are taken in order, so that only a few pages are touched.
extern Probe tj_buckets[kBucketCount];
extern CountLimits tj_count_limits;
Resume tj_on_count_overflow(Frame* frame, const Opline* opline);
}

inline uint16_t& count_of(const Opline* opline) {
  return tj_counts[(reinterpret_cast<uintptr_t>(opline) >> kOplineShift) % kBucketCount];
}

// Null if it lists no probe.
inline Probe* bucket_of(const Opline* opline) {
  return count_of(opline) >= kFirstListed ? &tj_buckets[count_of(opline) - kFirstListed] : nullptr;
}

inline Probe* find_probe(const Opline* opline) {
  Probe* probe = bucket_of(opline);
  while (probe != nullptr && probe->opline != opline) probe = probe->next;
  return probe;
}

// Null unless a frame of this scope can enter compiled code there at once.
inline const void* code_at(const Opline* opline, const Class* scope) {
  const Probe* probe = find_probe(opline);
  return probe != nullptr && probe->scope == scope ? probe->code : nullptr;
}

const HookEvents& hook_events();
inline bool are_callbacks_enabled() { return tj_count_limits[0] != 0; }
void set_callbacks_enabled(bool enabled);
// The probes among these oplines go back to counting. The oplines are not read.
void forget_probes(const Opline* first, size_t count);

}  // namespace tj::vm
