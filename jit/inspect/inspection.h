// What dumps, perf, gdb and the time profile hear of the runtime. None of it does any work unless one of them is on.
#pragma once

namespace tj::jit {

class Listener;

Listener& inspector();

}  // namespace tj::jit
