// The state of the runtime that belongs to the thread which runs PHP.
#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <optional>
#include <vector>

#include "vm/state/lazy.h"
#include "vm/state/per_thread.h"

namespace tj::jit {

// The processor's time that this thread has had. Unlike the wall clock, it says the same on a busy machine.
inline std::chrono::nanoseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// A request may spend only so much time on compiling. This is where its account begins.
struct Allowance {
  std::optional<uint64_t> request;  // This is the number of the last request that asked.
  std::chrono::duration<double> compile_time_at_start{};
  uint32_t recorded_at_start = 0;
  uint32_t oplines_to_record = 0;  // as of the last look at the clock
  uint32_t refusals = 0;
};

struct StressRandom;

struct Thread {
  bool is_enabled = false;
  std::chrono::nanoseconds request_start{};  // in a server
  uint64_t request_number = 0;               // In a pool it counts the requests of all workers.
  Allowance allowance;
  // This many words were on the stacks at the last search for running regions, which tells what the next will cost.
  size_t last_stack_words = 0;
  uint64_t destroyed_regions = 0;
  // An exit keeps its values here while it builds objects. They would leak from the stack, since an allocation that
  // reaches the memory limit does not return.
  std::vector<uint64_t> rebuilt_values;
  vm::Lazy<StressRandom> stress_random;
};

[[gnu::visibility("hidden")]] extern TJ_THREAD_LOCAL constinit vm::PerThread<Thread> the_thread;
inline Thread& thread() { return *the_thread; }

}  // namespace tj::jit
