#include "vm/hooks/probes.h"

#include <algorithm>

#include "vm/abi/stubs.h"
#include "vm/hooks/entry.h"
#include "vm/layout/zend.h"
#include "vm/state/process.h"

namespace tj::vm {

Probe tj_buckets[kBucketCount];
uint64_t tj_count_steps[2];
bool tj_callbacks_enabled;
CompiledEntries tj_entries;

namespace {

constexpr uint64_t kHotCount = uint64_t{1} << 63;
constexpr uint64_t kBrinkCount = kHotCount - 1;

std::set<const Opline*>& listed_probes() { return *process().probes.listed; }

uint64_t& count_of(Probe& bucket) { return bucket.next ? bucket.count_while_chained : bucket.count; }

Probe& find_or_add_probe(const Opline* opline) {
  if (Probe* probe = find_probe(opline)) return *probe;
  listed_probes().insert(opline);
  Probe& bucket = bucket_of(opline);
  Probe* probe = &bucket;
  if (bucket.opline) {
    probe = new Probe{};
    probe->next = bucket.next;
    bucket.next = probe;
    bucket.count = kBrinkCount;
  }
  probe->opline = opline;
  return *probe;
}

// The probe must be listed. The bucket's count starts again.
void unlink_probe(const Opline* opline) {
  Probe& bucket = bucket_of(opline);
  if (bucket.opline == opline) {
    const Probe* second = bucket.next;
    bucket = second ? *second : Probe{};
    delete second;
  } else {
    Probe* previous = &bucket;
    while (previous->next->opline != opline) previous = previous->next;
    const Probe* probe = previous->next;
    previous->next = probe->next;
    delete probe;
  }
  bucket.count = bucket.next ? kBrinkCount : 0;
  bucket.count_while_chained = 0;
}

// Rounded up, so that the count gets hot at the threshold's arrival and not one later.
uint64_t step_for(uint32_t threshold) { return kBrinkCount / std::max(threshold, 1U) + 1; }

}  // namespace

Resume tj_on_count_overflow(Frame* frame, const Opline* opline) {
  const Resume interpret{opline, true};
  Probe& bucket = bucket_of(opline);
  if (bucket.next) {
    bucket.count = kBrinkCount;
    if (const Probe* probe = find_probe(opline)) {
      return probe->callback ? probe->callback(probe->state, frame, opline) : interpret;
    }
  }
  const ProbeKind kind = probe_kind(opline).value_or(ProbeKind::Entry);
  if (bucket.next) {
    bucket.count_while_chained += tj_count_steps[static_cast<size_t>(kind)];
    if (bucket.count_while_chained < kHotCount) return interpret;
  }
  count_of(bucket) = 0;
  const auto on_hot = hook_events().on_hot;
  return on_hot ? on_hot(frame, opline, kind) : interpret;
}

const HookEvents& hook_events() { return process().probes.events; }

void set_hook_events(const HookEvents& new_events) { process().probes.events = new_events; }

void set_thresholds(uint32_t hot_loop, uint32_t hot_entry) {
  process().probes.steps_when_enabled[static_cast<size_t>(ProbeKind::Loop)] = step_for(hot_loop);
  process().probes.steps_when_enabled[static_cast<size_t>(ProbeKind::Entry)] = step_for(hot_entry);
  set_callbacks_enabled(tj_callbacks_enabled);
}

void set_callbacks_enabled(bool enabled) {
  tj_callbacks_enabled = enabled;
  for (size_t kind = 0; kind < std::size(tj_count_steps); ++kind) {
    tj_count_steps[kind] = enabled ? process().probes.steps_when_enabled[kind] : 0;
  }
}

void call_at_probe(const Opline* probe, ProbeCallback callback, void* state) {
  Probe& entry = find_or_add_probe(probe);
  entry.callback = callback;
  entry.state = state;
}

void link_probe(const Opline* probe, const Class* scope, const void* code) {
  Probe* entry = find_probe(probe);
  if (entry == nullptr || (code == nullptr && entry->scope != scope)) return;
  entry->scope = scope;
  entry->code = code;
}

void ignore_probe(const Opline* probe) { find_or_add_probe(probe).callback = nullptr; }

void count_probe(const Opline* probe) {
  if (listed_probes().erase(probe)) unlink_probe(probe);
}

void count_all_probes() {
  for (const Opline* probe : listed_probes()) unlink_probe(probe);
  listed_probes().clear();
}

void forget_probes(const Opline* first, size_t count) {
  auto probe = listed_probes().lower_bound(first);
  while (probe != listed_probes().end() && *probe < first + count) {
    unlink_probe(*probe);
    probe = listed_probes().erase(probe);
  }
  // The next eval gets the same address, and a run of them must not look like one hot script.
  count_of(bucket_of(first)) = 0;
}

}  // namespace tj::vm
