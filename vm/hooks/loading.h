// Puts the hooks into the engine, so that code gets its stubs as it is loaded. For the module's life cycle.
#pragma once

#include <atomic>
#include <cstdint>

#include "vm/state/lazy.h"

struct _zend_extension;

namespace tj::vm {

struct LoadingEvents {
  // Every extension has started and preloading is over. No worker has been forked yet.
  void (*on_engine_started)();
  // The request has compiled its first script since every module's RINIT. Hooks must not be turned on sooner, because
  // opcache may restart in its RINIT.
  void (*on_script_starting)();
  // Found at a later compilation, while the hooks are on.
  void (*on_executor_replaced)();
};

struct LoadingHooks {
  struct Wrapped;

  LoadingEvents events{};
  Lazy<Wrapped> next;
  std::atomic<bool> preloaded_code_lacks_stubs = false;
};

// What the hooks know of the current request. All of it is reset when the request ends.
struct RequestLoading {
  bool awaits_script = false;
  bool has_loaded_script = false;
  bool had_hooks = false;
  bool code_lacks_stubs = false;
  // Early code is what a module's RINIT has loaded, as session.auto_start can.
  bool early_code_lacks_stubs = false;
  // A fatal error leaves this too high until the request ends, which only makes other workers wait with their stubs.
  unsigned compilations_running = 0;
  uint64_t patched_oplines = 0;
  uint64_t freed_oplines = 0;
};

// For MINIT. Registers a Zend extension with the names in `identity`. Sets errno on failure.
bool install_hooks(const LoadingEvents& events, const _zend_extension& identity);
// For MSHUTDOWN.
void uninstall_hooks();
// For RINIT, before the hooks are turned on.
void start_hooked_request();
// Turns the hooks off, and turning them on for the next request costs nothing.
void end_hooked_request();

}  // namespace tj::vm
