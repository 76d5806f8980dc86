#include "ext/owners.h"

namespace tj::ext {

Process the_process;
constinit Thread the_thread;

}  // namespace tj::ext
