// Notice of a script's own use of signals.
#pragma once

namespace tj::vm {

// The callback runs just before pcntl_signal() gives this signal a handler or an action.
void watch_signal_claims(int signal, void (*callback)());
// Must come before the module is unloaded.
void stop_watching_signal_claims();

}  // namespace tj::vm
