// One compilation, in three steps: lowering reads the engine, translating reads only the graph, and installing changes
// the runtime.
#include <chrono>
#include <system_error>

#include "jit/backend/translate.h"
#include "jit/lower/lower.h"
#include "jit/runtime/keeping.h"
#include "jit/runtime/membership.h"
#include "jit/runtime/policy.h"
#include "jit/runtime/publishing.h"
#include "jit/runtime/state.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/shared_cache.h"

namespace tj::jit {
namespace {

// Each attempt settles at least one loop, and nearly all regions need one or two.
constexpr int kMostAttempts = 12;
constexpr uint32_t kMostInstructions = 100'000;

class RootLinker final : public Linker {
 public:
  explicit RootLinker(bool is_lasting) : is_lasting_(is_lasting) {}

  const void* const* body_cell(Profile& profile) override {
    return state().roots(profile.is_lasting).body_cell(profile);
  }
  const CallTarget* call_target(Profile& profile, const Callee& callee, uint32_t argument_count) override {
    return state().call_target(profile, callee, {argument_count});
  }
  const void* const* identity_cell(Profile& profile) override { return state().request_roots.identity_cell(profile); }
  const BindingCell* binding_cell(const vm::Binding& binding, const void* expected) override {
    return state().binding_cells.cell(binding, expected);
  }
  const CachedQuery* cached(const Query& query) override { return state().class_cache.cached(query, is_lasting_); }
  const ClassCacheEntry* class_cache() override { return state().class_cache.entries(); }
  const uint32_t* generation() override { return &state().data.generation; }
  const void* scratch_frame() override { return state().data.scratch_frame.data(); }
  bool outlives_request(const void* cell) const override {
    return !state().request_roots.cache.drops_when_cleared(cell);
  }

