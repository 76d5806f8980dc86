#include "jit/runtime/publishing.h"

#include <unistd.h>

#include <system_error>
#include <unordered_set>

#include "jit/runtime/membership.h"
#include "jit/runtime/state.h"

namespace tj::jit::publishing {
namespace {

// A worker that has compiled for this long is taken to be stopped.
constexpr Nanos kLongestLease = 1'000'000'000;
constexpr uint64_t kRequestsPerSearch = 8;
constexpr uint64_t kMostDoublings = 10;

Pool& pool() { return *worker().pool; }

// If the news is lost with its worker, the others still find the code when their counts report the root.
void announce(SharedRoot& root) {
  auto* change = pool().zeros<Change>();
  if (change == nullptr) return;
  *change = {&root, catalogue()->last_change};
  while (!catalogue()->last_change.compare_exchange_weak(change->earlier, change)) continue;
}

// Code may call through the cell of any root that the pool had when that code was published.
void prepare_cells() {
  const uint32_t count = std::min(catalogue()->root_count.load(), Pool::kMostRoots);
  for (uint32_t& number = pool().prepared_cells; number < count; ++number) {
    const void*& cell = pool().cells_of(number).target.code;
    if (cell == nullptr) cell = state().routines.uncompiled;
  }
}

Root& own_root(const SharedRoot& shared) {
  const vm::Code& code = shared.subject->code;
  Profile& profile = *state().profiles.find(code.opcodes, code.scope);
  if (shared.kind != RootKind::Prologue) return state().lasting_roots->at(profile, shared.start);
  return state().lasting_roots->prologue(profile, {shared.callee, code.opcodes, code.scope}, shared.shape);
}

bool load(const uint8_t* start, size_t size) {
  try {
    pool().window.load(start, size);
  } catch (const std::system_error& error) {
    membership::fail(error.what());
  }
  return !pool().has_failed;
}

void adopt(Root& root, RegionRecord& record) {
  prepare_cells();
  if (settings().stress_exits != 0 && state().data.stress_countdown <= 0) restart_stress_countdown();
  root.published = &record;
  state().lasting_roots->install(root, {&root, record, {}, {}, 0});
}

void take_away(SharedRoot& root, RegionRecord* record) {
  if (record == nullptr || !root.region.compare_exchange_strong(record, nullptr)) return;
  --catalogue()->region_count;
  announce(root);
}

bool names_superseded(const Profile& profile) {
  const auto is_superseded = [](const Callee& callee) {
    return callee.function != nullptr ? vm::is_superseded(callee.function) : vm::is_superseded(callee.scope);
  };
  for (uint32_t index = 0; index < profile.code.size; ++index) {
    const Targets& targets = profile.site(index).targets();
    if (std::ranges::any_of(targets.classes(), [](const vm::Class* type) { return vm::is_superseded(type); }) ||
        std::ranges::any_of(targets.callees(), is_superseded)) {
      return true;
    }
  }
  return false;
}

// Gives the subjects whose recordings it has dropped.
std::unordered_set<const Subject*> forget_superseded() {
  std::unordered_set<const Subject*> forgotten;
  catalogue()->subjects.for_each([&](SharedSubject& entry) {
    Profile profile(*entry.subject, pool());
    if (profile.recording().oplines == 0 || vm::is_superseded(profile.code.scope) || !names_superseded(profile)) return;
    // The first time needs no patience.
    if (!entry.pace.allows(thread().request_number + FlushPace::kMostRequests)) return;
    profile.forget_all();
    forgotten.insert(entry.subject);
  });
  return forgotten;
}

}  // namespace

void catch_up() {
  const Change* const newest = catalogue()->last_change;
  if (newest == pool().last_change || !make_state()) return;
  // A worker that has just come in has no code that could have been withdrawn.
  const bool is_new = pool().last_change == nullptr;
  for (const Change* change = newest; change != pool().last_change; change = change->earlier) {
    const SharedRoot& shared = *change->root;
    const bool has_news = shared.region != nullptr || shared.is_being_recorded;
    if (has_news || !is_new || state().lasting_roots->has_adopted()) catch_up(own_root(shared));
  }
  pool().last_change = newest;
}

bool catch_up(Root& root) {
  if (root.shared == nullptr) return false;
  RegionRecord* const record = root.shared->region;
  const bool records = root.shared->is_being_recorded && record == nullptr && root.region == nullptr;
  const bool has_news = record != root.published || (root.shared->is_abandoned && !root.is_abandoned) ||
                        (records && !root.is_being_recorded);
  if (!has_news || !membership::may_adopt()) return false;
  const bool has_changed = record != root.published;
  if (has_changed && record == nullptr) state().lasting_roots->detach(root);
  if (has_changed && record != nullptr && load(record->start, record->size)) {
    adopt(root, *record);
    if (!record->notes.empty()) listener().on_adopted(root, *record, profiles_of(*root.region));
  }
  root.is_abandoned |= root.shared->is_abandoned;
  root.is_being_recorded = records && !root.is_abandoned;
  if (root.is_abandoned || root.is_being_recorded) state().probes.add(root);
  return has_changed;
}

Root* find_root(const vm::Opline* opline, const vm::Class* scope) {
  const SharedRoot* shared =
      catalogue() != nullptr ? catalogue()->roots.find({word_of(opline), word_of(scope), 0, 0}) : nullptr;
  return shared != nullptr && make_state() ? &own_root(*shared) : nullptr;
}

// Every worker then records it, so a function that runs once in a request is done as soon with many workers as with
// one.
void note_recording(Root& root, bool is_going_on) {
  if (root.shared == nullptr || root.shared->is_being_recorded == is_going_on) return;
  root.shared->is_being_recorded = is_going_on;
  if (is_going_on) announce(*root.shared);
}

void note_abandoned(Root& root) {
  if (root.shared != nullptr && membership::may_publish()) root.shared->is_abandoned = true;
}

void withdraw(Root& root, bool starts_counting) {
  if (root.shared == nullptr) return;
  take_away(*root.shared, const_cast<RegionRecord*>(root.published));
  root.history().recorded_oplines = 0;
  if (starts_counting) root.history().start_counting();
}

bool take_lease() {
  const pid_t self = getpid();
  const Nanos now = steady_time();
  pid_t holder = catalogue()->compiler;
  if (holder != 0 && holder != self && now - catalogue()->compiling_since < kLongestLease && is_alive(holder))
    return false;
  catalogue()->compiling_since = now;
  return pool().holds_lease = catalogue()->compiler.compare_exchange_strong(holder, self);
}

void release_lease() {
  if (!std::exchange(pool().holds_lease, false)) return;
  pid_t self = getpid();
  catalogue()->compiler.compare_exchange_strong(self, 0);
}

CodePlace next_place() {
  const std::span<const uint8_t> rest =
      pool().code().subspan(std::min(catalogue()->code_bytes.load(), pool().code_capacity));
  return {rest.data(), rest.size()};
}

bool write(const uint8_t* start, std::span<const uint8_t> code) {
  size_t offset = start - pool().code().data();
  const size_t end = (offset + code.size() + kCodeAlignment - 1) / kCodeAlignment * kCodeAlignment;
  if (!catalogue()->code_bytes.compare_exchange_strong(offset, end)) return false;
  try {
    pool().window.write(start, code);
  } catch (const std::system_error& error) {
    membership::fail(error.what());
    return false;
  }
  return load(start, code.size());
}

void publish(Root& root, RegionRecord& record) {
  if (root.shared->region.exchange(&record) == nullptr) ++catalogue()->region_count;
  announce(*root.shared);
  adopt(root, record);
}

// Only the classes that this request has loaded can be told from those that they replace, so it may take a few
// searches.
void withdraw_superseded() {
  if (!has_state() || state().binding_cells.surprises() == state().surprises_at_start) return;
  state().surprises_at_start = state().binding_cells.surprises();
  if (thread().request_number < catalogue()->next_search || !take_lease()) return;
  const std::unordered_set<const Subject*> forgotten = forget_superseded();
  catalogue()->idle_searches = forgotten.empty() ? std::min(catalogue()->idle_searches + 1, kMostDoublings) : 0;
  // Searches that have found nothing long ago say nothing of this deploy.
  if (thread().request_number > catalogue()->next_search + FlushPace::kLeastRequests) catalogue()->idle_searches = 0;
  catalogue()->next_search = thread().request_number + (kRequestsPerSearch << catalogue()->idle_searches);
  const auto is_forgotten = [&](const Subject* subject) { return forgotten.contains(subject); };
  catalogue()->roots.for_each([&](SharedRoot& root) {
    if (is_forgotten(root.subject)) root.history.recorded_oplines = root.history.compilations = 0;
    RegionRecord* record = root.region;
    if (record == nullptr || std::ranges::none_of(record->subjects, is_forgotten)) return;
    take_away(root, record);
    ++counters().invalidations;
  });
  release_lease();
}

}  // namespace tj::jit::publishing
