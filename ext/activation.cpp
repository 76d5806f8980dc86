#include "ext/activation.h"

#include <sys/mman.h>

#include <atomic>
#include <new>
#include <utility>

#include "jit/runtime/runtime.h"
#include "vm/hooks/conflicts.h"
#include "vm/hooks/hooks.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/server.h"
#include "vm/layout/zend.h"

namespace tj::ext {
namespace {

enum class Phase : uint8_t { EngineStarting, BetweenRequests, ModulesStarting, ScriptRunning };

constexpr char kOtherExecutorReason[] =
    "for this request, another extension has replaced PHP's executor; unload that extension if it always does so";

Phase phase = Phase::EngineStarting;
bool served_request;
bool has_all_conflicts;
std::optional<bool> jit_enabled;  // what the JIT was last told

bool is_wanted;
std::optional<std::string> obstacle;
std::atomic_flag logged_by_process;
std::atomic_flag* obstacle_logged = &logged_by_process;
bool has_other_executor;
bool other_executor_logged;

bool is_in_request() { return phase == Phase::ModulesStarting || phase == Phase::ScriptRunning; }
bool should_run() { return is_wanted && !obstacle && !has_other_executor; }

// All workers inherit an obstacle that is found at start-up, and one of them reports it.
void share_log_flag_between_workers() {
  void* memory = mmap(nullptr, sizeof(std::atomic_flag), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) obstacle_logged = new (memory) std::atomic_flag();
}

void look_for_conflict() {
  if (!obstacle) obstacle = vm::find_conflict();
}

void log_new_reason() {
  if (!is_wanted || should_run()) return;
  const bool was_logged = obstacle ? obstacle_logged->test_and_set() : std::exchange(other_executor_logged, true);
  if (!was_logged) php_log_err(("tracejit is off: " + obstacle.value_or(kOtherExecutorReason)).c_str());
}

// Outside a request the engine may be half torn down, so changes wait for the next one.
void apply() {
  if (is_in_request()) log_new_reason();
  if (phase != Phase::ScriptRunning) return;
  if (const bool enabled = should_run(); jit_enabled != enabled) {
    jit_enabled = enabled;
    jit::set_enabled(enabled);
  }
  vm::set_hooks_enabled(should_run());  // the JIT may just have given up
}

}  // namespace

void set_wanted(bool wanted) {
  is_wanted = wanted;
  apply();
}

void rule_out(const std::string& reason) {
  if (!obstacle) obstacle = reason;
  apply();
}

void yield_to_other_executor() {
  has_other_executor = true;
  apply();
}

std::optional<std::string> disabled_reason() {
  if (!is_wanted) return "tracejit.enable is off";
  if (phase == Phase::EngineStarting) return "PHP is still starting";
  if (!obstacle && has_other_executor) return kOtherExecutorReason;
  return obstacle;
}

void finish_startup() {
  phase = Phase::BetweenRequests;
  look_for_conflict();
  if (!obstacle) obstacle = jit::load_libraries();
  if (obstacle) {
    share_log_flag_between_workers();
  } else if (is_wanted) {
    // Gives preloaded code its stubs once, and not in every worker.
    vm::set_hooks_enabled(true);
    vm::end_hooked_request();
  }
}

void forget_startup() {
  phase = Phase::EngineStarting;
  obstacle.reset();
  if (obstacle_logged != &logged_by_process) munmap(obstacle_logged, sizeof(std::atomic_flag));
  obstacle_logged = &logged_by_process;
}

void start_request() {
  // FPM also calls RINIT outside any request, as soon as a pool has loaded the module.
  if (phase == Phase::EngineStarting || !EG(active)) return;
  // The engine skips our end of a request if another extension fails in its own.
  end_request();
  // An extension's post-startup callback may have run after ours. A replaced executor would hide other conflicts.
  if (!has_all_conflicts && !vm::is_executor_replaced()) {
    has_all_conflicts = true;
    look_for_conflict();
  }
  served_request = true;
  phase = Phase::ModulesStarting;
  vm::start_hooked_request();
  jit::start_request();
  apply();
}

void start_script() {
  phase = Phase::ScriptRunning;
  has_other_executor = vm::is_executor_replaced();
  apply();
}

void end_request() {
  if (!is_in_request()) return;
  phase = Phase::BetweenRequests;
  // A worker's stats file describes the worker, whatever its last request met.
  if (vm::serves_many_requests()) has_other_executor = false;
  vm::end_hooked_request();
  jit::end_request();
}

bool has_served_request() { return served_request; }

}  // namespace tj::ext
