#include "jit/runtime/policy.h"

#include <algorithm>

#include "jit/runtime/state.h"

namespace tj::jit::policy {
namespace {

// Oplines that a process compiles on little evidence. Together they take a few milliseconds.
constexpr uint64_t kOplinesOnCredit = 1000;
// How many times a root must reach its threshold after those. Lasting code has all later requests in which to pay.
constexpr uint32_t kThresholdsOfEvidence = 5;
constexpr uint32_t kThresholdsOfLastingEvidence = 2;
// A root waits longer by its dilution: the oplines to compile for each that an arrival runs.
constexpr uint32_t kMostDilution = 8;
// A wrong guess about this many oplines costs milliseconds, so they wait until interpreting has cost as much.
constexpr uint64_t kManyOplines = 400;
constexpr uint32_t kLeastDilutionOfMany = 2;
// What not being entered through the interpreter saves, in oplines.
constexpr uint64_t kEntryOplines = 10;

// Recordings after which more of the same seldom teach anything.
constexpr uint32_t kMostRecordedIterations = 60;
constexpr uint32_t kMostRecordedCalls = 24;
constexpr uint32_t kMostRecordingsPerExit = 6;

// Wider inlining waits for `hot_func` calls per opline, times one for each so many oplines, within these bounds.
constexpr int64_t kOplinesPerFactor = 40;
constexpr int64_t kLeastInliningFactor = 4;
constexpr int64_t kMostInliningFactor = 40;
// In eager mode it waits for this many calls, and one more for each so many oplines.
constexpr int64_t kEagerInliningCalls = 20;
constexpr int64_t kOplinesPerEagerCall = 10;

// A region is compiled again after `hot_side_exit` exits for each so many oplines. An exit costs more where caches are
// cold, and lasting code has all later requests in which to pay.
constexpr uint64_t kOplinesPerHotExit = 4;
constexpr uint64_t kLastingOplinesPerHotExit = 12;
// Each so many compilations raise that by as much again.
constexpr uint64_t kCompilationsPerIncrease = 3;
// Past this many, each also waits for one exit per opline and further compilation.
constexpr uint32_t kFreeCompilations = 12;

bool is_loop(const Root& root) {
  return root.kind != RootKind::Prologue && root.profile->flow.is_loop_head(root.start);
}

// Such a loop has code of its own, which leaves little to gain around it.
bool surrounds_hot_loop(const Root& root) {
  const LoopRange range = root.range();
  for (uint32_t index = range.head; index < range.end; ++index) {
    if (index != root.start && root.profile->flow.is_loop_head(index) && root.profile->is_recorded(index)) return true;
  }
  return false;
}

bool is_on_credit(const Root& root) {
  return settings().eager() ||
         (state().compiled_oplines < kOplinesOnCredit && !(is_loop(root) && surrounds_hot_loop(root)));
}

// The oplines to compile for each that an arrival runs. Inner loops have roots of their own, so they bring nothing.
uint32_t dilution(const Root& root) {
  const Profile& profile = *root.profile;
  const LoopRange range = root.range();
  uint64_t compiled = kEntryOplines;
  uint64_t run = 0;
  uint32_t inner_end = 0;
  for (uint32_t index = range.head; index < range.end; ++index) {
    if (index >= inner_end && index != root.start && profile.flow.is_loop_head(index))
      inner_end = profile.flow.loop_at(index)->end;
    compiled += profile.is_recorded(index) ? 1 : 0;
    run += index >= inner_end ? profile.site(index).count : 0;
  }
  const uint64_t per_arrival = kEntryOplines + run / std::max(profile.site(root.start).count, 1U);
  const uint32_t least = compiled > kManyOplines && !root.is_lasting() ? kLeastDilutionOfMany : 1;
  return std::clamp<uint64_t>((compiled + per_arrival / 2) / per_arrival, least, kMostDilution);
}

}  // namespace

uint32_t threshold(const Root& root) { return is_loop(root) ? settings().hot_loop : settings().hot_func; }

uint32_t arrivals_before_recording(const Root& root) {
  const uint64_t evidence = is_on_credit(root)  ? 1
                            : root.is_lasting() ? kThresholdsOfLastingEvidence
                                                : kThresholdsOfEvidence;
  return std::min<uint64_t>(threshold(root) * evidence, UINT32_MAX / 2 / kMostDilution);
}

uint32_t arrivals_before_compiling(const Root& root) {
  return arrivals_before_recording(root) * (is_on_credit(root) ? 1 : dilution(root));
}

uint32_t iterations_to_record() { return std::min(settings().hot_loop, kMostRecordedIterations); }

uint32_t passes_to_record(const Root& root) {
  return is_loop(root) ? iterations_to_record() : std::min(settings().hot_func, kMostRecordedCalls);
}

uint32_t recordings_per_exit() { return std::min(settings().hot_side_exit, kMostRecordingsPerExit); }

// A script can only be entered from the interpreter, and most do little but declare.
bool will_pay(const Root& root, const LoweredRegion& lowered) {
  const bool starts_script = root.profile->code.is_script && root.kind == RootKind::Function;
  return settings().eager() || !starts_script || lowered.oplines > 2 * (lowered.engine_calls + kEntryOplines);
}

int64_t calls_that_repay_inlining(const LoweredRegion& lowered) {
  // An inlined call saves a few nanoseconds, and a large region loses some of that again in spills.
  const int64_t oplines = lowered.oplines + lowered.likely_growth;
  if (settings().eager()) return oplines / kOplinesPerEagerCall + kEagerInliningCalls;
  const int64_t factor = std::clamp(oplines / kOplinesPerFactor, kLeastInliningFactor, kMostInliningFactor);
  return settings().hot_func * factor * oplines;
}

bool has_earned_recompilation(const Region& region) {
  const uint32_t compilations = region.root->compilations;
  const uint64_t oplines = region.oplines + kEntryOplines;
  const uint64_t penalty = compilations > kFreeCompilations ? oplines * (compilations - kFreeCompilations) : 0;
  const uint64_t oplines_per_exit = region.root->is_lasting() ? kLastingOplinesPerHotExit : kOplinesPerHotExit;
  const uint64_t exits = (settings().hot_side_exit - 1) * oplines * (kCompilationsPerIncrease + compilations) /
                         (kCompilationsPerIncrease * oplines_per_exit);
  return region.exits_taken >= penalty + exits;
}

}  // namespace tj::jit::policy
