// When, in a server's time, compiling happens; and when code is dropped.
#include "jit/runtime/state.h"
#include "vm/abi/stacks.h"
#include "vm/hooks/server.h"
#include "vm/hooks/shared_cache.h"

namespace tj::jit {
namespace {

using namespace std::chrono_literals;

// A request may spend this part of its time so far on compiling, and a little more.
constexpr int kRequestShare = 16;
constexpr auto kLeastAllowance = 1ms;
// It may spend about as much again on recording, which takes this long for an opline where the caches are cold.
constexpr auto kRecordedOplineTime = 300ns;
constexpr uint32_t kRefusalsPerLook = 64;

std::chrono::duration<double> compile_time() { return std::chrono::duration<double>(counters().compile_seconds); }

Allowance& allowance() {
  Allowance& allowance = thread().allowance;
  if (allowance.request != worker().requests) allowance = {worker().requests, compile_time(), state().recorded_oplines};
  return allowance;
}

std::chrono::nanoseconds allowed_time() {
  return kLeastAllowance + (cpu_time() - thread().request_start) / kRequestShare;
}

bool is_allowance_left() { return compile_time() - allowance().compile_time_at_start < allowed_time(); }

void compile_with_batch(Root& root) {
  compile(root);
  Roots& roots = state().request_roots;
  // Making room in a full buffer would take the root's code again.
  while (Root* other = roots.cache.is_full || !is_enabled() ? nullptr : roots.take_from_batch()) {
    if (other->region == nullptr) compile(*other);
  }
}

struct Marking {
  size_t words = 0;
  bool is_whole = false;
};

Marking mark_running_regions(CodeCache& cache) {
  Marking marking;
  marking.is_whole = vm::scan_native_stacks([&](const void* word) {
    ++marking.words;
    if (Region* region = cache.region_at(word)) region->is_running = true;
    return state().region_at(word) != nullptr;
  });
  return marking;
}

}  // namespace

// In a large site, all that runs once in a request reaches its threshold at the same time.
bool may_record() {
  if (!state().lasting_roots || settings().eager()) return true;
  Allowance& left = allowance();
  const uint32_t recorded = state().recorded_oplines - left.recorded_at_start;
  if (recorded >= left.oplines_to_record && left.refusals++ % kRefusalsPerLook == 0)
    left.oplines_to_record = std::min<int64_t>(allowed_time() / kRecordedOplineTime, UINT32_MAX);
  return recorded < left.oplines_to_record;
}

void schedule(Root& root) {
  if (!state().lasting_roots || settings().eager()) return compile_with_batch(root);
  // A root that gets hot a second time while it waits is worth having in this request.
  if (root.is_lasting() && !root.is_waiting) {
    root.is_waiting = true;
    root.waits_since = worker().requests;
    state().waiting.push_back(&root);
  } else if ((!root.is_lasting() || root.waits_since == worker().requests) && is_allowance_left()) {
    compile(root);
  }
}

void compile_waiting_roots() {
  std::vector<Root*>& waiting = state().waiting;
  std::erase_if(waiting, [](const Root* root) { return !root->is_waiting; });
  if (waiting.empty() || !is_enabled() || !vm::shared_cache::is_checked()) return;
  vm::send_reply();
  // Those that have been hottest meanwhile come first. Other workers change the counts, so they are read once.
  std::vector<std::pair<uint32_t, Root*>> ranked;
  ranked.reserve(waiting.size());
  for (Root* root : waiting) ranked.emplace_back(root->history().arrivals, root);
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::ranges::transform(ranked, waiting.begin(), [](const auto& entry) { return entry.second; });
  while (!waiting.empty() && is_allowance_left()) {
    Root& root = *waiting.back();
    if (root.is_waiting && !compile(root)) break;
    waiting.pop_back();
  }
  if (waiting.empty()) ir::Arena::trim();
}

void drop_replaced_code(Roots& roots) {
  if (roots.cache.newly_retired_bytes() <= thread().last_stack_words) return;
  const Marking marking = mark_running_regions(roots.cache);
  thread().last_stack_words = marking.words;
  if (marking.is_whole) roots.drop_retired();
}

void reclaim(Roots& roots) {
  if (std::chrono::steady_clock::now() - roots.cache.emptied_at < roots.cache.compile_time * kRunToCompileTime) return;

  // What is still hot will be compiled again, from the recordings that it has.
  roots.for_each([&](Root& root) {
    if (root.region != nullptr && root.region->is_shared()) return;
    counters().evictions += root.region != nullptr ? 1 : 0;
    if (root.region != nullptr) roots.detach(root);
    root.history().compilations = std::min(root.history().compilations, 1U);
  });
  if (mark_running_regions(roots.cache).is_whole) roots.cache.sweep();
}

}  // namespace tj::jit
