#include "jit/runtime/policy.h"

#include <algorithm>

#include "jit/runtime/appraisal.h"
#include "jit/runtime/state.h"

namespace tj::jit::policy {
namespace {

// A root with this part of its patience behind it joins the next batch.
constexpr float kPartForBatch = 0.5F;
// A tight loop, which has no tally, is taken to have repaid a region of up to this size.
constexpr uint32_t kOplinesThatLoopRepays = 60;
// A root is recorded after so many arrivals for each unit of patience, which is about half way to compiling it.
constexpr float kArrivalsToRecord = 1400;
// A call from compiled code also keeps its caller's values out of registers.
constexpr float kNestedWeight = 2;
// This stands for the cost of a root that has not been recorded.
constexpr Nanos kUsualCost = 300'000;
// A root without a recording is taken to repay its compilation after so many arrivals.
constexpr float kArrivalsToRepay = 2500;

// How many times a root must reach a threshold that the user has set, past the credit.
constexpr uint32_t kThresholdsOfEvidence = 5;
constexpr uint32_t kThresholdsOfLastingEvidence = 2;
constexpr uint32_t kMostDilution = 8;
// A wrong guess about this many oplines costs milliseconds, so they wait until interpreting has cost as much.
constexpr uint64_t kManyOplines = 400;
constexpr uint32_t kLeastDilutionOfMany = 2;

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

bool has_own_exit_threshold() { return settings().has_own_hot_side_exit; }

enum class Rule : uint8_t { Credit, Counts, Account };

Rule rule_for(const Root& root) {
  if (settings().eager()) return Rule::Credit;
  if (root.history().setbacks != 0) return Rule::Account;
  if (has_credit(root)) return root.is_loop_head && surrounds_recorded_loop(root) ? Rule::Counts : Rule::Credit;
  return has_own_threshold(root.probe_kind()) ? Rule::Counts : Rule::Account;
}

uint64_t counted_arrivals_before_recording(const Root& root) {
  return uint64_t{threshold(root)} * (root.is_lasting() ? kThresholdsOfLastingEvidence : kThresholdsOfEvidence);
}

bool has_arrived(const Root& root, uint64_t arrivals) {
  return root.history().arrivals >= std::min<uint64_t>(arrivals, UINT32_MAX / 2);
}

bool is_worth_compiling_by_counts(Root& root) {
  const uint64_t arrivals = counted_arrivals_before_recording(root);
  if (root.kind == RootKind::Prologue) return has_arrived(root, arrivals + 1);
  if (!has_arrived(root, arrivals)) return false;
  if (root.dilution == 0) {
    const Dilution dilution = dilution_of(root);
    const uint32_t least = dilution.oplines > kManyOplines && !root.is_lasting() ? kLeastDilutionOfMany : 1;
    root.dilution = std::clamp<uint64_t>(dilution.factor, least, kMostDilution);
  }
  return has_arrived(root, arrivals * root.dilution);
}

// How many times what it has missed so far would have repaid its compilation.
float evidence(const Root& root) {
  // Nothing would start if the first root had to bear all the cost of starting.
  const Nanos cost = root.appraisal->cost + (root.shared != nullptr ? 0 : cost_of_starting() / 4);
  return static_cast<float>(missed_savings(root)) / static_cast<float>(cost);
}

// Compiling again has its own evidence, which is reckoned for a full account.
float patience_to_recompile(const Region& region) {
  return std::max(patience(*region.root, region.record.appraisal.cost), 1.0F);
}

}  // namespace

uint32_t threshold(vm::ProbeKind kind) {
  return kind == vm::ProbeKind::Loop ? settings().hot_loop : settings().hot_func;
}

uint32_t threshold(const Root& root) { return threshold(root.probe_kind()); }

// Past the credit nothing is decided so soon, and each look costs some cache misses.
void pace_looks() {
  constexpr uint32_t kSparseLooks = 3 * Settings::kUsualThreshold;
  if (vm::arrivals_per_event(vm::ProbeKind::Entry) == Settings::kUsualThreshold && settings().cache_dir->empty() &&
      !settings().has_own_hot_loop && !settings().has_own_hot_func && credit() <= 0 && catalogue() == nullptr)
    vm::set_thresholds(kSparseLooks, kSparseLooks);
}

Nanos time_of_arrival(vm::ProbeKind kind, const vm::Function* function) {
  // Few calls run more oplines than this, however long the function.
  constexpr uint32_t kMostOplines = 30;
  constexpr Nanos kShortest = 15;
  if (kind == vm::ProbeKind::Loop) return kShortest;
  return kShortest + std::min(vm::opline_count(function), kMostOplines) * price::kOplineSaved;
}

bool is_worth_a_root(vm::ProbeKind kind, uint32_t arrivals, const vm::Function* function, bool is_lasting,
                     float kept_worth) {
  if (has_own_threshold(kind) || is_credit_left(kind)) return arrivals >= threshold(kind);
  const Nanos cost = kUsualCost + vm::opline_count(function) * price::kProfiledOpline;
  const float waits = is_promising(kept_worth) ? kept_patience(kept_worth) : patience(cost, is_lasting);
  return static_cast<float>(arrivals) >= kArrivalsToRecord * waits;
}

bool is_tangled(const LoopRange& loop) {
  constexpr uint32_t kMostHeight = 16;
  return loop.height > kMostHeight && !settings().has_own_hot_loop;
}

bool is_worth_recording(const Root& root) {
  switch (rule_for(root)) {
    case Rule::Credit: return has_arrived(root, threshold(root));
    case Rule::Counts: return has_arrived(root, counted_arrivals_before_recording(root));
    default:
      return root.appraisal || static_cast<float>(root.history().arrivals) >=
                                   kArrivalsToRecord * patience(root, kUsualCost) * nesting_of(root);
  }
}

Ripeness ripeness(Root& root) {
  if (!root.appraisal && !settings().eager()) root.appraisal = appraise(root);
  const auto due_if = [](bool is_due) { return is_due ? Ripeness::Due : Ripeness::No; };
  const Rule rule = rule_for(root);
  // By a prologue's second call, the first has been recorded.
  if (rule == Rule::Credit)
    return due_if(has_arrived(root, uint64_t{threshold(root)} + (root.kind == RootKind::Prologue ? 1 : 0)));
  if (rule == Rule::Counts) return due_if(is_worth_compiling_by_counts(root));
  const float part = evidence(root) / patience(root, root.appraisal->cost);
  if (part >= 1 || root.profile->is_excluded) return Ripeness::Due;
  return part >= kPartForBatch ? Ripeness::Nearly : Ripeness::No;
}

Nanos missed_savings(const Root& root) {
  if (!root.appraisal) return 0;
  return static_cast<Nanos>(static_cast<float>(root.history().arrivals) * root.appraisal->saving +
                            kNestedWeight * static_cast<float>(root.history().nested_calls * price::kNestedCall));
}

float worth(const Root& root) {
  if (root.is_abandoned || root.history().setbacks != 0) return 0;
  if (root.region == nullptr) {
    return root.appraisal ? static_cast<float>(missed_savings(root)) / static_cast<float>(root.appraisal->cost)
                          : worth_of_arrivals(root.history().arrivals);
  }
  const Nanos saved = root.missed + (root.savings != nullptr ? *root.savings : 0);
  const float tallied = static_cast<float>(saved) / static_cast<float>(root.region->record.appraisal.cost);
  // What these save is in no tally, or in those of other workers.
  const RegionRecord& record = root.region->record;
  const bool saves_more = root.kind == RootKind::Prologue || root.shared != nullptr ||
                          (record.has_loop_without_tally && record.oplines <= kOplinesThatLoopRepays);
  return saves_more && root.region->has_run ? std::max(tallied, 2 * promising_worth()) : tallied;
}

float worth_of_arrivals(uint32_t arrivals) { return static_cast<float>(arrivals) / kArrivalsToRepay; }

Nanos cost_of_graph(uint32_t instructions) {
  return price::kCompilation + instructions * (price::kLoweredInstruction + price::kTranslatedInstruction);
}

Nanos helper_call_price(const Root& root) {
  constexpr Nanos kCachedBytes = 256 << 10;
  const Nanos bytes = std::min(static_cast<Nanos>(state().request_roots.code_bytes()), kCachedBytes);
  return root.is_lasting() ? 0 : price::kColdHelperCall * bytes / kCachedBytes;
}

bool is_still_worth_compiling(Root& root, const LoweredRegion& lowered, uint32_t instructions) {
  // The lowering has been paid for, so only a much worse appraisal is a reason to stop.
  constexpr float kTolerance = 5;
  if (root.region != nullptr || root.kind == RootKind::Prologue || !root.appraisal || rule_for(root) != Rule::Account)
    return true;
  if (!lowered.has_tallied_saving) root.appraisal->saving = std::min(root.appraisal->saving, lowered.saving);
  root.appraisal->cost = cost_of_graph(instructions);
  return evidence(root) * kTolerance >= patience(root, root.appraisal->cost);
}

uint32_t iterations_to_record() { return std::min(settings().hot_loop, kMostRecordedIterations); }

uint32_t passes_to_record(const Root& root) {
  return root.is_loop_head ? iterations_to_record() : std::min(settings().hot_func, kMostRecordedCalls);
}

uint32_t recordings_per_exit() { return std::min(settings().hot_side_exit, kMostRecordingsPerExit); }

// In eager mode, every other region is. So tests meet both kinds.
bool is_lukewarm(const Root& root, const LoweredRegion& lowered) {
  if (root.history().is_hot || (root.kind == RootKind::Loop && lowered.has_loop_without_tally)) return false;
  return settings().eager() ? lowered.oplines % 2 != 0 : !is_credit_left(root.probe_kind());
}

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

bool has_earned_wider_inlining(const Region& region) {
  const bool is_patient = !has_own_threshold(vm::ProbeKind::Entry) && !is_credit_left(vm::ProbeKind::Entry);
  return static_cast<float>(region.record.calls_for_inlining) >=
         static_cast<float>(region.record.calls_that_repay_inlining) * (is_patient ? patience_to_recompile(region) : 1);
}

bool has_earned_recompilation(const Region& region) {
  const uint32_t compilations = region.root->history().compilations;
  const uint64_t oplines = region.record.oplines + kEntryOplines;
  const uint64_t penalty = compilations > kFreeCompilations ? oplines * (compilations - kFreeCompilations) : 0;
  const uint64_t oplines_per_exit = region.root->is_lasting() ? kLastingOplinesPerHotExit : kOplinesPerHotExit;
  const uint64_t exits = (settings().hot_side_exit - 1) * oplines * (kCompilationsPerIncrease + compilations) /
                         (kCompilationsPerIncrease * oplines_per_exit);
  if (region.record.exits_taken < penalty + exits) return false;
  return has_own_exit_threshold() || is_credit_left(region.root->probe_kind()) ||
         static_cast<float>(region.record.exits_taken) >=
             static_cast<float>(penalty + exits) * patience_to_recompile(region);
}

bool needs_tallies() {
  return !settings().has_own_hot_loop || !settings().has_own_hot_func || !settings().has_own_hot_side_exit;
}

bool reviews_regions() { return !has_own_exit_threshold() && settings().stress_exits == 0; }

}  // namespace tj::jit::policy
