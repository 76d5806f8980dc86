// The state of vm/ that belongs to the process: its hooks. They are set while it has one thread.
#pragma once

#include "vm/hooks/assumptions.h"
#include "vm/hooks/hooks.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/long_drives.h"
#include "vm/hooks/shared_cache.h"
#include "vm/hooks/signals.h"

namespace tj::vm {

struct Process {
  HookEvents events{};
  LoadingHooks loading;
  shared_cache::ProcessView cache;
  Watchers watchers;
  WrappedDrivers drivers{};
  SignalWatch signal_watch;
};

[[gnu::visibility("hidden")]] extern constinit Process the_process;
inline Process& process() { return the_process; }

}  // namespace tj::vm
