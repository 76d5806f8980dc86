#include "vm/hooks/buckets.h"

#include <algorithm>
#include <set>

#include "vm/abi/stubs.h"
#include "vm/hooks/entry.h"
#include "vm/layout/zend.h"

namespace tj::vm {

Site tj_buckets[kBucketCount];
uint64_t tj_count_steps[2];
bool tj_callbacks_enabled;
CompiledEntries tj_entries;

namespace {

constexpr uint64_t kHotCount = uint64_t{1} << 63;
constexpr uint64_t kBrinkCount = kHotCount - 1;

HookEvents installed_hook_events;
uint64_t steps_when_enabled[2];
// Ordered, so that freeing code costs by its listed sites and not by its length.
std::set<const Opline*> listed_sites;

uint64_t& count_of(Site& bucket) { return bucket.next ? bucket.count_while_chained : bucket.count; }

Site& find_or_add_site(const Opline* opline) {
  if (Site* site = find_site(opline)) return *site;
  listed_sites.insert(opline);
  Site& bucket = bucket_of(opline);
  Site* site = &bucket;
  if (bucket.opline) {
    site = new Site{};
    site->next = bucket.next;
    bucket.next = site;
    bucket.count = kBrinkCount;
  }
  site->opline = opline;
  return *site;
}

// The site must be listed. The bucket's count starts again.
void unlink_site(const Opline* opline) {
  Site& bucket = bucket_of(opline);
  if (bucket.opline == opline) {
    const Site* second = bucket.next;
    bucket = second ? *second : Site{};
    delete second;
  } else {
    Site* previous = &bucket;
    while (previous->next->opline != opline) previous = previous->next;
    const Site* site = previous->next;
    previous->next = site->next;
    delete site;
  }
  bucket.count = bucket.next ? kBrinkCount : 0;
  bucket.count_while_chained = 0;
}

// Rounded up, so that the count gets hot at the threshold's arrival and not one later.
uint64_t step_for(uint32_t threshold) { return kBrinkCount / std::max(threshold, 1U) + 1; }

}  // namespace

Resume tj_on_count_overflow(Frame* frame, const Opline* opline) {
  const Resume interpret{opline, true};
  Site& bucket = bucket_of(opline);
  if (bucket.next) {
    bucket.count = kBrinkCount;
    if (const Site* site = find_site(opline)) {
      return site->callback ? site->callback(site->state, frame, opline) : interpret;
    }
  }
  const SiteKind kind = site_kind(opline).value_or(SiteKind::Entry);
  if (bucket.next) {
    bucket.count_while_chained += tj_count_steps[static_cast<size_t>(kind)];
    if (bucket.count_while_chained < kHotCount) return interpret;
  }
  count_of(bucket) = 0;
  return installed_hook_events.on_hot ? installed_hook_events.on_hot(frame, opline, kind) : interpret;
}

const HookEvents& hook_events() { return installed_hook_events; }

void set_hook_events(const HookEvents& new_events) { installed_hook_events = new_events; }

void set_thresholds(uint32_t hot_loop, uint32_t hot_entry) {
  steps_when_enabled[static_cast<size_t>(SiteKind::Loop)] = step_for(hot_loop);
  steps_when_enabled[static_cast<size_t>(SiteKind::Entry)] = step_for(hot_entry);
  set_callbacks_enabled(tj_callbacks_enabled);
}

void set_callbacks_enabled(bool enabled) {
  tj_callbacks_enabled = enabled;
  for (size_t kind = 0; kind < std::size(tj_count_steps); ++kind) {
    tj_count_steps[kind] = enabled ? steps_when_enabled[kind] : 0;
  }
}

void call_at_site(const Opline* site, SiteCallback callback, void* state) {
  Site& entry = find_or_add_site(site);
  entry.callback = callback;
  entry.state = state;
}

void link_site(const Opline* site, const Class* scope, const void* code) {
  Site* entry = find_site(site);
  if (entry == nullptr || (code == nullptr && entry->scope != scope)) return;
  entry->scope = scope;
  entry->code = code;
}

void ignore_site(const Opline* site) { find_or_add_site(site).callback = nullptr; }

void count_site(const Opline* site) {
  if (listed_sites.erase(site)) unlink_site(site);
}

void count_all_sites() {
  for (const Opline* site : listed_sites) unlink_site(site);
  listed_sites.clear();
}

void forget_sites(const Opline* first, size_t count) {
  auto site = listed_sites.lower_bound(first);
  while (site != listed_sites.end() && *site < first + count) {
    unlink_site(*site);
    site = listed_sites.erase(site);
  }
  // The next eval gets the same address, and a run of them must not look like one hot script.
  count_of(bucket_of(first)) = 0;
}

}  // namespace tj::vm
