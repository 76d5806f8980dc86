// Puts the hooks into the engine, so that code gets its stubs as it is loaded. For the module's life cycle.
#pragma once

struct _zend_extension;

namespace tj::vm {

struct LoadingEvents {
  // Every extension has started and preloading is over. No worker has been forked yet.
  void (*on_engine_started)();
  // Found while the hooks are on, by which time an extension's RINIT or a script may have done it.
  void (*on_executor_replaced)();
};

// For MINIT. Registers a Zend extension with the names in `identity`. Sets errno on failure.
bool install_hooks(const LoadingEvents& events, const _zend_extension& identity);
// For MSHUTDOWN.
void uninstall_hooks();
// For RINIT, before the hooks are turned on.
void start_hooked_request();
// For RSHUTDOWN. Turns the hooks off, and turning them on for the next request costs nothing.
void end_hooked_request();

}  // namespace tj::vm
