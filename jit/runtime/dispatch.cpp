// The ways from the interpreter into compiled code and back, and a root's way from hot to compiled.
#include <cstring>

#include "jit/runtime/policy.h"
#include "jit/runtime/state.h"
#include "vm/frames.h"
#include "vm/layout.h"

namespace tj::jit {
namespace {

// Like vm::scope_of(), but inline: this runs for every callback and every resumed generator.
const vm::Class* scope_of(const vm::Frame* frame) {
  const auto field = [](const void* base, int32_t offset) {
    return *reinterpret_cast<const void* const*>(static_cast<const char*>(base) + offset);
  };
  return static_cast<const vm::Class*>(field(field(frame, vm::frame_at::kFunction), vm::function_at::kScope));
}

const void* link(Root& root) {
  Region& region = *root.region;
  if (!region.has_run) [[unlikely]] {
    region.has_run = true;
    ++counters().regions_entered;
  }
  if (root.cell != nullptr) *root.cell = region.code.start;
  return region.code.start;
}

const vm::Opline* enter(Root& root, vm::Frame* frame) {
  return static_cast<const vm::Opline*>(state().cache.routines().enter(frame, link(root)));
}

vm::Resume at_root(void* any_root, vm::Frame* frame, const vm::Opline* opline);

void hook(Root& root) {
  const vm::Opline* opline = root.profile->code.opline(root.start);
  // Other scopes may share the oplines of a closure or of a trait's method.
  if (root.is_abandoned && root.next_scope == &root && !root.profile->code.is_closure) return vm::ignore_site(opline);
  vm::call_at_site(opline, at_root, &root);
}

const vm::Opline* run_loop(Profile& profile, vm::Frame* frame, uint32_t head) {
  Root& root = state().roots.at(profile, head);
  if (root.region == nullptr && !root.is_abandoned && ++root.arrivals >= policy::threshold(root)) {
    root.is_hot = true;
    compile(root);
    hook(root);
  }
  return root.region != nullptr && is_enabled() && vm::has_native_stack_room() ? enter(root, frame)
                                                                               : profile.code.opline(head);
}

RecordingPlan plan_for(const Root& root, uint32_t patience) {
  const Profile& profile = *root.profile;
  const LoopRange range =
      root.kind == RootKind::Loop ? *profile.flow.loop_at(root.start) : LoopRange{0, profile.code.size};
  return {range, std::min(settings().hot_loop, 60U), patience, profile.code.opline(root.start)};
}

// Gives `opline` itself if it has done nothing.
const vm::Opline* warm_up(Root& root, vm::Frame* frame, const vm::Opline* opline) {
  if (root.is_abandoned) return opline;
  root.is_hot = root.is_hot || ++root.arrivals >= policy::threshold(root);
  if (!root.is_hot) return opline;
  const auto is_well_recorded = [&] {
    return root.profile->site(root.start).count >= policy::passes_before_compiling(root);
  };
  if (!is_well_recorded() && !root.profile->is_excluded) {
    const vm::Opline* next = record_from(root, frame, opline, policy::kRootPatience);
    if (next != opline || vm::current_frame() != frame || !is_well_recorded() || root.kind != RootKind::Loop)
      return next;
  }
  if (root.region == nullptr) compile(root);
  if (root.is_abandoned) hook(root);
  return root.region != nullptr && is_enabled() ? enter(root, frame) : opline;
}

vm::Resume resume_at(const vm::Opline* next, vm::Frame* frame, const vm::Opline* site) {
  if (next == nullptr) return {vm::finish_returned(frame), false};
  return {next, next == site};
}

vm::Resume at_root(void* any_root, vm::Frame* frame, const vm::Opline* opline) {
  if (!vm::has_native_stack_room()) return {opline, true};
  auto* root = static_cast<Root*>(any_root);
  for (const vm::Class* scope = scope_of(frame); root->profile->code.scope != scope;) {
    root = root->next_scope;
    if (root != any_root) continue;
    Profile& profile = state().profiles.of(vm::function_of(frame));
    root = &state().roots.at(profile, profile.code.index_of(opline));
  }
  return resume_at(root->region != nullptr ? enter(*root, frame) : warm_up(*root, frame, opline), frame, opline);
}

}  // namespace

const vm::Opline* record_from(const Root& root, vm::Frame* frame, const vm::Opline* opline, uint32_t patience) {
  return record(state().profiles, {run_loop}, frame, opline, plan_for(root, patience));
}

vm::Resume on_hot_site(vm::Frame* frame, const vm::Opline* opline) {
  Profile& profile = state().profiles.of(vm::function_of(frame));
  Root& root = state().roots.at(profile, profile.code.index_of(opline));
  root.is_hot = true;
  hook(root);
  return at_root(&root, frame, opline);
}

void finish_call(void* frame, const void* opline) {
  if (opline != nullptr) vm::run_until_returned(static_cast<vm::Frame*>(frame), static_cast<const vm::Opline*>(opline));
  // The calling region has to notice at its next loop edge.
  if (!is_enabled()) vm::raise_interrupt();
}

const void* call_uncompiled(void* callee) {
  auto* frame = static_cast<vm::Frame*>(callee);
  const vm::Opline* opline = vm::saved_opline(frame);
  if (opline == nullptr) {
    Root* root = is_enabled() ? state().roots.find_prologue(vm::function_of(frame), vm::is_closure_call(frame),
                                                            vm::argument_count(frame))
                              : nullptr;
    if (root != nullptr && root->region == nullptr && !root->is_abandoned &&
        ++root->arrivals > policy::threshold(*root))
      compile(*root);
    if (root != nullptr && root->region != nullptr) return link(*root);
    opline = vm::activate(frame);
  }
  finish_call(frame, opline);
  return nullptr;
}

}  // namespace tj::jit
