#include "jit/runtime/appraisal.h"

#include <algorithm>

#include "jit/runtime/state.h"

namespace tj::jit {
namespace {

// Callees up to this size are usually inlined.
constexpr uint32_t kInlinedOplines = 40;

struct Survey {
  uint64_t oplines = 0;
  uint64_t inlined_oplines = 0;
  // These add up over all recorded arrivals. Inner loops have roots of their own, so they bring nothing.
  uint64_t oplines_run = 0;
  uint64_t calls_made = 0;
};

uint64_t oplines_inlined_at(const Site& site) {
  uint64_t oplines = 0;
  for (const Callee& callee : site.targets().callees()) {
    const Profile* inner = callee.opcodes != nullptr ? state().profiles.find(callee.opcodes, callee.scope) : nullptr;
    if (inner != nullptr && inner->recording().oplines <= kInlinedOplines) oplines += inner->recording().oplines;
  }
  return oplines;
}

Survey survey(const Root& root) {
  const Profile& profile = *root.profile;
  const LoopRange range = root.range();
  Survey survey;
  uint32_t inner_end = 0;
  for (uint32_t index = range.head; index < range.end; ++index) {
    if (index >= inner_end && index != root.start && profile.flow.is_loop_head(index))
      inner_end = profile.flow.loop_at(index)->end;
    const Site& site = profile.site(index);
    if (site.count == 0) continue;
    ++survey.oplines;
    survey.inlined_oplines += oplines_inlined_at(site);
    if (index < inner_end) continue;
    survey.oplines_run += site.count;
    survey.calls_made += site.has(Site::kUserCallee) ? site.count : 0;
  }
  return survey;
}

uint32_t recorded_arrivals(const Root& root) { return std::max(root.profile->site(root.start).count, 1U); }

}  // namespace

Appraisal appraise(const Root& root) {
  if (root.kind == RootKind::Prologue)
    return {price::kNestedCall, price::kCompilation + (root.shape.argument_count + 2) * price::kCompiledOpline};
  const Survey found = survey(root);
  const auto saved = static_cast<float>(found.oplines_run * price::kOplineSaved + found.calls_made * price::kCallSaved);
  const Nanos entry = root.kind == RootKind::Loop ? 0 : price::kEntry;
  return {saved / static_cast<float>(recorded_arrivals(root)) - static_cast<float>(entry),
          price::kCompilation + static_cast<Nanos>(found.oplines + found.inlined_oplines) * price::kCompiledOpline};
}

Dilution dilution_of(const Root& root) {
  const Survey found = survey(root);
  const uint64_t compiled = kEntryOplines + found.oplines;
  const uint64_t per_arrival = kEntryOplines + found.oplines_run / recorded_arrivals(root);
  return {(compiled + per_arrival / 2) / per_arrival, compiled};
}

float nesting_of(const Root& root) {
  constexpr float kUsualNesting = 8;
  constexpr float kMostNesting = 16;
  if (root.kind != RootKind::Loop) return 1;
  const std::span<const LoopRange> loops = root.profile->flow.loops();
  const LoopRange whole = root.range();
  uint32_t own = whole.end - whole.head;
  for (auto inner = std::ranges::upper_bound(loops, whole.head, {}, &LoopRange::head);
       inner != loops.end() && inner->head < whole.end;
       inner = std::ranges::lower_bound(loops, inner->end, {}, &LoopRange::head)) {
    own -= inner->end - inner->head;
  }
  return std::clamp(static_cast<float>(whole.end - whole.head) / static_cast<float>(own) / kUsualNesting, 1.0F,
                    kMostNesting);
}

bool surrounds_recorded_loop(const Root& root) {
  const LoopRange range = root.range();
  for (uint32_t index = range.head; index < range.end; ++index) {
    if (index != root.start && root.profile->flow.is_loop_head(index) && root.profile->is_recorded(index)) return true;
  }
  return false;
}

}  // namespace tj::jit
