// The ways from the interpreter into compiled code and back, and a root's way from hot to compiled.
#include "jit/runtime/keeping.h"
#include "jit/runtime/policy.h"
#include "jit/runtime/publishing.h"
#include "jit/runtime/state.h"
#include "vm/abi/stacks.h"
#include "vm/helpers/frames.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/entry.h"
#include "vm/hooks/server.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

// Inline, because this runs for every callback and every resumed generator.
const vm::Class* scope_of(const vm::Frame* frame) {
  const auto field = [](const void* base, int32_t offset) {
    return *reinterpret_cast<const void* const*>(static_cast<const char*>(base) + offset);
  };
  return static_cast<const vm::Class*>(field(field(frame, vm::frame_at::kFunction), vm::function_at::kScope));
}

const void* link(Root& root) {
  Region& region = *root.region;
  if (!std::exchange(region.has_run, true)) ++counters().regions_entered;
  if (root.cell != nullptr) *root.cell = region.record.start;
  if (root.kind != RootKind::Prologue)
    vm::link_probe(root.profile->code.opline(root.start), root.scope, region.record.start);
  return root.linked_code = region.record.start;
}

inline const vm::Opline* enter(Root& root, vm::Frame* frame) {
  return static_cast<const vm::Opline*>(
      state().routines.enter(frame, root.linked_code != nullptr ? root.linked_code : link(root)));
}

Root& root_at(Profile& profile, uint32_t index) { return state().roots(profile.is_lasting).at(profile, index); }

[[gnu::noinline]] Root& root_at(const vm::Frame* frame, const vm::Opline* opline) {
  Profile& profile = state().profiles.of(vm::function_of(frame));
  return root_at(profile, profile.code.index_of(opline));
}

// Counts arrivals at a root that has no code. Gives true each time that they add up to its threshold.
[[gnu::always_inline]] inline bool arrive(Root& root, uint32_t count) {
  if (root.is_abandoned) return false;
  const uint32_t before = std::min(root.history().arrivals, UINT32_MAX / 2);
  const uint32_t arrivals = root.history().arrivals = before + count;
  root.arrivals_at_last_look = std::min(root.arrivals_at_last_look, before);
  if (arrivals - root.arrivals_at_last_look < vm::arrivals_per_event(root.probe_kind())) return false;
  root.arrivals_at_last_look = arrivals;
  return true;
}

void consider(Root& root) {
  if (publishing::catch_up(root) || root.is_abandoned) return;
  switch (policy::ripeness(root)) {
    case policy::Ripeness::Due: return schedule(root);
    // A server has its batches anyway, between requests.
    case policy::Ripeness::Nearly:
      return state().lasting_roots ? void() : state().request_roots.add_to_next_batch(root);
    case policy::Ripeness::No: return;
  }
}

const vm::Opline* run_loop(Profile& profile, vm::Frame* frame, uint32_t head) {
  Root& root = root_at(profile, head);
  vm::save_opline(frame, profile.code.opline(head));
  if (root.region == nullptr && arrive(root, 1)) consider(root);
  return root.region != nullptr && is_enabled() && vm::has_native_stack_room() ? enter(root, frame)
                                                                               : profile.code.opline(head);
}

void on_recorded(const Profile& profile, const vm::Instr& instr, uint32_t depth) {
  ++state().recorded_oplines;
  worker().account.invest(price::kRecordedOpline + (profile.site(instr.index).count == 1 ? price::kNewSite : 0));
  listener().on_recorded(profile, instr, depth);
}

constexpr RecordingHost kHost{run_loop, on_recorded};

bool is_well_recorded(const Root& root) {
  Profile& profile = *root.profile;
  return profile.site(root.start).count >= policy::passes_to_record(root) || profile.is_excluded ||
         (root.history().recorded_oplines >= policy::kMostOplinesOfRoot && profile.is_recorded(root.start)) ||
         (profile.flow.is_loop_head(root.start) && profile.loop(root.start).is_well_recorded);
}

