// The ways from the interpreter into compiled code and back, and a root's way from hot to compiled.
#include "jit/runtime/policy.h"
#include "jit/runtime/state.h"
#include "vm/abi/stacks.h"
#include "vm/helpers/frames.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/entry.h"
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
  if (root.cell != nullptr) *root.cell = region.code.start;
  if (root.kind != RootKind::Prologue)
    vm::link_probe(root.profile->code.opline(root.start), root.scope, region.code.start);
  return root.linked_code = region.code.start;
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
bool arrive(Root& root, uint32_t count) {
  const uint32_t threshold = policy::threshold(root);
  const uint32_t before = root.arrivals;
  root.arrivals = std::min(before, UINT32_MAX / 2) + std::min(count, UINT32_MAX / 2);
  return !root.is_abandoned && (count >= threshold || root.arrivals / threshold != before / threshold);
}

const vm::Opline* run_loop(Profile& profile, vm::Frame* frame, uint32_t head) {
  Root& root = root_at(profile, head);
  if (root.region == nullptr && arrive(root, 1) && root.arrivals >= policy::arrivals_before_compiling(root))
    schedule(root);
  return root.region != nullptr && is_enabled() && vm::has_native_stack_room() ? enter(root, frame)
                                                                               : profile.code.opline(head);
}

void on_recorded(const Profile& profile, const vm::Instr& instr, uint32_t depth) {
  listener().on_recorded(profile, instr, depth);
}

constexpr RecordingHost kHost{run_loop, on_recorded};

bool is_well_recorded(const Root& root) {
  Profile& profile = *root.profile;
  return profile.site(root.start).count >= policy::passes_to_record(root) || profile.is_excluded ||
         (profile.flow.is_loop_head(root.start) && profile.loop(root.start).is_well_recorded);
}

// For a root without code. Gives `opline` itself if it has done nothing.
[[gnu::noinline]] const vm::Opline* warm_up(Root& root, vm::Frame* frame, const vm::Opline* opline, uint32_t arrivals) {
  const bool is_due = arrive(root, arrivals) || root.is_being_recorded;
  if (!is_due || state().is_stale || root.arrivals < policy::arrivals_before_recording(root)) return opline;
  if (!is_well_recorded(root)) {
    root.is_being_recorded = true;
    state().probes.add(root);
    const vm::Opline* next = record_from(root, frame, opline, policy::kIdleOplinesFromRoot);
    if (next != opline || vm::current_frame() != frame || !is_well_recorded(root) || root.kind != RootKind::Loop)
      return next;
  }
  root.is_being_recorded = false;
  if (root.region == nullptr && root.arrivals >= policy::arrivals_before_compiling(root)) schedule(root);
  if (root.region != nullptr) return is_enabled() ? enter(root, frame) : opline;
  if (!root.is_abandoned) state().probes.remove(root);
  return opline;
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

vm::Resume at_probe(void* any_root, vm::Frame* frame, const vm::Opline* opline) {
  if (!vm::has_native_stack_room()) return {opline, true};
  auto* root = static_cast<Root*>(any_root);
  for (const vm::Class* scope = scope_of(frame); root->scope != scope;) {
    root = root->next_scope != any_root ? root->next_scope : &root_at(frame, opline);
  }
  return resume_at(root->region != nullptr ? enter(*root, frame) : warm_up(*root, frame, opline, 1), frame, opline);
}

vm::Resume on_hot_probe(vm::Frame* frame, const vm::Opline* opline) {
  if (!vm::has_native_stack_room() || state().is_stale) return {opline, true};
  Root& root = root_at(frame, opline);
  return resume_at(warm_up(root, frame, opline, policy::threshold(root)), frame, opline);
}

void finish_call(void* frame, const void* opline) {
  if (opline != nullptr) vm::run_until_returned(static_cast<vm::Frame*>(frame), static_cast<const vm::Opline*>(opline));
  // The calling region has to notice at its next loop edge.
  if (!is_enabled()) vm::raise_interrupt();
}

const void* call_uncompiled(void* callee) {
  auto* frame = static_cast<vm::Frame*>(callee);
  const vm::Opline* opline = vm::saved_opline(frame);
  if (const auto word = reinterpret_cast<uintptr_t>(opline); (word & vm::kCellInPlaceOfOpline) != 0) {
    Root& root = *reinterpret_cast<const CallTarget*>(word - vm::kCellInPlaceOfOpline)->root;
    if (is_enabled() && !state().is_stale) {
      // By its second call, the first has been recorded.
      if (root.region == nullptr && arrive(root, 1) && root.arrivals > policy::arrivals_before_recording(root))
        schedule(root);
      if (root.region != nullptr) return link(root);
    }
    opline = vm::start_frame(frame);
  }
  finish_call(frame, opline);
  return nullptr;
}

}  // namespace tj::jit
