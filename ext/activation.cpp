#include "ext/activation.h"

#include <sys/mman.h>

#include <atomic>
#include <new>
#include <utility>

#include "ext/owners.h"
#include "jit/runtime/runtime.h"
#include "vm/helpers/huge_pages.h"
#include "vm/hooks/conflicts.h"
#include "vm/hooks/hooks.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/server.h"
#include "vm/layout/zend.h"

namespace tj::ext {
namespace {

using Phase = ThreadActivation::Phase;

constexpr char kOtherExecutorReason[] =
    "for this request, another extension has replaced PHP's executor; unload that extension if it always does so";

ProcessActivation& of_process() { return process().activation; }
ThreadActivation& of_thread() { return thread().activation; }

std::optional<std::string>& obstacle() {
  return of_process().obstacle || !of_process().has_engine_started ? of_process().obstacle : of_thread().obstacle;
}

bool should_run() { return of_thread().is_wanted && !obstacle() && !of_thread().has_other_executor; }

// All workers inherit an obstacle that is found at start-up, and one of them reports it.
void share_log_flag_between_workers() {
  void* memory = mmap(nullptr, sizeof(std::atomic_flag), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) of_process().obstacle_logged = new (memory) std::atomic_flag();
}

void look_for_conflict() {
  if (!obstacle()) obstacle() = vm::find_conflict();
}

void log_new_reason() {
  if (!of_thread().is_wanted || should_run()) return;
  const bool was_logged =
      (obstacle() ? *of_process().obstacle_logged : of_process().other_executor_logged).test_and_set();
  if (!was_logged) php_log_err(("tracejit is off: " + obstacle().value_or(kOtherExecutorReason)).c_str());
}

// Outside a request the engine may be half torn down, so changes wait for the next one.
void apply() {
  if (is_in_request()) log_new_reason();
  if (of_thread().phase != Phase::ScriptRunning) return;
  if (const bool enabled = should_run(); of_thread().jit_enabled != enabled) {
    of_thread().jit_enabled = enabled;
    jit::set_enabled(enabled);
  }
  vm::set_hooks_enabled(should_run());  // the JIT may just have given up
  // A server keeps its chunks from one request to the next, so it would only use more memory.
  vm::set_huge_pages(should_run() && jit::settings().huge_pages && !vm::serves_many_requests());
}

}  // namespace

void set_wanted(bool wanted) {
  of_thread().is_wanted = wanted;
  apply();
}

void rule_out(const std::string& reason) {
  if (!obstacle()) obstacle() = reason;
  apply();
}

void yield_to_other_executor() {
  of_thread().has_other_executor = true;
  apply();
}

std::optional<std::string> disabled_reason() {
  if (!of_thread().is_wanted) return "tracejit.enable is off";
  if (!of_process().has_engine_started) return "PHP is still starting";
  if (!obstacle() && of_thread().has_other_executor) return kOtherExecutorReason;
  return obstacle();
}

void finish_startup() {
  of_thread().phase = Phase::OutsideRequest;
  look_for_conflict();
  if (!obstacle()) obstacle() = jit::load_libraries();
  of_process().has_engine_started = true;
  if (of_process().obstacle) {
    return share_log_flag_between_workers();
  }
  jit::prepare_sharing();
  if (of_thread().is_wanted) {
    // Gives preloaded code its stubs once, and not in every worker.
    vm::set_hooks_enabled(true);
    vm::end_hooked_request();
  }
}

void forget_startup() {
  of_process().has_engine_started = false;
  of_thread().phase = Phase::OutsideRequest;
  of_process().obstacle.reset();
  of_thread().obstacle.reset();
  if (of_process().obstacle_logged != &of_process().own_log_flag)
    munmap(of_process().obstacle_logged, sizeof(std::atomic_flag));
  of_process().obstacle_logged = &of_process().own_log_flag;
}

void start_request() {
  // FPM also calls RINIT outside any request, as soon as a pool has loaded the module.
  if (!of_process().has_engine_started || !EG(active)) return;
  // The engine skips our end of a request if another extension fails in its own.
  end_request();
  // An extension's post-startup callback may have run after ours. A replaced executor would hide other conflicts.
  if (!of_thread().has_all_conflicts && !vm::is_executor_replaced()) {
    of_thread().has_all_conflicts = true;
    look_for_conflict();
  }
  if (!std::exchange(of_thread().has_served_request, true)) of_process().has_served_request = true;
  of_thread().phase = Phase::ModulesStarting;
  vm::start_hooked_request();
  jit::start_request();
  apply();
}

void start_script() {
  of_thread().phase = Phase::ScriptRunning;
  of_thread().has_other_executor = vm::is_executor_replaced();
  apply();
}

void end_request() {
  if (!is_in_request()) return;
  of_thread().phase = Phase::OutsideRequest;
  // A worker's stats file describes the worker, whatever its last request met.
  if (vm::serves_many_requests()) of_thread().has_other_executor = false;
  vm::set_huge_pages(false);
  vm::end_hooked_request();
  jit::end_request();
}

bool is_in_request() {
  return of_thread().phase == Phase::ModulesStarting || of_thread().phase == Phase::ScriptRunning;
}

bool has_served_request() { return of_process().has_served_request; }
bool has_thread_served_request() { return of_thread().has_served_request; }

}  // namespace tj::ext
