// The process's table of what each site does, as the stubs read it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "vm/bytecode/bytecode.h"
#include "vm/hooks/hooks.h"

namespace tj::vm {

// A bucket, or a link in a bucket's chain. Counted sites are not listed: those of one bucket share its count.
// It holds no handler: while the hooks are off it can go stale, and the stub must still run the right one.
struct alignas(64) Site {
  const Opline* opline;  // null in a bucket that lists no site
  // A stub adds a step, and leaves its fast path when the top bit is set. A bucket with a chain keeps this at the
  // brink, so that stubs need no test for chains.
  uint64_t count;
  SiteCallback callback;  // null for an ignored site
  void* state;
  Site* next;
  uint64_t count_while_chained;
  // If set, a frame of this scope goes straight here rather than to the callback.
  const void* code;
  const Class* scope;
};

constexpr size_t kBucketCount = size_t{1} << 15;

extern "C" {
extern Site tj_buckets[kBucketCount];
extern uint64_t tj_count_steps[2];  // by SiteKind; zero while callbacks are off
extern bool tj_callbacks_enabled;
Resume tj_on_count_overflow(Frame* frame, const Opline* opline);
}

inline Site& bucket_of(const Opline* opline) {
  return tj_buckets[(reinterpret_cast<uintptr_t>(opline) >> kOplineShift) % kBucketCount];
}

inline Site* find_site(const Opline* opline) {
  Site* site = &bucket_of(opline);
  while (site != nullptr && site->opline != opline) site = site->next;
  return site;
}

// Null unless a frame of this scope can enter compiled code there at once.
inline const void* code_at(const Opline* opline, const Class* scope) {
  const Site* site = find_site(opline);
  return site != nullptr && site->scope == scope ? site->code : nullptr;
}

const HookEvents& hook_events();
void set_callbacks_enabled(bool enabled);
// The sites among these oplines go back to counting. The oplines are not read.
void forget_sites(const Opline* first, size_t count);

}  // namespace tj::vm
