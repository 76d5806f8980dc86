// What happens at an exit: the frames are brought up to date, and a hot exit is recorded and compiled in.
#include <algorithm>
#include <random>

#include "jit/runtime/policy.h"
#include "jit/runtime/state.h"
#include "vm/abi/handlers.h"
#include "vm/abi/stacks.h"
#include "vm/helpers/collector.h"
#include "vm/helpers/early_frees.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/implicit_calls.h"
#include "vm/helpers/release.h"

namespace tj::jit {
namespace {

// Gives the opline at which the current frame goes on.
const vm::Opline* finish_opline(const Resumption& resumption) {
  vm::Frame* frame = vm::current_frame();
  if (resumption.kind == ExitKind::Thrown) return vm::saved_opline(frame);
  const vm::Code& code = resumption.profile->code;
  vm::save_opline(frame, code.opline(resumption.index));
  vm::clear_early_frees(frame, code.opline(resumption.index), resumption.kind == ExitKind::Release ? 1 : 0);
  vm::finish_releases();
  if (resumption.kind == ExitKind::Release && vm::exception_is_pending()) return vm::rethrow(frame);
  return code.opline(resumption.next);
}

// The opline whose end is the same point of the program as the start of this one. The engine can unwind from there.
std::optional<uint32_t> sole_opline_before(const Profile& profile, uint32_t index) {
  const vm::Code& code = profile.code;
  const auto begins_here = [index](const vm::TryRange& range) { return range.begin == index; };
  if (index <= code.body_start || std::ranges::any_of(code.try_ranges(), begins_here)) return std::nullopt;
  const vm::Instr before = code.decode(index - (code.decode(index - 1).opcode == vm::Opcode::OpData ? 2 : 1));
  if (before.begins_call() || before.target != vm::kNoTarget || !before.falls_through()) return std::nullopt;
  return before.index;
}

// A destructor that the collection runs may throw, so it takes place as if at the end of the opline before `next`.
const vm::Opline* collect_before(const Profile& profile, const vm::Opline* next) {
  if (vm::is_exception_op(next)) {
    vm::collect_if_due();
    return next;
  }
  if (!profile.code.contains(next)) return next;
  const std::optional<uint32_t> before = sole_opline_before(profile, profile.code.index_of(next));
  if (!before) return next;
  vm::Frame* frame = vm::current_frame();
  vm::save_opline(frame, profile.code.opline(*before));
  vm::clear_early_frees(frame, profile.code.opline(*before), 1);
  vm::collect_if_due();
  if (vm::exception_is_pending()) return vm::rethrow(frame);
  vm::save_opline(frame, next);
  return next;
}

// The suspects come last, since a collection forgets those that it finds alive.
const vm::Opline* report_suspects(std::span<const vm::Zval* const> unreported, const Resumption& resumption,
                                  const vm::Opline* next) {
  if (!unreported.empty() && vm::collection_is_due()) next = collect_before(*resumption.profile, next);
  for (const vm::Zval* temporary : unreported) vm::report_if_suspect(temporary);
  return next;
}

// A function's region counts on its variables being undefined at its first opline, which may have made an array.
const vm::Opline* pass_function_start(const Resumption& resumption, const vm::Opline* opline) {
  const vm::Code& code = resumption.profile->code;
  if (opline != code.opline(code.body_start)) return opline;
  const vm::Opcode opcode = code.decode(code.body_start).opcode;
  return opcode == vm::Opcode::AssignDim || opcode == vm::Opcode::FetchDimW ? vm::step(vm::current_frame(), opline)
                                                                            : opline;
}

bool has_learned(const Region& region) {
  return std::ranges::any_of(
      region.profiles, [&](const Profile* profile) { return profile->recording().learned_at > region.record.epoch; });
}

void change(Profile& profile, bool& fact, bool value) {
  if (std::exchange(fact, value) != value) profile.recording().learned_at = state().profiles.learn();
}

// The exit stays hot though its recordings have taught nothing, so what it assumed is given up.
void stop_assuming(const Region& region, const Resumption& resumption) {
  Profile& profile = *resumption.profile;
  if (resumption.kind == ExitKind::Guard && profile.site(resumption.index).learned_at <= region.record.epoch) {
    change(profile, profile.site_to_change(resumption.index).has_failed, true);
  } else if (resumption.kind == ExitKind::LoopHeader &&
             profile.loop(resumption.index).learned_at <= region.record.epoch) {
    change(profile, profile.loop_to_change(resumption.index).has_failed, true);
  } else if (resumption.kind == ExitKind::Hoisted && !has_learned(region)) {
    change(profile, profile.loop_to_change(resumption.index).may_hoist, false);
  }
}

const vm::Opline* learn(Region& region, const Resumption& resumption, uint32_t& taken, vm::Frame* root_frame,
                        const vm::Opline* opline) {
  Profile& profile = *resumption.profile;
  const uint32_t times_hot = taken - settings().hot_side_exit + 1;
  if (resumption.kind == ExitKind::OddFrame) {
    change(*region.root->profile, region.root->profile->recording().has_odd_frames, true);
  } else if (resumption.kind == ExitKind::Unbound) {
    change(profile, profile.site_to_change(resumption.index).has_failed, true);
  } else if (resumption.kind == ExitKind::Release || resumption.kind == ExitKind::Discard) {
    change(profile, profile.site_to_change(resumption.index).runs_destructors, true);
  } else if (times_hot <= policy::recordings_per_exit() && vm::has_native_stack_room()) {
    const uint32_t epoch = state().profiles.epoch();
    const std::optional<vm::ImplicitCall> implicit = vm::implicit_call_below(root_frame);
    opline = implicit ? record_to_end(implicit->frame, opline, policy::kIdleOplinesAfterExit)
                      : record_from(*region.root, root_frame, opline, policy::kIdleOplinesAfterExit);
    // One exit stands for all of a switch's other cases, so it is recorded for as long as that teaches.
    if (state().profiles.epoch() != epoch && resumption.kind == ExitKind::NewPath) taken = settings().hot_side_exit - 1;
    if (times_hot == policy::recordings_per_exit()) stop_assuming(region, resumption);
  }
  if (times_hot <= policy::recordings_per_exit() || times_hot % 64 == 0)
    region.record.is_out_of_date |= has_learned(region);
  return opline;
}

// A name is unbound once in each request, until the interpreter has loaded its class, unless it has changed.
bool is_first_in_request(ExitTable::Exit& exit) {
  const auto request = static_cast<uint16_t>(thread().request_number);
  return exit.kind == ExitKind::Unbound && state().binding_cells.surprises() == state().surprises_at_start &&
         std::exchange(exit.last_request, request) != request;
}

void learn_late_binding(Region& region, ExitTable::Exit& exit) {
  exit.taken = 0;
  if (++exit.requests < std::min(settings().hot_side_exit, 1000U)) return;
  Profile& profile = *region.profiles[exit.profile];
  change(profile, profile.site_to_change(exit.index).binds_late, true);
  region.record.is_out_of_date |= has_learned(region);
}

void widen_inlining(Region& region) {
  Root& root = *region.root;
  region.record.calls_for_inlining += region.record.calls_between_hot_exits;
  if (!policy::has_earned_wider_inlining(region)) {
    *root.missed_inlinings = region.record.calls_between_hot_exits;
    return;
  }
  root.history().is_hot = true;
  schedule(root);
}

const RecentExit& find_exit(const uint8_t* return_address) {
  RecentExit& recent = state().recent_exits[word_of(return_address) % state().recent_exits.size()];
  if (recent.return_address == return_address && recent.destroyed_regions == thread().destroyed_regions) return recent;
  Region* region = state().region_at(return_address);
  const ExitPoint& point = region->record.exits.point_at(return_address - region->record.start);
  return recent = {return_address, thread().destroyed_regions, region, &point};
}

}  // namespace

struct StressRandom {
  std::minstd_rand generator{settings().stress_exits};
};

std::span<Profile* const> profiles_of(Region& region) {
  for (const Subject* subject : region.record.subjects.subspan(region.is_shared() ? region.profiles.size() : 0))
    region.profiles.push_back(state().profiles.find(subject->code.opcodes, subject->code.scope));
  return region.profiles;
}

void restart_stress_countdown() {
  std::minstd_rand& random = thread().stress_random->generator;
  // Short gaps reach the first exits of a region, and long ones those deep in its loops.
  state().data.stress_countdown = static_cast<int32_t>(1 + random() % (uint32_t{8} << random() % 7));
}

ExitOutcome take_exit(const MachineState* machine) {
  const uint8_t* return_address = return_address_of(*machine);
  const RecentExit& found = find_exit(return_address);
  Region& region = *found.region;
  const ExitPoint& point = *found.point;
  const ExitTable& exits = region.record.exits;
  const std::vector<const vm::Zval*> unreported = exits.replay(point, *machine);
  ExitTable::Exit& exit = exits[point];
  const Resumption resumption{profiles_of(region)[exit.profile], exit.index, exit.next, exit.kind};
  ++counters().exits[static_cast<size_t>(resumption.kind)];
  listener().on_exit(return_address, resumption.kind);

  const bool is_forced = settings().stress_exits != 0 && state().data.stress_countdown <= 0;
  if (is_forced) restart_stress_countdown();
  const bool releases = resumption.kind == ExitKind::Release || resumption.kind == ExitKind::Discard;
  const bool can_teach = resumption.kind < ExitKind::Routine || (releases && vm::queue_awaits_destructor());
  auto* root_frame = static_cast<vm::Frame*>(root_frame_of(*machine));
  std::optional<vm::ImplicitCall> implicit = vm::implicit_call_below(root_frame);
  const vm::Opline* opline = report_suspects(unreported, resumption, finish_opline(resumption));
  const bool is_current = !is_forced && is_enabled() && region.root != nullptr;
  worker().account.pay(price::kExit);
  if (is_current && resumption.kind == ExitKind::Hot) {
    widen_inlining(region);
  } else if (is_current && can_teach) {
    ++region.record.exits_taken;
    if (is_first_in_request(exit)) {
      learn_late_binding(region, exit);
    } else if (++exit.taken >= settings().hot_side_exit) {
      opline = learn(region, resumption, exit.taken, root_frame, opline);
    }
    if (region.record.is_out_of_date && region.root != nullptr && policy::has_earned_recompilation(region)) {
      // If it has to wait, it competes with roots that have no code, and an exit costs more than their arrivals do.
      region.root->history().arrivals =
          std::min(region.root->history().arrivals + 4 * region.record.exits_taken, UINT32_MAX / 2);
      region.record.exits_taken /= 2;
      schedule(*region.root);
    }
  }
  if (is_current && region.root != nullptr) review_after_exit(region, resumption.kind);
  opline = pass_function_start(resumption, opline);
  for (; implicit; implicit = vm::implicit_call_below(root_frame)) opline = implicit->finish(opline);
  return {opline, region.record.frame_bytes};
}

}  // namespace tj::jit