// For a root without code. Gives `opline` itself if it has done nothing.
[[gnu::noinline]] const vm::Opline* warm_up(Root& root, vm::Frame* frame, const vm::Opline* opline, uint32_t arrivals) {
  if (publishing::catch_up(root) && root.region != nullptr) return enter(root, frame);
  const bool is_due = arrive(root, arrivals) || root.is_being_recorded;
  if (!is_due || state().is_stale || !(root.is_being_recorded || policy::is_worth_recording(root))) return opline;
  // One more recording finds what has no name, and what only an object shows.
  const bool looks_again =
      !root.is_being_recorded && root.profile->recording().awaits_names && keeping::resolve_names(root);
  if (looks_again || !is_well_recorded(root)) {
    if (!std::exchange(root.is_being_recorded, true) && root.history().recorded_oplines == 0)
      ++state().kin.of(root).recorded;
    state().probes.add(root);
    publishing::note_recording(root, true);
    if (!may_record()) return opline;
    const uint32_t oplines_before = state().recorded_oplines;
    const vm::Opline* next = record_from(root, frame, opline, policy::kIdleOplinesFromRoot);
    // A frame that has ended may have taken its code with it, and so the root.
    if (next == nullptr || next == vm::layout().halt) return next;
    root.history().recorded_oplines += state().recorded_oplines - oplines_before;
    if (next != opline || vm::current_frame() != frame || !is_well_recorded(root) || root.kind != RootKind::Loop)
      return next;
  }
  root.is_being_recorded = false;
  publishing::note_recording(root, false);
  if (root.region == nullptr) consider(root);
  if (root.region != nullptr) return is_enabled() ? enter(root, frame) : opline;
  if (!root.is_abandoned) state().probes.remove(root);
  return opline;
}

WarmProbe& warm_probe_at(const vm::Opline* opline, bool is_lasting) {
  const auto leave_empty = [](WarmProbe& /*probe*/) { return true; };
  WarmProbe* shared = is_lasting && catalogue() != nullptr
                          ? catalogue()->warm_probes.find_or_add({word_of(opline)}, *shared_pool(), leave_empty)
                          : nullptr;
  return shared != nullptr ? *shared : worker().warm_probes->at(opline, is_lasting);
}

void leave_tangles(Root& root, const vm::Function* function) {
  abandon(root, "tangled");
  for (const LoopRange& loop : root.profile->flow.loops()) {
    if (policy::is_tangled(loop)) vm::remove_probe(function, root.profile->code.opline(loop.head));
  }
}

vm::Resume count_other_scope(Ring& ring, vm::Frame* frame, const vm::Opline* opline) {
  const vm::ProbeKind kind = ring.any->probe_kind();
  if (++ring.other_arrivals < vm::arrivals_per_event(kind)) return {opline, true};
  review_ring(ring, std::exchange(ring.other_arrivals, 0));
  return on_hot_probe(frame, opline, kind);
}

vm::Resume resume_at(const vm::Opline* next, vm::Frame* frame, const vm::Opline* probe) {
  if (next == nullptr) return {vm::finish_returned(frame), false};
  return {next, next == probe};
}

}  // namespace

const vm::Opline* record_from(const Root& root, vm::Frame* frame, const vm::Opline* opline, uint32_t idle_oplines) {
  const RecordingPlan plan{root.range(), policy::iterations_to_record(), idle_oplines,
                           root.profile->code.opline(root.start)};
  return record(state().profiles, kHost, frame, opline, plan);
}

const vm::Opline* record_to_end(vm::Frame* frame, const vm::Opline* opline, uint32_t idle_oplines) {
  return record(state().profiles, kHost, frame, opline,
                {{0, UINT32_MAX}, policy::iterations_to_record(), idle_oplines, nullptr});
}

