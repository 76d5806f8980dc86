// A worker's settings and counters. They are kept apart from the runtime's Worker, which the folders between the
// two must not depend on.
#include "jit/config/counters.h"
#include "jit/config/settings.h"
#include "vm/state/per_thread.h"

namespace tj::jit {
namespace {

struct Config {
  Settings settings;
  Counters counters;
};

TJ_THREAD_LOCAL constinit vm::PerThread<Config> the_config;

}  // namespace

void start_config() { the_config.make(); }
void end_config() { the_config.destroy(); }
Settings& settings() { return (*the_config).settings; }
Counters& counters() { return (*the_config).counters; }

}  // namespace tj::jit
