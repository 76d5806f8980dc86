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
// Code is thrown away only after running for this many times as long as it took to compile.
constexpr int kRunToCompileTime = 20;

std::chrono::duration<double> compile_time() { return std::chrono::duration<double>(counters().compile_seconds); }

bool is_allowance_left() {
  Allowance& allowance = thread().allowance;
  if (allowance.request != process().requests) allowance = {process().requests, compile_time()};
  const auto allowed = kLeastAllowance + (cpu_time() - thread().request_start) / kRequestShare;
  return compile_time() - allowance.compile_time_at_start < allowed;
}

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

void schedule(Root& root) {
  if (!state().lasting_roots || settings().eager()) return compile_with_batch(root);
  // A root that gets hot a second time while it waits is worth having in this request.
  if (root.is_lasting() && !root.is_waiting) {
    root.is_waiting = true;
    root.waits_since = process().requests;
    state().waiting.push_back(&root);
  } else if ((!root.is_lasting() || root.waits_since == process().requests) && is_allowance_left()) {
    compile(root);
  }
}

void compile_waiting_roots() {
  std::vector<Root*>& waiting = state().waiting;
  if (waiting.empty() || !is_enabled() || !vm::shared_cache::is_checked()) return;
  vm::send_reply();
  // Those that have been hottest meanwhile come first.
  std::ranges::sort(waiting, {}, &Root::arrivals);
  while (!waiting.empty() && is_allowance_left()) {
    Root& root = *waiting.back();
    waiting.pop_back();
    if (root.is_waiting) compile(root);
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
    counters().evictions += root.region != nullptr ? 1 : 0;
    if (root.region != nullptr) roots.detach(root);
    root.compilations = std::min(root.compilations, 1U);
  });
  if (mark_running_regions(roots.cache).is_whole) roots.cache.sweep();
}

}  // namespace tj::jit
