#include "vm/state/process.h"
#include "vm/state/thread.h"

namespace tj::vm {

constinit Process the_process;
constinit Thread the_thread;

void share_learnt(Learnt* learnt) { process().shared_learnt = learnt; }

}  // namespace tj::vm
