#include "jit/inspect/inspection.h"

#include <pthread.h>

#include "jit/inspect/gdb/gdb.h"
#include "jit/inspect/perf/caller_chain.h"
#include "jit/inspect/perf/perf_file.h"
#include "jit/inspect/sampler/region_survey.h"
#include "jit/inspect/sampler/sampler.h"
#include "jit/runtime/runtime.h"
#include "vm/bytecode/call_stack.h"

namespace tj::jit {
namespace {

bool has_native_tools() { return settings().perf != PerfMode::Off || settings().gdb; }

// Children that only run another program need neither files nor samples.
void follow_fork() {
  if (!vm::is_script_forking()) return;
  if (settings().perf != PerfMode::Off) perf_file().follow_fork();
  if (time_profile != nullptr) restart_sampling();
}

}  // namespace

// Not at start-up: a server's workers are forked after that, and a pool has settings of its own.
void start_inspecting() {
  static bool is_started = false;
  if (std::exchange(is_started, true)) return;
  const bool profiles = settings().has_stats_file && settings().profile != ProfileMode::Off;
  if (profiles) start_sampling();
  if (profiles || settings().perf != PerfMode::Off) pthread_atfork(nullptr, nullptr, follow_fork);
}

Routines inspected(Routines routines) {
  if (time_profile != nullptr) sample_through(routines);
  for (const RoutineFrame& routine : frames_of(routines)) {
    if (settings().gdb) register_with_gdb(routine);
    if (settings().perf == PerfMode::Jitdump) perf_file().add(CodeMap::of(routine));
  }
  if (settings().gdb) register_stubs_with_gdb();
  if (settings().perf == PerfMode::Jitdump) chain_callers_on_entry(routines);
  return routines;
}

Inspection::Inspection(const Root& root, ir::Graph& graph, const LoweredRegion& lowered, BackendOptions& options)
    : root_(root), graph_(graph) {
  if (!has_native_tools() && time_profile == nullptr) return;
  provenance_ = trace_provenance(root, graph, lowered);
  options.keeps_origins = true;
  options.frame_pointer = has_native_tools();
  if (time_profile == nullptr || settings().profile != ProfileMode::Full) return;
  listing_ = list_graph(graph, provenance_);
  if (options.assembly_dump == nullptr) options.assembly_dump = &own_assembly_;
  assembly_ = options.assembly_dump;
}

void Inspection::publish(const MachineCode& code) {
  if (provenance_.empty()) return;
  if (listing_) listing_->assembly = *assembly_;
  if (time_profile != nullptr) survey_region(root_, graph_, provenance_, code, std::move(listing_));
  if (!has_native_tools()) return;
  CodeMap map = CodeMap::of(root_, code, provenance_);
  if (settings().gdb) register_with_gdb(map);
  if (settings().perf != PerfMode::Off) perf_file().add(std::move(map));
}

void note_not_compiled(const Root& root, std::string_view reason) {
  if (time_profile != nullptr) survey_refusal(root, reason);
}

}  // namespace tj::jit
