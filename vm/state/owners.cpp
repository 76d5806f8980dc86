#include "vm/layout/zend.h"
#include "vm/state/process.h"
#include "vm/state/thread.h"

extern "C" {
ZEND_TSRMLS_CACHE_DEFINE()
}

namespace tj::vm {

constinit Process the_process;
TJ_THREAD_LOCAL constinit PerThread<Thread> the_thread;

void start_thread() {
  ZEND_TSRMLS_CACHE_UPDATE();
  the_thread.make();
  tj_stub_state.make();
  stub_state().current_frame = &EG(current_execute_data);
  examine_heap();
}

void end_thread() {
  count_all_probes();
  tj_stub_state.destroy();
  the_thread.destroy();
}

void share_learnt(Learnt* learnt) { thread().shared_learnt = learnt; }

}  // namespace tj::vm
