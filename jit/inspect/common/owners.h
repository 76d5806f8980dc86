// The state of inspection, by owner. Each tool defines its own part, which is made at its first use.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "vm/state/lazy.h"

namespace tj::jit {

class Inspector;
class PerfFile;
class TimeProfile;
struct CallerChain;
struct GdbInterface;
struct Sampler;
struct SampleTiming;

// Every member starts as zeros, so the object takes no room in the module's file.
struct InspectedProcess {
  vm::Lazy<Inspector> inspector;
  vm::Lazy<PerfFile> perf_file;
  vm::Lazy<GdbInterface> gdb;
  // It is never destroyed, because a sample may come during exit().
  TimeProfile* time_profile = nullptr;
  vm::Lazy<Sampler> sampler;
  vm::Lazy<CallerChain> caller_chain;
  // The caller chain names each of these after a function. Only their addresses are used, so they take no memory.
  std::array<uint8_t, size_t{1} << 18> named_bytes{};
};

struct InspectedThread {
  vm::Lazy<SampleTiming> timing;
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern constinit InspectedProcess the_inspected_process;
[[gnu::visibility("hidden")]] extern constinit InspectedThread the_inspected_thread;
inline InspectedProcess& inspected_process() { return the_inspected_process; }
inline InspectedThread& inspected_thread() { return the_inspected_thread; }

// Gives null unless the process is being profiled.
inline TimeProfile* time_profile() { return inspected_process().time_profile; }

}  // namespace tj::jit
