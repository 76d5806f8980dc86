// The state of vm/ that belongs to the process: its hooks, and what it has learnt of the engine.
// What the stubs read by name lies outside it; scripts/check-globals lists that.
#pragma once

#include <optional>

#include "vm/hooks/assumptions.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/probes.h"
#include "vm/hooks/shared_cache.h"
#include "vm/hooks/signals.h"
#include "vm/layout/layout.h"
#include "vm/state/learnt.h"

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
  std::optional<BuiltinHandler> finish_request;  // It is null in any server but FPM.
  Learnt own_learnt{};
  Learnt* shared_learnt = nullptr;

  Learnt& learnt() { return shared_learnt != nullptr ? *shared_learnt : own_learnt; }
};

[[gnu::visibility("hidden")]] extern constinit Process the_process;
inline Process& process() { return the_process; }

}  // namespace tj::vm