 private:
  bool is_lasting_;
};

uint32_t bit_of(std::string_view pass) {
  const auto names = pass_names();
  return 1U << (std::ranges::find(names, pass) - names.begin());
}

// Checking bounds ahead takes a loop's poll with it.
uint32_t disabled_passes() {
  return settings().disabled_passes | (vm::precautions().polls_everywhere ? bit_of("bounds") : 0);
}

bool is_on(std::string_view pass) { return (disabled_passes() & bit_of(pass)) == 0; }

RegionRequest request_for(Root& root, Linker& linker, const CpuFeatures& cpu) {
  return {.profiles = state().profiles,
          .linker = linker,
          .hints = root.hints,
          .profile = *root.profile,
          .kind = root.kind,
          .start = root.start,
          .callee = root.callee,
          .shape = root.shape,
          .is_lasting = root.is_lasting(),
          .is_hot = root.history().is_hot,
          .missed_inlinings = root.history().is_hot ? nullptr : root.missed_inlinings,
          .savings = root.savings,
          .tallies_tight_loops = root.history().tallies_tight_loops,
          .helper_call_price = policy::helper_call_price(root),
          .peels = is_on("peel"),
          .inlines = is_on("inline"),
          .lowers_builtins = is_on("builtins"),
          .stresses_exits = settings().stress_exits != 0,
          .polls_everywhere = vm::precautions().polls_everywhere,
          .verifies = settings().verify,
          .has_rounding = cpu.rounds_floats,
          .coverage = settings().count_oplines ? &state().data.coverage : nullptr};
}

BackendOptions backend_options(const CpuFeatures& cpu) {
  int32_t& countdown = state().data.stress_countdown;
  if (settings().stress_exits != 0 && countdown <= 0) restart_stress_countdown();
  return {.cpu = cpu,
          .collector = {vm::counted_at::kMayNotLeak, vm::counted_at::kPlainReference},
          .verify = settings().verify,
          .stress_countdown = settings().stress_exits != 0 ? &countdown : nullptr};
}

struct Lowered {
  ir::Graph graph;
  LoweredRegion region;
  uint32_t epoch;
  uint32_t instructions = graph.instr_count();  // before the passes
};

void open_ledger_line(Root& root) {
  Roots& roots = state().roots_of(root);
  root.savings = roots.cache.make<Nanos>(0);
  if (root.savings == nullptr) return;
  Kin& kin = state().kin.of(root);
  ++kin.members;
  roots.ledger.add(root.savings, kin);
}

void pay(const Root& root, Nanos amount) {
  worker().account.invest(amount);
  state().kin.of(root).spent += amount;
}

// Gives nothing if it has abandoned the root, or if the root has to wait longer.
std::optional<Lowered> lower(Root& root, const CpuFeatures& cpu) {
  if (root.missed_inlinings == nullptr) root.missed_inlinings = state().roots_of(root).cache.make<int64_t>();
  if (root.savings == nullptr && policy::needs_tallies()) open_ledger_line(root);
  keeping::resolve_names(root);
  const uint32_t epoch = state().profiles.epoch();
  state().profiles.freeze(*root.profile);
  // Another worker may have started the function afresh.
  if (root.has_forgotten_start()) return std::nullopt;
  // A call that was inlined last time may not be now.
  for (auto& [loop, hint] : root.hints) hint.calls_are_settled = false;
  RootLinker linker(root.is_lasting());
  const RegionRequest request = request_for(root, linker, cpu);
  const char* refusal = "unsettled_loops";
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    ir::Graph graph;
    LoweredRegion region = lower_region(graph, request);
    pay(root, graph.instr_count() * price::kLoweredInstruction);
    const bool is_too_large = graph.instr_count() > kMostInstructions;
    if (!is_too_large && region.must_repeat) continue;
    if (!is_too_large && !policy::is_still_worth_compiling(root, region, graph.instr_count())) return std::nullopt;
    if (!is_too_large && policy::will_pay(root, region)) return Lowered{std::move(graph), std::move(region), epoch};
    refusal = is_too_large ? "too_large" : "does_not_pay";
    break;
  }
  abandon(root, refusal);
  return std::nullopt;
}

// In a pool the numbers run through all workers, so that max_traces and skip_traces bisect the code that they all run.
uint64_t regions_so_far() {
  return membership::may_publish() ? shared_pool()->party->compilations.load() : counters().traces_compiled;
}

void note_full_buffer(Root& root) {
  ++(*counters().not_compiled)["buffer_full"];
  listener().on_not_compiled(root, "buffer_full");
}

void note_no_room(Root& root, bool is_shared) {
  CodeCache& cache = state().roots_of(root).cache;
  if (is_shared ? catalogue()->code_bytes == 0 : cache.is_empty()) return abandon(root, "larger_than_buffer");
  is_shared ? void(catalogue()->is_full = true) : void(cache.is_full = true);
  note_full_buffer(root);
}

RegionRecord& make_record(const Lowered& lowered, MachineCode& code, Store& store) {
  const LoweredRegion& region = lowered.region;
  const int64_t calls = policy::calls_that_repay_inlining(region);
  const std::array record = {RegionRecord{code.start,
                                          code.size,
                                          code.frame_bytes,
                                          {lowered.graph, region.exit_plans, region.profiles, code, store},
                                          lowered.epoch,
                                          region.oplines,
                                          {region.saving, policy::cost_of_graph(lowered.instructions)},
                                          region.has_loop_without_tally,
                                          calls,
                                          calls}};
  return store.copy(record)[0];
}

void publish(Root& root, const Lowered& lowered, MachineCode& code, CompilationListener& watcher) {
  // A worker may not live to make all the calls that repay wider inlining.
  constexpr int64_t kHotExitsInPool = 16;
  Pool& pool = *shared_pool();
  RegionRecord& record = make_record(lowered, code, pool);
  ir::Vector<Subject*> subjects;
  for (Profile* profile : lowered.region.profiles) subjects.push_back(&profile->subject());
  record.subjects = pool.copy(subjects);
  record.notes = pool.copy(watcher.notes(code));
  if (catalogue()->entries > 1) record.calls_between_hot_exits = record.calls_that_repay_inlining / kHotExitsInPool + 1;
  publishing::publish(root, record);
}

void install(Root& root, const Lowered& lowered, MachineCode& code) {
  HeapStore memory;
  RegionRecord& record = make_record(lowered, code, memory);
  const ir::Vector<Profile*>& profiles = lowered.region.profiles;
  state().roots_of(root).install(root, {&root, record, std::move(memory), {profiles.begin(), profiles.end()}, 0});
}

// Gives false if the region is not to be used.
bool count_compilation(Root& root, const LoweredRegion& region) {
  ++root.history().compilations;
  if (root.region == nullptr) root.missed += policy::missed_savings(root);
  ++counters().traces_compiled;
  if (membership::may_publish()) ++shared_pool()->party->compilations;
  if (regions_so_far() <= settings().skip_traces) {
    abandon(root, "skip_traces");
    return false;
  }
  state().compiled_oplines += region.oplines;
  for (const Origin& origin : region.origins) {
    if (origin.declined) ++counters().declined[static_cast<size_t>(*origin.declined)];
  }
  return true;
}

void build(Root& root, bool is_shared) {
  const CpuFeatures cpu = CpuFeatures::of_host();
  const ir::Arena arena;
  std::optional<Lowered> lowered = lower(root, cpu);
  if (!lowered) return;
  // The code may then use what there was no room for in the shared tables.
  if (is_shared && catalogue()->is_full) return note_full_buffer(root);
  pay(root, price::kCompilation + lowered->instructions * price::kTranslatedInstruction);
  if (counters().traces_compiled == 0) worker().account.pay(price::kFirstCompilation);

  const auto watcher = listener().on_compilation(regions_so_far() + 1, root, lowered->region);
  BackendOptions options = backend_options(cpu);
  watcher->on_lowered(lowered->graph, options);
  CodeBuffer& buffer = state().roots_of(root).cache.buffer();
  const ir::PipelineOptions passes{disabled_passes(), settings().verify, policy::is_lukewarm(root, lowered->region)};
  const CodePlace place = is_shared ? publishing::next_place() : buffer.place();
  std::optional<Assembly> assembly = translate(lowered->graph, passes, place, state().routines, options);
  if (assembly && is_shared && !publishing::write(place.start, assembly->bytes)) return;
  if (assembly && !is_shared) buffer.append(assembly->bytes);
  watcher->on_emitted(lowered->graph, assembly ? &assembly->code : nullptr);
  if (!assembly) return note_no_room(root, is_shared);
  if (!count_compilation(root, lowered->region)) return;
  is_shared ? publish(root, *lowered, assembly->code, *watcher) : install(root, *lowered, assembly->code);
}

const char* find_refusal(const Root& root) {
  // A frame this large has a page of the VM stack to itself, which leaves no room for calls.
  constexpr uint32_t kMostFrameBytes = 128 << 10;
  const vm::Code& code = root.profile->code;
  if (root.profile->is_excluded) return "excluded";
  if (settings().max_traces >= 0 && regions_so_far() >= static_cast<uint64_t>(settings().max_traces))
    return "max_traces";
  // Slots and oplines are numbered in 24 bits.
  if (std::max(code.size, code.frame_bytes(0)) >= 1 << 23) return "too_large";
  return root.kind != RootKind::Loop && code.frame_bytes(0) > kMostFrameBytes ? "too_large" : nullptr;
}

// Its worker cannot go on to the next generation before it ends, so it gets code of its own.
bool is_in_long_request() {
  using namespace std::chrono_literals;
  return cpu_time() - thread().request_start > 250ms;
}

bool has_room(Root& root, bool is_shared) {
  if (is_shared) return !catalogue()->is_full;
  Roots& roots = state().roots_of(root);
  drop_replaced_code(roots);
  if (roots.cache.is_full) reclaim(roots);
  return !roots.cache.is_full;
}

void build_and_time(Root& root, bool is_shared) {
  const auto start = cpu_time();
  try {
    build(root, is_shared);
  } catch (const ir::InternalError& error) {
    ++counters().internal_errors;
    listener().on_internal_error(root, error.what());
    abandon(root, "internal_error");
  } catch (const std::bad_alloc&) {
    abandon(root, "out_of_memory");
  } catch (const std::runtime_error& error) {
    root.is_abandoned = true;
    give_up(error.what());
  }
  state().profiles.thaw();
  const std::chrono::nanoseconds time = cpu_time() - start;
  is_shared ? void(catalogue()->compile_time += time.count()) : void(state().roots_of(root).cache.compile_time += time);
  counters().compile_seconds += std::chrono::duration<double>(time).count();
}

void compile_now(Root& root, bool is_shared) {
  if (publishing::catch_up(root) || root.is_abandoned) return;
  if (!root.profile->is_excluded && root.has_forgotten_start()) {
    publishing::withdraw(root, true);
    return state().roots_of(root).detach(root);
  }
  if (const char* refusal = find_refusal(root)) return abandon(root, refusal);
  if (!has_room(root, is_shared)) return listener().on_not_compiled(root, "buffer_full");
  build_and_time(root, is_shared);
}

}  // namespace

void abandon(Root& root, const std::string& reason) {
  ++(*counters().not_compiled)[reason];
  listener().on_not_compiled(root, reason);
  root.is_abandoned = true;
  publishing::note_abandoned(root);
  state().probes.add(root);
  // What it already has goes on running.
  if (root.region != nullptr) root.region->record.is_out_of_date = false;
}

std::span<const std::string_view> pass_names() {
  std::vector<std::string_view>& names = worker().pass_names;
  if (names.empty()) {
    names.assign(ir::pass_names().begin(), ir::pass_names().end());
    names.insert(names.end(), kLoweringPasses.begin(), kLoweringPasses.end());
  }
  return names;
}

bool compile(Root& root) {
  const bool is_possible = !state().is_stale && (!root.is_lasting() || vm::shared_cache::is_checked());
  const bool is_shared = is_possible && root.shared != nullptr && membership::may_publish() &&
                         !(catalogue()->is_full && is_in_long_request());
  if (is_shared && !publishing::take_lease()) return false;
  root.is_waiting = false;
  if (is_possible) compile_now(root, is_shared);
  if (is_shared) publishing::release_lease();
  return true;
}

}  // namespace tj::jit
