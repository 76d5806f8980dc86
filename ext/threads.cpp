#include "ext/threads.h"

#include "ext/owners.h"
#include "ext/stats_file.h"
#include "jit/inspect/inspection.h"
#include "jit/runtime/runtime.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::ext {
namespace {

void end_own_thread() {
  if (!vm::kIsThreaded || !the_thread.exists()) return;
  // The main thread has written its file while the module was stopping.
  if (process().activation.has_engine_started && has_thread_served_request()) write_stats_file();
  jit::end_inspected_thread();
  jit::end_thread();
  vm::end_thread();
  the_thread.destroy();
}

#ifdef TJ_THREADED
// Apache's threads end without a word to the engine. The main thread has no such farewell, which would keep the module
// from being unloaded.
void end_with_thread() {
  struct Farewell {
    ~Farewell() { end_own_thread(); }
  };
  if (tsrm_is_main_thread()) return;
  thread_local const Farewell farewell;
}
#else
void end_with_thread() {}
#endif

}  // namespace

void start_thread(void* engine) {
  // A host may start the engine anew on the same thread.
  end_own_thread();
  the_thread.make();
  thread().engine = engine;
  vm::start_thread();
  jit::start_thread();
  jit::start_inspected_thread();
  end_with_thread();
}

void end_thread(void* engine) {
  if (the_thread.exists() && thread().engine == engine) end_own_thread();
}

}  // namespace tj::ext
