#include "vm/hooks/probes.h"

#include <algorithm>
#include <cstring>

#include "vm/abi/stubs.h"
#include "vm/hooks/entry.h"
#include "vm/layout/zend.h"
#include "vm/state/process.h"
#include "vm/state/thread.h"

namespace tj::vm {

namespace {

constexpr uint32_t kMostLimit = kFirstListed - 1;
constexpr uint32_t kBrinkCount = kFirstListed;

std::set<const Opline*>& listed_probes() { return *thread().probes.listed; }

void restart_count(const Opline* opline) {
  if (Probe* bucket = bucket_of(opline)) {
    (bucket->next ? bucket->count_while_chained : bucket->count) = 0;
  } else {
    count_of(opline) = 0;
  }
}

Probe& take_bucket() {
  ProbeTable& table = thread().probes;
  if (table.free_buckets == nullptr) return stub_state().buckets[table.used_buckets++];
  return *std::exchange(table.free_buckets, table.free_buckets->next) = {};
}

Probe& find_or_add_probe(const Opline* opline) {
  if (Probe* probe = find_probe(opline)) return *probe;
  listed_probes().insert(opline);
  Probe* bucket = bucket_of(opline);
  Probe* probe = bucket != nullptr ? new Probe{} : &take_bucket();
  probe->opline = opline;
  if (bucket != nullptr) {
    probe->next = std::exchange(bucket->next, probe);
    bucket->count = kBrinkCount;
  } else {
    count_of(opline) = kFirstListed + (probe - stub_state().buckets.data());
  }
  return *probe;
}

// The probe must be listed. The bucket's count starts again.
void unlink_probe(const Opline* opline) {
  Probe& bucket = *bucket_of(opline);
  if (bucket.next == nullptr) {
    bucket.next = std::exchange(thread().probes.free_buckets, &bucket);
    count_of(opline) = 0;
    return;
  }
  if (bucket.opline == opline) {
    const Probe* second = bucket.next;
    bucket = *second;
    delete second;
  } else {
    Probe* previous = &bucket;
    while (previous->next->opline != opline) previous = previous->next;
    delete std::exchange(previous->next, previous->next->next);
  }
  bucket.count = bucket.next ? kBrinkCount : 0;
  bucket.count_while_chained = 0;
}

// A whole number of events makes up a large threshold.
uint32_t limit_for(uint32_t threshold) {
  const uint32_t events = (threshold + kMostLimit - 1) / kMostLimit;
  return (threshold + events - 1) / events;
}

}  // namespace

[[gnu::used]] Resume tj_on_count_overflow(Frame* frame, const Opline* opline) {
  const Resume interpret{opline, true};
  const bool has_chain = bucket_of(opline) != nullptr && bucket_of(opline)->next != nullptr;
  if (const Probe* probe = has_chain ? find_probe(opline) : nullptr) {
    return probe->callback ? probe->callback(probe->state, frame, opline) : interpret;
  }
  const ProbeKind kind = probe_kind(opline).value_or(ProbeKind::Entry);
  if (has_chain && ++bucket_of(opline)->count_while_chained < arrivals_per_event(kind)) return interpret;
  restart_count(opline);
  const auto on_hot = hook_events().on_hot;
  return on_hot ? on_hot(frame, opline, kind) : interpret;
}

const HookEvents& hook_events() { return process().events; }

void set_hook_events(const HookEvents& new_events) { process().events = new_events; }

void set_thresholds(uint32_t hot_loop, uint32_t hot_entry) {
  thread().probes.limits_when_enabled = {limit_for(hot_loop), limit_for(hot_entry)};
  set_callbacks_enabled(are_callbacks_enabled());
}

uint32_t arrivals_per_event(ProbeKind kind) { return thread().probes.limits_when_enabled[static_cast<size_t>(kind)]; }

void set_callbacks_enabled(bool enabled) {
  stub_state().count_limits = enabled ? thread().probes.limits_when_enabled : CountLimits{};
}

// Workers race for the pool's counts, which at worst loses a few arrivals.
void exchange_counts(PooledCounts& pooled) {
  static_assert(std::tuple_size_v<PooledCounts> == kBucketCount);
  constexpr size_t kCountsPerWord = sizeof(uint64_t) / sizeof(uint16_t);
  const uint32_t most = std::ranges::max(thread().probes.limits_when_enabled) - 1;
  for (size_t first = 0; first < kBucketCount; first += kCountsPerWord) {
    uint64_t word = 0;
    std::memcpy(&word, &stub_state().counts[first], sizeof word);
    for (size_t index = first; word != 0 && index < first + kCountsPerWord; ++index) {
      uint16_t& own = stub_state().counts[index];
      if (own == 0 || own >= kFirstListed) continue;
      const uint32_t sum = own + std::min<uint32_t>(pooled[index], kMostLimit);
      own = sum >= most ? most : 0;
      pooled[index] = sum - own;
    }
  }
}

void leave_counts(PooledCounts& pooled) {
  for (size_t index = 0; index < kBucketCount; ++index) {
    uint16_t& own = stub_state().counts[index];
    if (own != 0 && own < kFirstListed)
      pooled[index] = std::min<uint32_t>(pooled[index] + std::exchange(own, 0), kMostLimit);
  }
}

void take_due_counts(PooledCounts& pooled) {
  const uint32_t most = std::ranges::max(thread().probes.limits_when_enabled) - 1;
  for (size_t index = 0; index < kBucketCount; ++index) {
    const uint32_t left = pooled[index];
    if (left == 0 || left < most || stub_state().counts[index] != 0) continue;
    stub_state().counts[index] = most;
    pooled[index] = left - most;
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
  restart_count(first);
}

}  // namespace tj::vm
