#include "jit/inspect/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "jit/inspect/dump.h"

namespace tj::jit {

void write_perf_map(const Root& root, const MachineCode& code) {
  // A forked child has a file of its own, and a map from an earlier process with this id is out of date.
  static pid_t owner = 0;
  static int file = -1;
  if (owner != getpid()) {
    owner = getpid();
    if (file >= 0) close(file);
    const std::string path = "/tmp/perf-" + std::to_string(owner) + ".map";
    unlink(path.c_str());
    file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) std::fprintf(stderr, "tracejit: cannot create %s: %s\n", path.c_str(), std::strerror(errno));
  }
  if (file >= 0)
    dprintf(file, "%lx %x %s\n", reinterpret_cast<uintptr_t>(code.start), code.size, describe(root).c_str());
}

}  // namespace tj::jit
