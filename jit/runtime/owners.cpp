#include "ir/core/arena.h"
#include "jit/runtime/runtime.h"
#include "jit/runtime/state.h"

namespace tj::jit {

constinit Process the_process;
TJ_THREAD_LOCAL constinit vm::PerThread<Worker> the_worker;
TJ_THREAD_LOCAL constinit vm::PerThread<Thread> the_thread;

void start_thread() {
  start_config();
  the_worker.make();
  the_thread.make();
  // The first thread finds out for itself, once PHP has started.
  if (vm::kIsThreaded) *worker().sharing_problem = "each thread of a server compiles for itself";
}

void end_thread() {
  delete std::exchange(worker().state, nullptr);
  delete std::exchange(worker().pool, nullptr);
  ir::Arena::end_thread();
  the_thread.destroy();
  the_worker.destroy();
  end_config();
}

}  // namespace tj::jit
