// The state of inspection, by owner. None of it takes memory until a tool is on.
#pragma once

#include "jit/inspect/perf/caller_chain.h"
#include "jit/inspect/sampler/sampler.h"
#include "vm/state/lazy.h"

namespace tj::jit {

class Inspector;
class PerfFile;
class TimeProfile;
struct GdbInterface;

// Every member starts as zeros, so the object takes no room in the module's file.
struct InspectedProcess {
  vm::Lazy<Inspector> inspector;
  vm::Lazy<PerfFile> perf_file;
  vm::Lazy<GdbInterface> gdb;
  // It is never destroyed, because a sample may come during exit().
  TimeProfile* time_profile = nullptr;
  Sampler sampler;
  CallerChain caller_chain;
};

struct InspectedThread {
  SampleTiming timing;
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern constinit InspectedProcess the_inspected_process;
[[gnu::visibility("hidden")]] extern constinit InspectedThread the_inspected_thread;
inline InspectedProcess& inspected_process() { return the_inspected_process; }
inline InspectedThread& inspected_thread() { return the_inspected_thread; }

// Gives null unless the process is being profiled.
inline TimeProfile* time_profile() { return inspected_process().time_profile; }

}  // namespace tj::jit
