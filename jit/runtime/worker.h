// The state of the runtime that outlasts a request. A *worker* is a process, or one thread of a thread-safe PHP.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jit/runtime/account.h"
#include "jit/runtime/warm_probes.h"
#include "vm/state/lazy.h"
#include "vm/state/per_thread.h"

namespace tj::jit {

class Listener;
class Pool;
struct Keeper;
struct State;

struct Worker {
  // It is null until the first opline is worth recording. Only a thread's end destroys it, since exit() may come while
  // compiled code is running.
  State* state = nullptr;
  Pool* pool = nullptr;  // It is null unless the process is part of a server that can share code.
  vm::Lazy<std::string> sharing_problem;
  Account account;
  vm::Lazy<WarmProbes> warm_probes;
  vm::Lazy<Keeper> keeper;
  uint64_t requests = 0;
  uint64_t largest_program = 0;              // in oplines, of any request so far
  std::vector<std::string_view> pass_names;  // It is filled at its first use.
};

// These are set at the module's start.
struct Process {
  Listener* listener = nullptr;
  void (*give_up)(const std::string& reason) = nullptr;
  pid_t first_id = 0;  // Any other process is a fork.
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern constinit Process the_process;
[[gnu::visibility("hidden")]] extern TJ_THREAD_LOCAL constinit vm::PerThread<Worker> the_worker;
inline Process& process() { return the_process; }
inline Worker& worker() { return *the_worker; }

}  // namespace tj::jit
