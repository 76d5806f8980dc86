#include "ext/activation.h"

#include <sys/mman.h>

#include <atomic>
#include <new>

#include "jit/runtime/runtime.h"
#include "vm/conflicts.h"
#include "vm/hooks.h"
#include "vm/loading.h"
#include "vm/zend.h"

namespace tj::ext {
namespace {

bool is_wanted;
std::optional<std::string> obstacle;
std::atomic_flag logged_by_process;
std::atomic_flag* obstacle_logged = &logged_by_process;

bool is_started;
bool in_request;
bool served_request;
std::optional<bool> jit_enabled;  // what the JIT was last told

// All workers inherit an obstacle that is found at start-up, and one of them reports it.
void share_log_flag_between_workers() {
  void* memory = mmap(nullptr, sizeof(std::atomic_flag), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) obstacle_logged = new (memory) std::atomic_flag();
}

void look_for_conflict() {
  if (!obstacle) obstacle = vm::find_conflict();
}

// Outside a request the engine may be half torn down, so changes wait for the next one.
void apply() {
  if (!in_request) return;
  if (is_wanted && obstacle && !obstacle_logged->test_and_set()) php_log_err(("tracejit is off: " + *obstacle).c_str());
  const bool enabled = is_wanted && !obstacle;
  if (jit_enabled != enabled) {
    jit_enabled = enabled;
    jit::set_enabled(enabled);
  }
  vm::set_hooks_enabled(is_wanted && !obstacle);  // the JIT may just have given up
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

std::optional<std::string> disabled_reason() {
  if (!is_wanted) return "tracejit.enable is off";
  if (!is_started) return "PHP is still starting";
  return obstacle;
}

void finish_startup() {
  is_started = true;
  look_for_conflict();
  if (obstacle) {
    share_log_flag_between_workers();
  } else if (is_wanted) {
    // Gives preloaded code its stubs once, and not in every worker.
    vm::set_hooks_enabled(true);
    vm::end_hooked_request();
  }
}

void start_request() {
  if (!is_started) return;
  if (!served_request) look_for_conflict();  // an extension's own post-startup callback may have run after ours
  served_request = true;
  in_request = true;
  vm::start_hooked_request();
  jit::start_request();
  apply();
}

void end_request() {
  if (!in_request) return;
  in_request = false;
  vm::end_hooked_request();
  jit::end_request();
}

bool has_served_request() { return served_request; }

}  // namespace tj::ext
