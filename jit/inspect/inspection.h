// What dumps, perf, gdb and the time profile hear of the runtime. None of it does any work unless one of them is on.
#pragma once

namespace tj::jit {

class Listener;

Listener& inspector();
// These come first and last on each thread that runs PHP. The second is only for a thread-safe PHP.
void start_inspected_thread();
void end_inspected_thread();

}  // namespace tj::jit
