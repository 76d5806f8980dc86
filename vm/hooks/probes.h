// A thread's table of what each probe does, as the stubs read it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>

#include "vm/abi/stub_state.h"
#include "vm/bytecode/bytecode.h"
#include "vm/hooks/hooks.h"
#include "vm/state/lazy.h"

namespace tj::vm {

// The part of the table that the stubs do not read.
struct ProbeTable {
  std::array<uint32_t, 2> limits_when_enabled{};  // The index is a ProbeKind.
  // These are ordered, so that freeing code costs by its listed probes and not by its length.
  Lazy<std::set<const Opline*>> listed;
  uint32_t used_buckets = 0;
  Probe* free_buckets = nullptr;  // They are linked through Probe::next.
};

// A bucket that lists a probe has this plus its place among the buckets in the place of its count.
constexpr uint16_t kFirstListed = 0x8000;

extern "C" Resume tj_on_count_overflow(Frame* frame, const Opline* opline);

inline uint16_t& count_of(const Opline* opline) {
  return stub_state().counts[(reinterpret_cast<uintptr_t>(opline) >> kOplineShift) % kBucketCount];
}

// Null if it lists no probe.
inline Probe* bucket_of(const Opline* opline) {
  return count_of(opline) >= kFirstListed ? &stub_state().buckets[count_of(opline) - kFirstListed] : nullptr;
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
inline bool are_callbacks_enabled() { return stub_state().count_limits[0] != 0; }
void set_callbacks_enabled(bool enabled);
// The probes among these oplines go back to counting. The oplines are not read.
void forget_probes(const Opline* first, size_t count);

}  // namespace tj::vm
