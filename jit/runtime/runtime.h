// The JIT as the extension sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jit/config/settings.h"

namespace tj::jit {

std::span<const std::string_view> pass_names();

class Listener;

// These come first and last on each thread that runs PHP. The second is only for a thread-safe PHP.
void start_thread();
void end_thread();

// It must come before the first request, even in a process whose hooks cannot be installed.
void set_listener(Listener& listener);
// Connects to the hooks. `give_up` is called if the JIT finds that it cannot work in this process at all.
void start_process(void (*give_up)(const std::string& reason));
// Loads the compiler's libraries now if they may be out of reach at the first compilation. Gives why that failed.
std::optional<std::string> load_libraries();
// Both are for the process that forks a server's workers: after every extension has started, and at its end.
void prepare_sharing();
void stop_sharing();

void start_request();
// Before a request ends, while its classes still exist. All its PHP code must have run.
void keep_lessons();
// Frees the request's machine code, so none of its PHP code may run any more, not even in a suspended fiber.
void end_request();
// After that, while the request's classes and functions still exist.
void use_idle_time();
// Turning it off also makes running regions leave, at their next loop edge.
void set_enabled(bool enabled);

// Why profiles are not kept, or not all used, with the remedy after a semicolon. The second reads every file.
std::optional<std::string> cache_problem();
std::optional<std::string> examine_cache();

// All since the worker began.
struct Statistics {
  std::vector<std::pair<std::string_view, uint64_t>> counters;  // traces_compiled, regions_entered, ...
  double compile_seconds = 0;
  // Named groups of counts by reason, such as why roots were left to the interpreter.
  std::vector<std::pair<std::string_view, std::vector<std::pair<std::string, uint64_t>>>> groups;
};
Statistics statistics();

// Of the workers that share code with this one, since the server began. A process that shares none is a pool of one.
struct PoolStatistics {
  std::optional<std::string> problem;  // why it shares none
  uint64_t workers = 1;
  uint64_t requests = 0;
  uint64_t generations = 0;
  uint64_t regions = 0;
  uint64_t compilations = 0;
  uint64_t code_bytes = 0;
  uint64_t memory_bytes = 0;  // of shared code and tables
  uint64_t queue = 0;
  uint64_t exits = 0;
  uint64_t errors = 0;
  double compile_seconds = 0;
};
PoolStatistics pool_statistics();

}  // namespace tj::jit
