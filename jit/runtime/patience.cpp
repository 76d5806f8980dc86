#include "jit/runtime/patience.h"

#include <algorithm>
#include <cmath>

#include "jit/runtime/state.h"
#include "vm/hooks/server.h"

namespace tj::jit::policy {
namespace {

// Past so many oplines, each further step makes a program's flatness one more.
constexpr float kOplinesOfSmallProgram = 50'000;
constexpr float kOplinesPerFlatness = 30'000;
constexpr float kMostFlatness = 4;
// In a flat program, recording and compiling cost up to so many times more than their price, and savings no more.
constexpr float kMostMarkUp = 2.5F;
// The patience is the flatness when the JIT has neither gained nor lost. It doubles with a loss of this share of the
// time, and halves with such a gain.
constexpr float kShareOfStep = 0.02F;
constexpr float kMostPatience = 24;
// A process that has warm code at all is taken to run for this much longer.
constexpr Nanos kLeastTime = 75'000'000;
constexpr float kLeastPatience = 0.25F;
// In a flat program, a gain would otherwise be spent on code that never repays it. Each step of flatness adds this.
constexpr float kLeastPatiencePerFlatness = 0.8F;
// Lasting code has all later requests in which to pay.
constexpr float kLeastLastingPatience = 0.2F;
// A pool outlives its workers, so what it compiles pays sooner or later. The allowance of each request sets the pace.
constexpr float kPoolPatience = 0.2F;
// A root that was worth this much, and more for each step of flatness, waits only for a small part of the use that it
// had then, in case this run is shorter.
constexpr float kPromisingWorth = 2;
constexpr float kPromisingWorthPerFlatness = 1.3F;
constexpr float kPartOfKeptWorth = 0.03F;
// It waits no longer than this, but for that long if classes that it needs have not been declared.
constexpr float kMostKeptPatience = 0.4F;
// Each time that a root's code has lost, it waits so many times longer.
constexpr float kPatiencePerSetback = 8;
constexpr float kMostPatienceForKin = 16;

// A server's worker may be about to end, so at first it earns no more than any process. With each request it is
// likelier to live long, and gets more of its time, up to one part in so many.
constexpr uint64_t kYoungRequests = 60;
constexpr uint64_t kRequestsToMature = 300;
constexpr int64_t kMatureParts = 5;

// In a large program, the clock shows about so many times what the prices say.
constexpr Nanos kRealPerNominal = 2;

// What the smallest program may invest on little evidence. A large program is flat, and what first reaches a threshold
// there says nothing, so the credit shrinks with each opline that is loaded.
constexpr Nanos kCredit = 8'000'000;
constexpr Nanos kCreditLostPerOpline = 800;
// Where so many from the same place have not paid, the next gets none.
constexpr float kMostUnpaidOnCredit = 8;
// With a threshold that the user has set, the credit is this many oplines.
constexpr uint64_t kOplinesOnCredit = 1000;

// Each request to a large site starts small.
Nanos program_size() { return static_cast<Nanos>(std::max(vm::program_size(), worker().largest_program)); }

// In a large program compiled code is out of the caches between its runs, and what has been warm soon goes cold.
// A pool has the time to make up for that.
float flatness() {
  if (catalogue() != nullptr) return 1;
  const uint64_t size = std::max(vm::live_program_size(), worker().largest_program);
  const float steps = (static_cast<float>(size) - kOplinesOfSmallProgram) / kOplinesPerFlatness;
  return std::clamp(1 + steps, 1.0F, kMostFlatness);
}

Nanos balance() {
  Account& account = worker().account;
  if (has_state()) state().request_roots.ledger.collect_now_and_then(account);
  if (has_state() && state().lasting_roots) state().lasting_roots->ledger.collect_now_and_then(account);
  // A server pays by the clock instead.
  const float mark_up = vm::serves_many_requests() ? 1 : std::min(flatness(), kMostMarkUp);
  return account.balance() - static_cast<Nanos>((mark_up - 1) * static_cast<float>(account.invested()));
}

}  // namespace

bool has_own_threshold(vm::ProbeKind kind) {
  return kind == vm::ProbeKind::Loop ? settings().has_own_hot_loop : settings().has_own_hot_func;
}

bool is_promising(float kept_worth) { return kept_worth >= promising_worth(); }

float promising_worth() { return kPromisingWorth + (flatness() - 1) * kPromisingWorthPerFlatness; }

Nanos credit() { return kCredit - program_size() * kCreditLostPerOpline - worker().account.invested(); }

bool is_credit_left(vm::ProbeKind kind) {
  return has_own_threshold(kind) ? !has_state() || state().compiled_oplines < kOplinesOnCredit : credit() > 0;
}

bool has_credit(const Root& root) {
  if (!is_credit_left(root.probe_kind())) return false;
  if (has_own_threshold(root.probe_kind())) return true;
  return (!root.appraisal || root.appraisal->cost < credit() + kCredit / 2) &&
         state().kin.of(root).unpaid_members() < kMostUnpaidOnCredit;
}

Nanos cost_of_starting() { return counters().traces_compiled == 0 ? price::kFirstCompilation : 0; }

float patience(Nanos cost, bool is_lasting) {
  if (is_lasting && catalogue() != nullptr) return kPoolPatience;
  const auto spare = static_cast<float>(balance() - cost - cost_of_starting());
  const auto time = static_cast<float>(worker().account.time() + kLeastTime + program_size() * price::kLoadedOpline);
  const float steps = spare / time / kShareOfStep;
  return std::clamp(flatness() * (steps < 0 ? 1 - steps : 1 / (1 + steps)),
                    is_lasting ? kLeastLastingPatience : kLeastPatience, kMostPatience);
}

float kept_patience(float kept_worth) { return std::min(kept_worth * kPartOfKeptWorth, kMostKeptPatience); }

float patience(const Root& root, Nanos cost) {
  float result = patience(cost, root.is_lasting());
  const Kin* kin = root.savings == nullptr && root.shared == nullptr ? &state().kin.of(root) : nullptr;
  if (!root.is_lasting() && (kin == nullptr || !kin->has_paid_well()))
    result = std::max(result, kLeastPatience + (flatness() - 1) * kLeastPatiencePerFlatness);
  const float kept_worth = root.history().kept_worth;
  if (is_promising(kept_worth)) {
    result = std::min(result, root.profile->recording().awaits_names ? kMostKeptPatience : kept_patience(kept_worth));
  } else if (kept_worth > 0) {
    // It has not paid before, so it has to show that this run is another kind.
    result = std::max(result, promising_worth());
  }
  const float unpaid = kin != nullptr ? kin->unpaid_members() : 0;
  if (unpaid > 1) result = std::max(result, std::min(unpaid, kMostPatienceForKin));
  return result * std::pow(kPatiencePerSetback, static_cast<float>(root.history().setbacks));
}

void settle_request(std::chrono::nanoseconds cpu_time) {
  const uint64_t age =
      std::clamp(worker().requests, kYoungRequests, kYoungRequests + kRequestsToMature) - kYoungRequests;
  const Nanos time = std::max<Nanos>(cpu_time.count(), 0);
  worker().account.note_time(time / kRealPerNominal);
  // Between a server's requests the compiler is out of the caches, and costs several times its price.
  const auto compiled = static_cast<Nanos>(counters().compile_seconds * 1e9) / kRealPerNominal;
  worker().account.pay_up_to(compiled);
  worker().account.earn(time * static_cast<Nanos>(age) / static_cast<Nanos>(kRequestsToMature) / kMatureParts);
}

}  // namespace tj::jit::policy
