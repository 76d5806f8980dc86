#include "jit/runtime/membership.h"

#include <pthread.h>
#include <unistd.h>

#include <system_error>

#include "jit/runtime/publishing.h"
#include "jit/runtime/state.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/server.h"
#include "vm/hooks/shared_cache.h"

namespace tj::jit {
namespace {

using namespace std::chrono_literals;

// What a worker has counted goes to the pool this often, and after each of its first few requests.
constexpr auto kExchangeInterval = 20ms;
constexpr uint64_t kFirstExchanges = 8;
constexpr uint64_t kRequestsPerSweep = 1024;

Pool& pool() { return *worker().pool; }

template <typename... Values>
uint64_t mixed(uint64_t hash, Values... values) {
  ((hash = (std::rotl(hash, 23) ^ static_cast<uint64_t>(values)) * 0x9e3779b97f4a7c15U), ...);
  return hash;
}

uint64_t key_of_settings() {
  Settings& all = settings();
  const std::hash<std::string_view> hash;
  uint64_t key = mixed(pool().engine_key, all.hot_loop, all.hot_func, all.hot_side_exit, all.has_own_hot_loop,
                       all.has_own_hot_func, all.has_own_hot_side_exit, all.buffer_size, all.perf, all.gdb, all.profile,
                       all.has_stats_file, all.dump, all.verify, all.count_oplines, all.stress_exits, all.max_traces,
                       all.skip_traces, all.disabled_passes, all.share, hash(*all.cache_dir));
  for (const std::string& pattern : all.exclude) key = mixed(key, hash(pattern));
  return key;
}

uint64_t with_precautions(uint64_t key) { return mixed(key, vm::precautions().bits()); }

// A child has its parent's code and frames, so it needs a seat from its first instruction on.
void before_fork() {
  if (!the_worker.exists() || catalogue() == nullptr) return;
  Seat* seat = pool().seat_for_child = pool().roster.take_seat(Seat::kUnborn);
  if (seat == nullptr) return pool().roster.never_free(pool().generation);
  seat->generation = pool().generation;
}

void in_child() {
  if (!the_worker.exists() || worker().pool == nullptr) return;
  pool().seat = catalogue() != nullptr ? pool().seat_for_child : nullptr;
  pool().holds_lease = false;
  if (pool().seat != nullptr) pool().seat->owner = getpid();
}

void sweep() {
  pool().roster.sweep(vm::shared_cache::restarts(), [](uint32_t generation) { pool().window.free(generation); });
}

void use_catalogue(Catalogue* catalogue) {
  pool().catalogue = catalogue;
  pool().last_change = nullptr;
  pool().prepared_cells = 0;
  vm::share_learnt(catalogue != nullptr ? &catalogue->learnt : nullptr);
  if (has_state()) state().profiles.share(shared_pool());
}

void leave() {
  if (catalogue() == nullptr) return;
  if (has_state()) drop_lasting_code(catalogue()->is_full ? counters().evictions : counters().invalidations);
  use_catalogue(nullptr);
  pool().window.unmap();
  if (pool().seat != nullptr) pool().seat->generation = 0;
}

const char* find_obstacle() {
  if (!settings().share) return "tracejit.share is off";
  if (vm::extension_count() != pool().extension_count)
    return "this pool loads an extension of its own, which each worker has at another address; load it in php.ini";
  if (pool().seat == nullptr) pool().seat = pool().roster.take_seat(getpid());
  pool().party_key = with_precautions(pool().request_key);
  pool().party = pool().seat != nullptr ? pool().roster.party_for(pool().party_key) : nullptr;
  return pool().party == nullptr ? "the server has too many workers, or too many different settings" : nullptr;
}

void join(uint32_t spent) {
  pool().party = nullptr;
  const char* obstacle = find_obstacle();
  *worker().sharing_problem = obstacle != nullptr ? obstacle : "";
  if (pool().seat != nullptr) pool().seat->party = pool().party;
  if (obstacle != nullptr) return;
  pool().restarts = vm::shared_cache::restarts();
  const std::optional<uint32_t> generation = pool().roster.enter(*pool().party, *pool().seat, pool().restarts, spent);
  sweep();
  if (!generation) return;
  try {
    pool().window.map(*generation, settings().perf != PerfMode::Off || settings().gdb);
    if (!pool().window.back_tables(0, sizeof(Catalogue)))
      throw std::system_error(errno, std::generic_category(), "cannot allocate shared tables");
  } catch (const std::system_error& error) {
    pool().window.unmap();
    pool().seat->generation = 0;
    return membership::fail(error.what());
  }
  if (has_state()) drop_lasting_code(counters().invalidations);
  pool().generation = *generation;
  pool().code_capacity = std::min(settings().buffer_size, pool().window.code().size());
  use_catalogue(reinterpret_cast<Catalogue*>(pool().window.tables().data()));
  if (catalogue()->entries++ == 0) catalogue()->started_at = steady_time();
}

bool is_in_place() {
  return catalogue() != nullptr && membership::may_adopt() && pool().restarts == vm::shared_cache::restarts() &&
         pool().party->is_at(pool().restarts, pool().generation);
}

bool is_spent() {
  return catalogue()->is_full &&
         steady_time() - catalogue()->started_at >= catalogue()->compile_time * kRunToCompileTime;
}

void find_place() {
  if (is_in_place() && !is_spent()) return;
  const uint32_t spent = is_in_place() ? pool().generation : 0;
  leave();
  if (!pool().has_failed) join(spent);
}

// A worker that is alone, and has always been, loses nothing by keeping its counts.
void exchange_counts() {
  const bool is_due =
      worker().requests < kFirstExchanges || thread().request_start - pool().last_exchange > kExchangeInterval;
  if (!is_due || catalogue()->entries < 2) return;
  pool().last_exchange = thread().request_start;
  vm::exchange_counts(catalogue()->counts);
}

}  // namespace

void prepare_sharing() {
  std::string& problem = *worker().sharing_problem;
  if (!vm::serves_many_requests()) return void(problem = "the command line has no pool of workers");
  if (!settings().share) return void(problem = "tracejit.share was off when PHP started");
  try {
    worker().pool = new Pool(settings().buffer_size, sizeof(SharedData));
    pthread_atfork(before_fork, nullptr, in_child);
    problem = "no script from opcache's shared memory has run yet";
  } catch (const std::system_error& error) {
    problem = error.what();
  }
}

void stop_sharing() {
  if (worker().pool == nullptr) return;
  // A script's own child has copies of its parent's counts, and no place in the party.
  if (catalogue() != nullptr && pool().seat != nullptr && pool().seat->party != nullptr)
    vm::leave_counts(catalogue()->counts);
  if (pool().seat != nullptr) std::exchange(pool().seat, nullptr)->owner = 0;
  // This may come from exit(), under compiled code.
  if (!has_state() && catalogue() == nullptr) delete std::exchange(worker().pool, nullptr);
}

namespace membership {

void on_checked(bool is_first_script) {
  if (worker().pool == nullptr) return;
  if (pool().engine_key == 0) pool().engine_key = mixed(vm::engine_identity(), geteuid(), getegid());
  pool().request_key = key_of_settings();
  if (is_first_script) find_place();
  if (catalogue() == nullptr) return;
  thread().request_number = ++pool().party->requests;
  if (may_adopt()) {
    publishing::catch_up();
    if (worker().requests == 0) vm::take_due_counts(catalogue()->counts);
  } else if (has_state()) {
    counters().invalidations += state().lasting_roots->detach_all();
  }
}

void end_request() {
  if (worker().pool == nullptr) return;
  publishing::release_lease();
  if (!vm::shared_cache::is_checked()) return;
  if (may_adopt()) {
    publishing::withdraw_superseded();
    exchange_counts();
  }
  find_place();
  if (catalogue() != nullptr && thread().request_number % kRequestsPerSweep == 0) sweep();
}

void report_work() {
  if (catalogue() == nullptr) return;
  const auto report = [](std::atomic<uint64_t>& total, uint64_t& reported, uint64_t own) {
    if (own != reported) total += own - std::exchange(reported, own);
  };
  Party& party = *pool().party;
  report(party.exits, pool().reported_exits, counters().exits_taken());
  report(party.errors, pool().reported_errors, counters().internal_errors);
  report(party.compile_nanoseconds, pool().reported_nanoseconds,
         static_cast<uint64_t>(counters().compile_seconds * 1e9));
  if (pool().seat != nullptr) pool().seat->queue = has_state() ? state().waiting.size() : 0;
}

bool may_adopt() {
  return catalogue() != nullptr && !pool().has_failed && !(has_state() && state().is_stale) &&
         pool().party_key == with_precautions(pool().request_key);
}

bool may_publish() { return may_adopt() && pool().request_key == key_of_settings(); }

void fail(const char* reason) {
  pool().has_failed = true;
  *worker().sharing_problem = reason;
}

}  // namespace membership
}  // namespace tj::jit
