// The state of vm/ that belongs to the process: its hooks, and what it has learnt of the engine.
// What the stubs read by name lies outside it; scripts/check-globals lists that.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "vm/helpers/iterators.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/probes.h"
#include "vm/hooks/shared_cache.h"
#include "vm/hooks/signals.h"
#include "vm/layout/layout.h"
#include "vm/state/lazy.h"

struct _zend_object_handlers;

namespace tj::vm {

struct Process {
  ProbeTable probes;
  LoadingHooks loading;
  shared_cache::ProcessView cache;
  Assumptions assumptions;
  SignalWatch signal_watch;

  // Each of the rest is learnt at its first use.
  std::optional<Layout> layout;
  std::optional<ptrdiff_t> main_stack_bytes;
  std::optional<BuiltinHandler> finish_request;           // It is null in any server but FPM.
  std::array<IteratorIdentity, 2> iterator_identities{};  // The index is an IteratorKind.
  int32_t fixed_array_offset = 0;
  // The handlers are null for a built-in class whose objects have been seen with different ones.
  Lazy<std::unordered_map<const Class*, const _zend_object_handlers*>> handlers_of_builtins;
};

[[gnu::visibility("hidden")]] extern constinit Process the_process;
inline Process& process() { return the_process; }

}  // namespace tj::vm
