// The state of inspection, by owner. Each tool defines its own part, which is made at its first use.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "vm/state/lazy.h"
#include "vm/state/per_thread.h"

namespace tj::jit {

class Inspector;
class PerfFile;
class TimeProfile;
struct CallerChain;
struct GdbInterface;
struct Sampler;
struct SampleSignal;

// Every member starts as zeros, so the object takes no room in the module's file.
struct InspectedProcess {
  // A process has one file for perf, one list for gdb and one handler for samples. Each is used under this lock.
  std::mutex lock;
  vm::Lazy<PerfFile> perf_file;
  vm::Lazy<GdbInterface> gdb;
  vm::Lazy<SampleSignal> sample_signal;
  bool follows_forks = false;
  vm::Lazy<Inspector> inspector;
  // The caller chain names each of these after a function. Only their addresses are used, so they take no memory.
  std::array<uint8_t, size_t{1} << 18> named_bytes{};
  size_t used_named_bytes = 0;
};

struct InspectedThread {
  bool has_started = false;
  // Only a thread's end destroys it, because a sample may come during exit().
  TimeProfile* time_profile = nullptr;
  vm::Lazy<Sampler> sampler;
  vm::Lazy<CallerChain> caller_chain;
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern constinit InspectedProcess the_inspected_process;
[[gnu::visibility("hidden")]] extern TJ_THREAD_LOCAL constinit vm::PerThread<InspectedThread> the_inspected_thread;
inline InspectedProcess& inspected_process() { return the_inspected_process; }
inline InspectedThread& inspected_thread() { return *the_inspected_thread; }

// Gives null unless the thread is being profiled.
inline TimeProfile* time_profile() { return inspected_thread().time_profile; }

}  // namespace tj::jit
