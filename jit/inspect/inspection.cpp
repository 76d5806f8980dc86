#include "jit/inspect/inspection.h"

#include <pthread.h>

#include "jit/inspect/common/owners.h"
#include "jit/inspect/dump/dump.h"
#include "jit/inspect/gdb/gdb.h"
#include "jit/inspect/perf/caller_chain.h"
#include "jit/inspect/perf/perf_file.h"
#include "jit/inspect/sampler/region_survey.h"
#include "jit/inspect/sampler/sampler.h"
#include "jit/inspect/sampler/time_profile.h"
#include "jit/runtime/events.h"
#include "vm/bytecode/call_stack.h"

namespace tj::jit {
namespace {

bool has_native_tools() { return settings().perf != PerfMode::Off || settings().gdb; }

// Children that only run another program need neither files nor samples.
void follow_fork() {
  if (!the_inspected_thread.exists() || !vm::is_script_forking()) return;
  if (settings().perf != PerfMode::Off) perf_file().follow_fork();
  if (time_profile() != nullptr) restart_sampling();
}

void tell_native_tools(const Root& root, const MachineCode& code, std::span<const Provenance> provenance) {
  if (!has_native_tools()) return;
  CodeMap map = CodeMap::of(root, code, provenance);
  const std::lock_guard lock(inspected_process().lock);
  if (settings().gdb) register_with_gdb(map);
  if (settings().perf != PerfMode::Off) perf_file().add(std::move(map));
}

class InspectedCompilation final : public CompilationListener {
 public:
  InspectedCompilation(uint64_t number, const Root& root, const LoweredRegion& lowered)
      : root_(root), lowered_(lowered), dump_(number, root) {}

  void on_lowered(ir::Graph& graph, BackendOptions& options) override {
    dump_.attach(options);
    if (!has_native_tools() && time_profile() == nullptr) return;
    provenance_ = trace_provenance(root_, graph, lowered_);
    options.keeps_origins = true;
    options.frame_pointer = has_native_tools();
    if (time_profile() == nullptr || settings().profile != ProfileMode::Full) return;
    if (options.assembly_dump == nullptr) options.assembly_dump = &own_assembly_;
    assembly_ = options.assembly_dump;
  }

  void on_emitted(const ir::Graph& graph, const MachineCode* code) override {
    dump_.graph(graph, lowered_);
    if (code == nullptr) return;
    dump_.code();
    if (provenance_.empty()) return;
    count_choices(graph, provenance_);
    if (time_profile() != nullptr) survey_region(root_, provenance_, *code, listing_of(graph), true);
    tell_native_tools(root_, *code, provenance_);
  }

  std::vector<std::byte> notes(const MachineCode& code) override {
    return provenance_.empty() ? std::vector<std::byte>() : pack_source(provenance_, code, lowered_.profiles);
  }

 private:
  std::optional<Listing> listing_of(const ir::Graph& graph) const {
    if (assembly_ == nullptr) return std::nullopt;
    Listing listing = list_graph(graph, provenance_);
    listing.assembly = *assembly_;
    return listing;
  }

  const Root& root_;
  const LoweredRegion& lowered_;
  Dump dump_;
  std::vector<Provenance> provenance_;
  std::string own_assembly_;
  const std::string* assembly_ = nullptr;  // if a listing is wanted
};

}  // namespace

class Inspector final : public Listener {
 public:
  // Not at start-up: a server's workers are forked after that, and a pool has settings of its own.
  void on_request_start() override {
    if (std::exchange(inspected_thread().has_started, true)) return;
    const bool profiles = settings().has_stats_file && settings().profile != ProfileMode::Off;
    if (profiles) start_sampling();
    if (!profiles && settings().perf == PerfMode::Off) return;
    const std::lock_guard lock(inspected_process().lock);
    if (!std::exchange(inspected_process().follows_forks, true)) pthread_atfork(nullptr, nullptr, follow_fork);
  }

  void on_routines(Routines& routines) override {
    if (time_profile() != nullptr) sample_through(routines);
    const std::lock_guard lock(inspected_process().lock);
    for (const RoutineFrame& routine : frames_of(routines)) {
      if (settings().gdb) register_with_gdb(routine);
      if (settings().perf != PerfMode::Off) perf_file().add(CodeMap::of(routine));
    }
    if (settings().gdb) register_stubs_with_gdb();
    if (settings().perf == PerfMode::Jitdump) chain_callers_on_entry(routines);
  }

  void on_recorded(const Profile& profile, const vm::Instr& instr, uint32_t depth) override {
    if ((settings().dump & kDumpTrace) != 0) dump_step(profile, instr, depth);
  }

  std::unique_ptr<CompilationListener> on_compilation(uint64_t number, const Root& root,
                                                      const LoweredRegion& lowered) override {
    return std::make_unique<InspectedCompilation>(number, root, lowered);
  }

  void on_adopted(const Root& root, const RegionRecord& record, std::span<Profile* const> profiles) override {
    const RegionSource source = unpack_source(record, profiles);
    if (time_profile() != nullptr) survey_region(root, source.provenance, source.code, std::nullopt, false);
    tell_native_tools(root, source.code, source.provenance);
  }

  void on_not_compiled(const Root& root, std::string_view reason) override {
    if (time_profile() != nullptr) survey_refusal(root, reason);
  }

  void on_internal_error(const Root& root, const char* invariant) override {
    if (settings().verify || settings().dump != 0) dump_failure(root, invariant);
  }

  void on_exit(const uint8_t* return_address, ExitKind kind) override {
    if (time_profile() != nullptr) time_profile()->count_exit(return_address, kind);
  }
};

Listener& inspector() { return *inspected_process().inspector; }

void start_inspected_thread() { the_inspected_thread.make(); }

void end_inspected_thread() {
  stop_sampling();
  delete std::exchange(inspected_thread().time_profile, nullptr);
  the_inspected_thread.destroy();
}

}  // namespace tj::jit
