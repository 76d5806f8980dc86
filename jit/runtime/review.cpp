// Takes code away again that loses more on its ways out than it saves in between.
#include "jit/runtime/policy.h"
#include "jit/runtime/publishing.h"
#include "jit/runtime/state.h"
#include "vm/helpers/dynamic_calls.h"
#include "vm/helpers/frames.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/entry.h"

namespace tj::jit {
namespace {

// So many exits in a row show that the program has moved on to other paths.
constexpr uint32_t kExitsOfBurst = 64;
constexpr float kMostRunsInBurst = 72;
// A region that has had to grow this often is better made anew from what runs now.
constexpr uint32_t kCompilationsBeforeFreshStart = 5;

void withdraw(Region& region) {
  Root& root = *region.root;
  ++(*counters().not_compiled)["loses"];
  listener().on_not_compiled(root, "loses");
  ++root.history().setbacks;
  region.is_losing = true;
  publishing::withdraw(root, true);
  state().roots_of(root).detach(root);
}

// It keeps its arrivals, and so is soon compiled again.
void take_code_from(Root& root) {
  const uint32_t arrivals = root.history().arrivals;
  publishing::withdraw(root, false);
  state().roots_of(root).detach(root);
  root.history().arrivals = arrivals;
}

void start_afresh(Root& root) {
  root.profile->forget_paths(root.range());
  root.history().compilations = kCompilationsBeforeFreshStart - 1;
  take_code_from(root);
}

// What a loop without a tally saves is not known, so it is first compiled again with one.
void stop_nested_calls(Region& region) {
  if (!region.record.has_loop_without_tally) return withdraw(region);
  region.is_losing = region.root->history().tallies_tight_loops = true;
  take_code_from(*region.root);
}

bool is_obsolete(Region& region) {
  const Nanos savings = *region.root->savings;
  const auto in_burst = static_cast<float>(savings - std::exchange(region.savings_at_burst, savings));
  return region.root->history().compilations >= kCompilationsBeforeFreshStart &&
         !region.record.has_loop_without_tally && savings - region.savings_at_start > region.record.appraisal.cost &&
         in_burst < kMostRunsInBurst * region.record.appraisal.saving;
}

}  // namespace

void review_after_exit(Region& region, ExitKind kind) {
  Root& root = *region.root;
  if (root.savings == nullptr || root.is_abandoned || !policy::reviews_regions()) return;
  const uint32_t exits = ++region.exits_since_review;
  if (exits % kExitsOfBurst != 0) return;
  if (is_obsolete(region) && kind == ExitKind::NewPath) return start_afresh(root);
  const Nanos lost = exits * price::kExit;
  if (lost < region.record.appraisal.cost) return;
  region.exits_since_review = 0;
  if (*root.savings - std::exchange(region.savings_at_review, *root.savings) >= lost) return;
  if (!region.record.has_loop_without_tally) return withdraw(region);
  root.history().tallies_tight_loops = true;
  schedule(root);
}

void review_after_nested_calls(const void* return_address, Nanos loss) {
  // Its callees may be about to get code of their own.
  constexpr Nanos kMostLossPerCost = 4;
  Region* region = state().region_at(return_address);
  const Root* root = region != nullptr ? region->root : nullptr;
  if (root == nullptr || root->savings == nullptr) {
    worker().account.pay(loss);
  } else {
    *root->savings -= loss;
    region->most_savings = std::max(region->most_savings, *root->savings);
    const bool loses = region->most_savings - *root->savings > kMostLossPerCost * region->record.appraisal.cost;
    if (loses && !root->is_abandoned && policy::reviews_regions()) stop_nested_calls(*region);
  }
  // That makes a loop leave at its next edge.
  if (region != nullptr && region->is_losing) vm::raise_interrupt();
}

// The roots keep their code, which other regions still call.
void review_ring(Ring& ring, uint32_t arrivals) {
  constexpr Nanos kLossPerReview = 500'000;
  ring.lost += arrivals * price::kOtherScope;
  if (ring.lost < kLossPerReview || !policy::reviews_regions()) return;
  std::vector<Root*> compiled;
  Nanos savings = 0;
  Root* member = ring.any;
  do {
    if (member->region != nullptr && !member->region->record.has_loop_without_tally) compiled.push_back(member);
    savings += member->savings != nullptr ? *member->savings : 0;
    member = member->next_scope;
  } while (member != ring.any);
  if (savings - std::exchange(ring.savings_at_review, savings) >= std::exchange(ring.lost, 0)) return;
  for (Root* root : compiled) {
    Roots::unlink(*root);
    state().probes.remove(*root);
  }
}

const vm::Opline* run_nested(vm::Frame* frame, const vm::Opline* opline) {
  if (++state().nested_calls % kNestedCallsPerSample != 0) return vm::run_with_callee(frame, opline);
  const vm::Opline* next = vm::run_with_callee(frame, opline);
  review_after_nested_calls(__builtin_return_address(0), 0);
  return next;
}

}  // namespace tj::jit
