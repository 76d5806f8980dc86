// The state of the extension, by owner. It is destroyed when the module is unloaded, since compiled code uses none of
// it.
#pragma once

#include "ext/activation.h"
#include "ext/ini.h"
#include "ext/stats_file.h"

namespace tj::ext {

struct Process {
  bool is_loaded_as_zend_extension = false;
  ProcessActivation activation;
  IniOptions ini;
  StatsPath stats_path;
};

// This belongs to the thread which runs PHP.
struct Thread {
  ThreadActivation activation;
};

[[gnu::visibility("hidden")]] extern Process the_process;
[[gnu::visibility("hidden")]] extern constinit Thread the_thread;
inline Process& process() { return the_process; }
inline Thread& thread() { return the_thread; }

}  // namespace tj::ext
