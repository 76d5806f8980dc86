// One compilation, in three steps: lowering reads the engine, translating reads only the graph, and installing changes
// the runtime.
#include <chrono>
#include <system_error>

#include "jit/backend/translate.h"
#include "jit/lower/lower.h"
#include "jit/runtime/keeping.h"
#include "jit/runtime/policy.h"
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
    return state().call_target(profile, callee, argument_count);
  }
  const void* const* identity_cell(Profile& profile) override { return state().request_roots.identity_cell(profile); }
  const void* const* binding_cell(const vm::Binding& binding, const void* expected) override {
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

void abandon(Root& root, const std::string& reason) {
  ++(*counters().not_compiled)[reason];
  listener().on_not_compiled(root, reason);
  root.is_abandoned = true;
  state().probes.add(root);
  // What it already has goes on running.
  if (root.region != nullptr) root.region->is_out_of_date = false;
}

RegionRequest request_for(Root& root, Linker& linker, const CpuFeatures& cpu) {
  return {.profiles = state().profiles,
          .linker = linker,
          .hints = root.hints,
          .profile = *root.profile,
          .kind = root.kind,
          .start = root.start,
          .callee = root.callee,
          .argument_count = root.argument_count,
          .is_lasting = root.is_lasting(),
          .is_hot = root.is_hot,
          .missed_inlinings = root.is_hot ? nullptr : root.missed_inlinings,
          .savings = root.savings,
          .tallies_tight_loops = root.tallies_tight_loops,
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
  process().account.invest(amount);
  state().kin.of(root).spent += amount;
}

// Gives nothing if it has abandoned the root, or if the root has to wait longer.
std::optional<Lowered> lower(Root& root, const CpuFeatures& cpu) {
  if (root.missed_inlinings == nullptr) root.missed_inlinings = state().roots_of(root).cache.make<int64_t>();
  if (root.savings == nullptr && policy::needs_tallies()) open_ledger_line(root);
  keeping::resolve_names(root);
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
    if (!is_too_large && policy::will_pay(root, region)) return Lowered{std::move(graph), std::move(region)};
    refusal = is_too_large ? "too_large" : "does_not_pay";
    break;
  }
  abandon(root, refusal);
  return std::nullopt;
}

void note_full_buffer(Root& root, CodeCache& cache) {
  if (cache.is_empty()) return abandon(root, "larger_than_buffer");
  ++(*counters().not_compiled)["buffer_full"];
  cache.is_full = true;
  listener().on_not_compiled(root, "buffer_full");
}

void install(Root& root, const Lowered& lowered, MachineCode code) {
  ++root.compilations;
  if (root.region == nullptr) root.missed += policy::missed_savings(root);
  if (++counters().traces_compiled <= settings().skip_traces) return abandon(root, "skip_traces");
  const LoweredRegion& region = lowered.region;
  ExitTable exits(lowered.graph, region.exit_plans, code);
  state().compiled_oplines += region.oplines;
  for (const Origin& origin : region.origins) {
    if (origin.declined) ++counters().declined[static_cast<size_t>(*origin.declined)];
  }
  const int64_t calls = policy::calls_that_repay_inlining(region);
  if (root.missed_inlinings != nullptr) *root.missed_inlinings = calls;
  CodeCache& cache = state().roots_of(root).cache;
  if (root.region != nullptr) cache.retire(*root.region);
  root.region = &cache.add({&root,
                            std::move(code),
                            std::move(exits),
                            {region.profiles.begin(), region.profiles.end()},
                            state().profiles.epoch(),
                            region.oplines,
                            {region.saving, policy::cost_of_graph(lowered.instructions)},
                            region.has_loop_without_tally,
                            calls,
                            root.savings != nullptr ? *root.savings : 0});
  counters().code_bytes = std::max(counters().code_bytes, state().code_bytes());
  Roots::unlink(root);
  state().probes.add(root);
}

void build(Root& root) {
  const CpuFeatures cpu = CpuFeatures::of_host();
  const ir::Arena arena;
  std::optional<Lowered> lowered = lower(root, cpu);
  if (!lowered) return;
  pay(root, price::kCompilation + lowered->instructions * price::kTranslatedInstruction);
  if (counters().traces_compiled == 0) process().account.pay(price::kFirstCompilation);
  const auto watcher = listener().on_compilation(counters().traces_compiled + 1, root, lowered->region);
  BackendOptions options = backend_options(cpu);
  watcher->on_lowered(lowered->graph, options);

  CodeCache& cache = state().roots_of(root).cache;
  const ir::PipelineOptions passes{disabled_passes(), settings().verify, policy::is_lukewarm(root, lowered->region)};
  std::optional<Assembly> assembly = translate(lowered->graph, passes, cache.buffer(), state().routines, options);

  if (assembly) cache.buffer().append(assembly->bytes);
  watcher->on_emitted(lowered->graph, assembly ? &assembly->code : nullptr);
  if (!assembly) return note_full_buffer(root, cache);
  install(root, *lowered, std::move(assembly->code));
}

}  // namespace

std::span<const std::string_view> pass_names() {
  std::vector<std::string_view>& names = process().pass_names;
  if (names.empty()) {
    names.assign(ir::pass_names().begin(), ir::pass_names().end());
    names.insert(names.end(), kLoweringPasses.begin(), kLoweringPasses.end());
  }
  return names;
}

void compile(Root& root) {
  root.is_waiting = false;
  if (root.is_lasting() && !vm::shared_cache::is_checked()) return;
  if (root.is_abandoned || state().is_stale) return;
  if (root.profile->is_excluded) return abandon(root, "excluded");
  if (root.has_forgotten_start()) return state().roots_of(root).detach(root);
  if (settings().max_traces >= 0 && counters().traces_compiled >= static_cast<uint64_t>(settings().max_traces))
    return abandon(root, "max_traces");
  // A frame this large has a page of the VM stack to itself, which leaves no room for calls.
  constexpr uint32_t kMostFrameBytes = 128 << 10;
  // Slots and oplines are numbered in 24 bits.
  if (std::max(root.profile->code.size, root.profile->code.frame_bytes(0)) >= 1 << 23)
    return abandon(root, "too_large");
  if (root.kind != RootKind::Loop && root.profile->code.frame_bytes(0) > kMostFrameBytes)
    return abandon(root, "too_large");
  Roots& roots = state().roots_of(root);
  drop_replaced_code(roots);
  if (roots.cache.is_full) reclaim(roots);
  if (roots.cache.is_full) return listener().on_not_compiled(root, "buffer_full");

  const auto start = cpu_time();
  try {
    build(root);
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
  const std::chrono::duration<double> time = cpu_time() - start;
  roots.cache.compile_time += time;
  counters().compile_seconds += time.count();
}

}  // namespace tj::jit
