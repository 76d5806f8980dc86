// Each thread of a thread-safe PHP has a JIT of its own, from the engine's start there to its end or the thread's.
#pragma once

namespace tj::ext {

// It must come before anything else of the module's on this thread. `engine` stands for the thread's engine.
void start_thread(void* engine);
// The engine calls this from the main thread too, for threads that have gone. It then does nothing.
void end_thread(void* engine);

}  // namespace tj::ext