vm::Resume at_probe(void* its_ring, vm::Frame* frame, const vm::Opline* opline) {
  if (!vm::has_native_stack_room()) return {opline, true};
  Ring& ring = *static_cast<Ring*>(its_ring);
  Root* root = ring.any;
  if (const vm::Class* scope = scope_of(frame); root->scope != scope) {
    if ((ring.scopes & Ring::bit_of(scope)) == 0) return count_other_scope(ring, frame, opline);
    root = root->next_scope->scope == scope ? root->next_scope : state().find_root(opline, scope);
    if (root == nullptr) return count_other_scope(ring, frame, opline);
  }
  return resume_at(root->region != nullptr ? enter(*root, frame) : warm_up(*root, frame, opline, 1), frame, opline);
}

vm::Resume on_hot_probe(vm::Frame* frame, const vm::Opline* opline, vm::ProbeKind kind) {
  const vm::Resume interpret{opline, true};
  const vm::Function* function = vm::function_of(frame);
  const uint32_t count = vm::arrivals_per_event(kind);
  worker().account.note_time(count * policy::time_of_arrival(kind, function));
  policy::pace_looks();
  if (!vm::has_native_stack_room() || (has_state() && state().is_stale)) return interpret;
  keeping::write_now_and_then();
  Root* root = has_state() ? state().find_root(opline, scope_of(frame)) : nullptr;
  if (root == nullptr) root = publishing::find_root(opline, scope_of(frame));
  if (root == nullptr) {
    const bool is_lasting = vm::serves_many_requests() && vm::oplines_outlive_request(function);
    WarmProbe& probe = warm_probe_at(opline, is_lasting);
    if (probe.arrivals == 0) keeping::recall(probe, function, opline);
    if (!policy::is_worth_a_root(kind, probe.arrivals + count, function, is_lasting, probe.kept_worth)) {
      probe.arrivals += count;
      return interpret;
    }
    if (!make_state()) return interpret;
    root = &root_at(frame, opline);
    if (root->kind == RootKind::Loop && policy::is_tangled(root->range())) leave_tangles(*root, function);
  }
  // A review has taken it out of its ring. It rejoins one that another scope has begun since.
  if (root->region != nullptr && root->next_scope == nullptr && state().probes.has_ring(opline))
    state().probes.add(*root);
  return resume_at(root->region != nullptr ? enter(*root, frame) : warm_up(*root, frame, opline, count), frame, opline);
}

void finish_call(void* frame, const void* opline) {
  if (opline != nullptr) vm::run_until_returned(static_cast<vm::Frame*>(frame), static_cast<const vm::Opline*>(opline));
  // The calling region has to notice at its next loop edge.
  if (!is_enabled()) vm::raise_interrupt();
}

const void* call_uncompiled(void* callee, const void* return_address) {
  auto* frame = static_cast<vm::Frame*>(callee);
  const vm::Opline* opline = vm::saved_opline(frame);
  if (const auto word = reinterpret_cast<uintptr_t>(opline); (word & vm::kCellInPlaceOfOpline) != 0) {
    Root& root = *reinterpret_cast<const CallTarget*>(word - vm::kCellInPlaceOfOpline)->root;
    if (is_enabled() && !state().is_stale) {
      if (root.region == nullptr && arrive(root, 1)) consider(root);
      if (root.region != nullptr) return link(root);
    }
    if (root.shape.driver != vm::Driver::None) vm::pass_driven_arguments(frame);
    opline = vm::start_frame(frame);
  }
  if (++state().nested_calls % kNestedCallsPerSample != 0) [[likely]] {
    finish_call(frame, opline);
    return nullptr;
  }
  // A function is worth more where compiled code calls it.
  if (Root* root = state().find_root(opline, scope_of(frame)))
    root->history().nested_calls = std::min(root->history().nested_calls + kNestedCallsPerSample, UINT32_MAX / 2);
  finish_call(frame, opline);
  review_after_nested_calls(return_address, kNestedCallsPerSample * (price::kNestedCall + price::kCallSaved));
  return nullptr;
}

}  // namespace tj::jit
