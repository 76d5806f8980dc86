// The state of the extension, by owner. It is destroyed when the module is unloaded, since compiled code uses none of
// it.
#pragma once

#include "ext/activation.h"
#include "ext/ini.h"
#include "ext/stats_file.h"
#include "vm/state/lazy.h"
#include "vm/state/per_thread.h"

namespace tj::ext {

struct Process {
  bool is_loaded_as_zend_extension = false;
  ProcessActivation activation;
  IniOptions ini;
};

// This belongs to a thread which runs PHP.
struct Thread {
  void* engine = nullptr;
  ThreadActivation activation;
  vm::Lazy<StatsPath> stats_path;
};

[[gnu::visibility("hidden")]] extern Process the_process;
[[gnu::visibility("hidden")]] extern TJ_THREAD_LOCAL constinit vm::PerThread<Thread> the_thread;
inline Process& process() { return the_process; }
inline Thread& thread() { return *the_thread; }

}  // namespace tj::ext
