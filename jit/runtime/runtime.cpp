// The runtime's life: processes, requests, and code that goes away.
#include "jit/runtime/runtime.h"

#include <unistd.h>

#include <system_error>

#include "ir/core/arena.h"
#include "jit/runtime/keeping.h"
#include "jit/runtime/membership.h"
#include "jit/runtime/policy.h"
#include "jit/runtime/state.h"
#include "vm/abi/stacks.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/release.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/entry.h"
#include "vm/hooks/long_drives.h"
#include "vm/hooks/server.h"

namespace tj::jit {
namespace {

const void* const* find_callee(const vm::Function* function, vm::CallShape shape) {
  if (!is_enabled() || !has_state() || state().is_stale) return nullptr;
  const CallTarget* target = state().class_cache.target_of(function, shape);
  return target != nullptr ? &target->code : nullptr;
}

// Only a closure's or a script's oplines go in mid-request. Other code checks an identity cell before using those.
void on_code_freed(const vm::Opline* first, size_t count) {
  worker().warm_probes->forget(first, count);
  keeping::forget_code(first);
  if (!has_state()) return;
  for (std::unique_ptr<Profile>& profile : state().profiles.remove(first)) {
    keeping::note_freed(*profile);
    if (state().request_roots.remove(std::move(profile))) state().class_cache.forget_freed_code();
  }
}

// The addresses in lasting code now mean something else. It may have frames, so it is only made unreachable.
void on_shared_code_flushed() {
  worker().warm_probes->clear(true);
  keeping::forget_all_code();
  if (!has_state() || !state().lasting_roots) return;
  state().is_stale = true;
  counters().invalidations += state().lasting_roots->detach_all() + state().request_roots.detach_all();
  state().class_cache.clear(true);
}

// Regions that are running notice the new generation after their next call to the engine.
void on_precaution() {
  if (!has_state()) return;
  if (vm::precautions().exposes_variables) state().profiles.expose_variables();
  state().data.generation = vm::precautions().bits();
  counters().invalidations += state().request_roots.detach_all();
  if (state().lasting_roots) counters().invalidations += state().lasting_roots->detach_all();
}

void drop_request_code() {
  vm::forget_releases();
  state().profiles.thaw();
  state().request_roots.clear();
  state().lasting_roots->drop_retired();
  state().lasting_roots->drop_retired_of_pool();
  state().class_cache.end_request();
  state().binding_cells.end_request();
  state().profiles.clear(false);
}

// After a deploy, lasting code is right but slow: it expects the old classes and functions, and exits at the new.
bool is_time_to_start_afresh() {
  return catalogue() == nullptr && state().binding_cells.surprises() != state().surprises_at_start &&
         state().flush_pace.allows(worker().requests);
}

}  // namespace

State::State(size_t buffer_bytes, bool serves_requests)
    : request_roots(buffer_bytes, false),
      data(worker().pool != nullptr ? *reinterpret_cast<SharedData*>(worker().pool->common.data().data())
                                    : *request_roots.cache.make<SharedData>()),
      routines(emit_routines(worker().pool != nullptr ? worker().pool->common : request_roots.cache.buffer(),
                             {take_exit, finish_call, call_uncompiled, vm::release_quietly, vm::release_now})),
      profiles(serves_requests, {keeping::fingerprint_of, keeping::recall}),
      probes(at_probe),
      class_cache(data.class_cache, data.displaced_answers),
      binding_cells(data.binding_cells) {
  request_roots.cache.keep_contents();
  data.generation = vm::precautions().bits();
  profiles.share(shared_pool());
  listener().on_routines(routines);
  vm::entries() = {routines.enter, find_callee};
  if (serves_requests) lasting_roots.emplace(buffer_bytes, true);
}

Region* State::region_at(const void* address) {
  Region* region = request_roots.cache.region_at(address);
  return region != nullptr || !lasting_roots ? region : lasting_roots->region_at(address);
}

const CallTarget* State::call_target(Profile& profile, const Callee& callee, vm::CallShape shape) {
  const bool is_lasting = profile.is_lasting && (callee.function == nullptr || vm::outlives_request(callee.function));
  return roots(is_lasting).call_target(profile, callee, shape);
}

void drop_lasting_code(uint64_t& counter) {
  counter += state().lasting_roots->detach_all();
  state().waiting.clear();
  state().lasting_roots->clear();
  state().class_cache.clear(true);
  state().binding_cells.clear();
  state().profiles.clear(true);
  state().surprises_at_start = state().binding_cells.surprises();
  state().is_stale = false;
}

bool make_state() {
  try {
    if (!has_state()) worker().state = new State(settings().buffer_size, vm::serves_many_requests());
  } catch (const std::system_error& error) {
    give_up(error.what());
  }
  return has_state();
}

void give_up(const std::string& reason) { process().give_up(reason); }

const void* resolve_binding(const BindingCell* binding) { return state().binding_cells.resolve(*binding); }

void set_listener(Listener& listener) { process().listener = &listener; }

void start_process(void (*give_up)(const std::string& reason)) {
  process().give_up = give_up;
  process().first_id = getpid();
  vm::set_hook_events({on_hot_probe, on_code_freed, on_shared_code_flushed, membership::on_checked});
  vm::watch_fiber_stacks();
  vm::watch_assumptions(on_precaution);
  vm::wrap_drivers();
}

std::optional<std::string> load_libraries() {
  try {
    if (vm::may_change_root()) ir::Arena::load_allocator();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return std::nullopt;
}

void start_request() {
  if (vm::serves_many_requests()) thread().request_start = cpu_time();
  thread().request_number = worker().requests + 1;
  vm::start_main_stack();
  listener().on_request_start();
}

void keep_lessons() {
  // A fatal error may have cut a compilation short.
  if (has_state()) state().profiles.thaw();
  worker().largest_program = std::max(worker().largest_program, vm::program_size());
  keeping::write_if_due();
}

void end_request() {
  // A process that ends with its request has nothing to put in order.
  if (!vm::serves_many_requests()) return;
  worker().warm_probes->clear(false);
  keeping::forget_all_code();
  policy::settle_request(cpu_time() - thread().request_start);
  if (has_state()) drop_request_code();
  membership::end_request();
  if (has_state() && (state().is_stale || is_time_to_start_afresh())) drop_lasting_code(counters().invalidations);
}

void use_idle_time() {
  if (has_state() && state().lasting_roots) compile_waiting_roots();
  membership::report_work();
  ++worker().requests;
}

void set_enabled(bool on) {
  thread().is_enabled = on;
  if (on || !has_state()) return;
  state().request_roots.for_each(Roots::unlink);
  if (state().lasting_roots) state().lasting_roots->for_each(Roots::unlink);
  vm::raise_interrupt();
}

}  // namespace tj::jit
