// Notice of a script's own use of signals.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

struct SignalWatch {
  int signal = 0;
  void (*on_claim)() = nullptr;
  BuiltinHandler engine_handler = nullptr;  // This is pcntl_signal() itself.
};

// The callback runs just before pcntl_signal() gives this signal a handler or an action.
void watch_signal_claims(int signal, void (*callback)());
// Must come before the module is unloaded.
void stop_watching_signal_claims();

}  // namespace tj::vm
