// The process's settings and counters. They are kept apart from the runtime's Process, which the folders between the
// two must not depend on.
#include "jit/config/counters.h"
#include "jit/config/settings.h"

namespace tj::jit {
namespace {

struct Config {
  Settings settings;
  Counters counters;
};

constinit Config the_config;

}  // namespace

Settings& settings() { return the_config.settings; }
Counters& counters() { return the_config.counters; }

}  // namespace tj::jit
