#include "jit/runtime/keeping.h"

#include <unistd.h>

#include <bit>
#include <chrono>
#include <map>

#include "jit/kept/naming.h"
#include "jit/kept/store.h"
#include "jit/runtime/policy.h"
#include "jit/runtime/state.h"
#include "vm/bytecode/classes.h"
#include "vm/bytecode/names.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/server.h"

namespace tj::jit {

struct Keeper {
  ProfileStore store;
  // A profile that has gone since leaves its key here.
  std::unordered_map<uint64_t, Profiles::Key> profiles;
  // A long function may have thousands of probes, and each asks for both of these.
  std::map<Profiles::Key, uint64_t> long_fingerprints;
  std::unordered_map<uint64_t, Verdicts> verdicts;
  // These are for interim reports. A forked process has a clock of its own, which starts from nothing.
  Nanos next_look = 0;
  pid_t process_id = 0;
  std::chrono::nanoseconds next_report{};
};

namespace {

// Less than this is not worth its bytes, unless it corrects an earlier verdict.
constexpr float kLeastWorthKept = 0.5F;
constexpr uint32_t kDepthOfCallees = 2;
// A server writes after each request whose number is a power of two, and then at this interval.
constexpr uint64_t kLongestWritingInterval = 4096;

bool keeps_profiles() { return !settings().cache_dir->empty(); }
ProfileStore& store() { return worker().keeper->store; }

const Profile* profile_with(uint64_t fingerprint) {
  const auto found = worker().keeper->profiles.find(fingerprint);
  if (found == worker().keeper->profiles.end()) return nullptr;
  const Profile* profile = state().profiles.find(found->second.first, found->second.second);
  return profile != nullptr && profile->fingerprint() == fingerprint ? profile : nullptr;
}

void restore_from_store(Profile& profile) {
  const KeptEntry* entry = store().find(profile.fingerprint());
  if (entry != nullptr && !entry->recording.empty())
    restore(state().profiles, profile, decode_recording(entry->recording), profile_with);
}

Verdict kept_verdict(uint64_t fingerprint, uint32_t start) {
  const KeptEntry* entry = store().find(fingerprint);
  if (entry == nullptr) return {};
  const auto [found, is_new] = worker().keeper->verdicts.try_emplace(fingerprint);
  if (is_new) found->second = decode_verdicts(entry->verdicts);
  return found->second[start];
}

uint32_t key_of_verdict(const Root& root) {
  return root.kind == RootKind::Prologue ? kFirstPrologue + root.shape.number() : root.start;
}

void resolve_with_callees(Profile& profile, uint32_t depth) {
  if (profile.recording().awaits_names) restore_from_store(profile);
  for (uint32_t index = 0; index < profile.code.size && depth > 0 && profile.recording().has_call; ++index) {
    for (const Callee& callee : profile.site(index).targets().callees()) {
      Profile* inner = callee.opcodes != nullptr ? state().profiles.find(callee.opcodes, callee.scope) : nullptr;
      if (inner != nullptr && inner != &profile) resolve_with_callees(*inner, depth - 1);
    }
  }
}

void note_root(const Root& root) {
  const float worth = policy::worth(root);
  if (root.profile->fingerprint() != 0 && (worth >= kLeastWorthKept || root.history().kept_worth > 0))
    store().note(root.profile->fingerprint(), key_of_verdict(root), {worth, root.history().is_hot});
}

void note_probe(const WarmProbe& probe) {
  const float worth = policy::worth_of_arrivals(probe.arrivals);
  if (probe.fingerprint != 0 && (worth >= kLeastWorthKept || probe.kept_worth > 0))
    store().note(probe.fingerprint, probe.start, {worth});
}

void note_profile(Profile& profile) {
  if (profile.fingerprint() == 0 || profile.is_excluded || profile.recording().oplines == 0) return;
  if (profile.recording().learned_at > profile.recording().kept_at) {
    store().note(profile.fingerprint(), record_of(profile));
  } else {
    store().note_use(profile.fingerprint());
  }
  profile.recording().kept_at = profile.recording().learned_at;
}

void note_all() {
  worker().warm_probes->for_each(note_probe);
  if (catalogue() != nullptr) catalogue()->warm_probes.for_each(note_probe);
  if (!has_state()) return;
  state().request_roots.for_each(note_root);
  if (state().lasting_roots) state().lasting_roots->for_each(note_root);
  state().profiles.for_each(note_profile);
}

// Reports come at growing intervals, so that they cost a vanishing part of the time.
bool is_time_to_report() {
  using namespace std::chrono_literals;
  constexpr Nanos kBetweenLooks = 2'000'000;
  constexpr auto kFirstReportOfFork = 400ms;
  constexpr auto kFirstReport = 10'000ms;
  Keeper& keeper = *worker().keeper;
  if (worker().account.time() < keeper.next_look) return false;
  keeper.next_look = worker().account.time() + kBetweenLooks;
  if (const pid_t id = getpid(); std::exchange(keeper.process_id, id) != id)
    keeper.next_report = id == process().first_id ? kFirstReport : kFirstReportOfFork;
  const std::chrono::nanoseconds now = cpu_time();
  if (now < keeper.next_report) return false;
  keeper.next_report = now + now / 2;
  return true;
}

bool is_time_to_write() {
  const uint64_t request = thread().request_number;
  return std::has_single_bit(request) || request % kLongestWritingInterval == 0;
}

}  // namespace

namespace keeping {

uint64_t fingerprint_of(const vm::Function* function) {
  constexpr uint32_t kLongFunction = 200;
  if (!keeps_profiles()) return 0;
  if (vm::opline_count(function) < kLongFunction) return vm::fingerprint_of(function);
  const vm::FunctionFacts described = vm::describe(function);
  uint64_t& fingerprint = worker().keeper->long_fingerprints[{described.opcodes, described.scope}];
  if (fingerprint == 0) fingerprint = vm::fingerprint_of(function);
  return fingerprint;
}

void forget_code(const vm::Opline* first) {
  if (!keeps_profiles()) return;
  auto& known = worker().keeper->long_fingerprints;
  for (auto entry = known.lower_bound({first, nullptr}); entry != known.end() && entry->first.first == first;)
    entry = known.erase(entry);
}

void forget_all_code() {
  if (keeps_profiles()) worker().keeper->long_fingerprints.clear();
}

void recall(WarmProbe& probe, const vm::Function* function, const vm::Opline* opline) {
  if (!keeps_profiles()) return;
  probe.fingerprint = fingerprint_of(function);
  probe.start = vm::index_in(function, opline);
  probe.kept_worth = kept_verdict(probe.fingerprint, probe.start).worth;
}

void recall(Profile& profile, const vm::Function* function) {
  if (profile.fingerprint() == 0 || profile.is_excluded) return;
  worker().keeper->profiles[profile.fingerprint()] = {profile.code.opcodes, profile.code.scope};
  if (function == nullptr) return;
  restore_from_store(profile);
  if (!profile.recording().is_restored) return;
  ++counters().restored_functions;
  if (!profile.is_lasting && !profile.has_many_caches) profile.steady_cache = vm::steady_cache_of(function);
}

void recall(Root& root) {
  if (root.profile->fingerprint() == 0) return;
  const Verdict verdict = kept_verdict(root.profile->fingerprint(), key_of_verdict(root));
  root.history().kept_worth = verdict.worth;
  root.history().is_hot = verdict.is_hot && policy::is_promising(verdict.worth);
}

bool resolve_names(const Root& root) {
  if (root.profile->recording().is_restored) resolve_with_callees(*root.profile, kDepthOfCallees);
  return root.profile->recording().awaits_names;
}

void note_freed(Profile& profile) {
  if (profile.fingerprint() == 0) return;
  state().request_roots.for_each_of(profile, note_root);
  note_profile(profile);
}

void write_if_due() {
  if (!keeps_profiles() || !is_time_to_write() || (has_state() && state().is_stale)) return;
  note_all();
  if (store().has_notes()) vm::send_reply();
  store().write(Report::Final);
}

void write_now_and_then() {
  if (!keeps_profiles() || vm::serves_many_requests() || !is_time_to_report()) return;
  note_all();
  store().write(Report::Interim);
}

}  // namespace keeping

std::optional<std::string> cache_problem() { return keeps_profiles() ? store().problem() : std::nullopt; }

std::optional<std::string> examine_cache() { return keeps_profiles() ? ProfileStore::examine_folder() : std::nullopt; }

}  // namespace tj::jit
