// Whether the JIT runs: it does during a request's script, if tracejit.enable is on and nothing rules it out.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace tj::ext {

struct ProcessActivation {
  std::atomic<bool> has_engine_started = false;
  std::atomic<bool> has_served_request = false;
  std::optional<std::string> obstacle;  // This is the reason that has ruled the JIT out at start-up.
  // The obstacle is logged once. The flag is in shared memory if all workers inherit the obstacle.
  std::atomic_flag own_log_flag;
  std::atomic_flag* obstacle_logged = &own_log_flag;
  std::atomic_flag other_executor_logged;
};

struct ThreadActivation {
  enum class Phase : uint8_t { OutsideRequest, ModulesStarting, ScriptRunning };

  Phase phase = Phase::OutsideRequest;
  bool is_wanted = false;
  bool has_other_executor = false;
  bool has_served_request = false;
  bool has_all_conflicts = false;       // They have been looked for after every extension's start-up.
  std::optional<std::string> obstacle;  // This one has been met since start-up.
  std::optional<bool> jit_enabled;      // This is what the JIT was last told.
};

// The value of tracejit.enable.
void set_wanted(bool wanted);
// Lasts until PHP shuts down. The first reason stands, and is logged once the JIT is wanted.
void rule_out(const std::string& reason);
// Lasts until the request ends, since a profiler replaces the executor only for the requests that it profiles.
void yield_to_other_executor();
// Empty if the JIT runs.
std::optional<std::string> disabled_reason();

// Requests before this, such as that of preloading, are left alone.
void finish_startup();
// A server may start PHP again without having unloaded the module.
void forget_startup();

// For RINIT. Other modules may run PHP code in theirs, which is left to the interpreter.
void start_request();
// Every module has started the request, and its first script is about to run.
void start_script();
// No more of the request's PHP code can run. RSHUTDOWN is too early: session and stream handlers come after it, and
// they can resume a fiber that is suspended in compiled code.
void end_request();
bool is_in_request();
bool has_served_request();
bool has_thread_served_request();

}  // namespace tj::ext
