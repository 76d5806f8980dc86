// The runtime's life: processes, requests, and code that goes away.
#include "jit/runtime/runtime.h"

#include <numeric>
#include <system_error>

#include "ir/pipeline.h"
#include "jit/runtime/state.h"
#include "vm/frames.h"
#include "vm/release.h"

namespace tj::jit {
namespace {

State* process_state = nullptr;  // never destroyed: exit() may come while compiled code is running
bool enabled = false;
bool has_work_to_drop = false;
void (*report_giving_up)(const std::string& reason) = nullptr;

vm::Resume on_hot(vm::Frame* frame, const vm::Opline* opline, vm::SiteKind /*kind*/) {
  try {
    constexpr RuntimeCalls kCalls{take_exit, finish_call, call_uncompiled, vm::release_quietly, vm::release_now};
    if (process_state == nullptr) process_state = new State(settings().buffer_size, kCalls);
  } catch (const std::system_error& error) {
    give_up(error.what());
    return {opline, true};
  }
  has_work_to_drop = true;
  return on_hot_site(frame, opline);
}

// Only a closure's or a script's oplines go in mid-request. Other code checks an identity cell before using those.
void on_code_freed(const vm::Opline* first, size_t /*count*/) {
  if (process_state == nullptr) return;
  for (std::unique_ptr<Profile>& profile : state().profiles.remove(first)) state().roots.remove(std::move(profile));
}

// Nothing outlives a request, and opcache restarts only between requests.
void on_shared_code_flushed() {}

}  // namespace

State& state() { return *process_state; }
bool is_enabled() { return enabled; }
void give_up(const std::string& reason) { report_giving_up(reason); }

Settings& settings() {
  static Settings current;
  return current;
}

Counters& counters() {
  static auto* const all = new Counters;
  return *all;
}

uint64_t answer_query(const CachedQuery* query, const void* key, const vm::Function* function) {
  return state().roots.answer(*query, key, function);
}

std::span<const std::string_view> pass_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all(ir::pass_names().begin(), ir::pass_names().end());
    all.insert(all.end(), kLoweringPasses.begin(), kLoweringPasses.end());
    return all;
  }();
  return names;
}

void start_process(void (*give_up)(const std::string& reason)) {
  report_giving_up = give_up;
  vm::set_hook_events({on_hot, on_code_freed, on_shared_code_flushed});
  vm::watch_fiber_stacks();
}

void start_request() { vm::reset_native_stack_limit(); }

void end_request() {
  if (!std::exchange(has_work_to_drop, false)) return;
  vm::count_all_sites();
  vm::forget_releases();
  state().roots.clear();
  state().cache.clear();
  state().profiles.clear();
}

void set_enabled(bool on) {
  enabled = on;
  if (on || process_state == nullptr) return;
  state().roots.unlink_all();
  vm::raise_interrupt();
}

Statistics statistics() {
  const Counters& all = counters();
  Statistics result{.counters = {{"traces_compiled", all.traces_compiled},
                                 {"regions_entered", all.regions_entered},
                                 {"exits_taken", std::accumulate(all.exits.begin(), all.exits.end(), uint64_t{0})},
                                 {"code_bytes", all.code_bytes},
                                 {"internal_errors", all.internal_errors},
                                 {"invalidations", all.invalidations}},
                    .compile_seconds = all.compile_seconds,
                    .groups = {{"not_compiled", {all.not_compiled.begin(), all.not_compiled.end()}}, {"exits", {}}}};
  for (size_t kind = 0; kind < kExitKinds; ++kind)
    result.groups.back().second.emplace_back(kExitKindNames[kind], all.exits[kind]);
  if (!settings().count_oplines || process_state == nullptr) return result;

  const Coverage& coverage = state().cache.fixed().coverage;
  result.counters.emplace_back("compiled_oplines", coverage.oplines);
  auto& engine_calls = result.groups.emplace_back("engine_calls", 0).second;
  for (size_t opcode = 0; opcode < coverage.engine_calls.size(); ++opcode) {
    const uint64_t count = coverage.engine_calls[opcode];
    if (count != 0) engine_calls.emplace_back(vm::opcode_name(static_cast<vm::Opcode>(opcode)), count);
  }
  return result;
}

}  // namespace tj::jit
