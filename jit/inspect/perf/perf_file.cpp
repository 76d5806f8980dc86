#include "jit/inspect/perf/perf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "jit/config/settings.h"
#include "jit/inspect/common/owners.h"
#include "jit/inspect/perf/jitdump.h"

namespace tj::jit {
namespace {

bool is_jitdump() { return settings().perf == PerfMode::Jitdump; }

}  // namespace

PerfFile& perf_file() { return *inspected_process().perf_file; }

void PerfFile::add(CodeMap code) {
  if (owner_ != getpid()) create();
  write(known_.add(std::move(code)));
}

void PerfFile::follow_fork() {
  if (owner_ != 0 && owner_ != getpid()) create();
}

void PerfFile::create() {
  owner_ = getpid();
  if (file_ >= 0) close(file_);
  const std::string id = std::to_string(owner_);
  path_ = is_jitdump() ? "/tmp/jit-" + id + ".dump" : "/tmp/perf-" + id + ".map";
  // What an earlier process with this id has left is out of date. O_EXCL follows no link.
  unlink(path_.c_str());
  file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
  if (file_ < 0) return fail("create");
  if (is_jitdump()) {
    write(jitdump::header().view());
    // perf finds the file by an executable mapping of it, which stays so that it can attach later.
    if (file_ >= 0 && mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file_, 0) == MAP_FAILED) return fail("map");
  }
  for (const auto& [start, code] : known_.entries()) write(code);
}

void PerfFile::write(const CodeMap& code) {
  if (is_jitdump()) return write(jitdump::records(code, loads_).view());
  if (file_ >= 0 &&
      dprintf(file_, "%lx %x %s\n", reinterpret_cast<uintptr_t>(code.start), code.size, code.name.c_str()) < 0)
    fail("write");
}

void PerfFile::write(std::string_view bytes) {
  while (file_ >= 0 && !bytes.empty()) {
    const ssize_t written = ::write(file_, bytes.data(), bytes.size());
    if (written < 0) return fail("write");
    bytes.remove_prefix(written);
  }
}

void PerfFile::fail(const char* action) {
  std::fprintf(stderr, "tracejit: cannot %s %s: %s\n", action, path_.c_str(), std::strerror(errno));
  if (file_ >= 0) close(std::exchange(file_, -1));
}

}  // namespace tj::jit
