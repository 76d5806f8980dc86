#include "vm/hooks/signals.h"

#include <unistd.h>

#include <utility>

#include "vm/layout/zend.h"
#include "vm/state/per_thread.h"
#include "vm/state/process.h"

namespace tj::vm {
namespace {

// A server's threads have no use for it, and may outlive the engine.
zend_internal_function* signal_function() {
  if (kIsThreaded && gettid() != getpid()) return nullptr;
  return static_cast<zend_internal_function*>(zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("pcntl_signal")));
}

ZEND_NAMED_FUNCTION(watching_handler) {
  const SignalWatch& watch = process().signal_watch;
  zval* signal = ZEND_CALL_ARG(execute_data, 1);
  if (ZEND_NUM_ARGS() > 0 && Z_TYPE_P(signal) <= IS_STRING && zval_get_long(signal) == watch.signal) watch.on_claim();
  watch.engine_handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

}  // namespace

void watch_signal_claims(int signal, void (*callback)()) {
  zend_internal_function* function = signal_function();
  if (function == nullptr || function->type != ZEND_INTERNAL_FUNCTION) return;
  process().signal_watch = {signal, callback, std::exchange(function->handler, watching_handler)};
}

void stop_watching_signal_claims() {
  zend_internal_function* function = signal_function();
  if (function != nullptr && function->type == ZEND_INTERNAL_FUNCTION && function->handler == watching_handler)
    function->handler = process().signal_watch.engine_handler;
}

}  // namespace tj::vm
