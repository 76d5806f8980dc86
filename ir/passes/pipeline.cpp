#include "ir/passes/pipeline.h"

#include <string>

#include "ir/analysis/edit.h"
#include "ir/passes/passes.h"
#include "ir/passes/verifier.h"

namespace tj::ir {
namespace {

// clang-format off
#define TJ_PASSES(PASS) /* id, switch, function */       \
  PASS(Cse,         "cse",          cse)                 \
  PASS(SimplifyCfg, "simplify_cfg", simplify_cfg)        \
  PASS(Dce,         "dce",          dce)                 \
  PASS(Escape,      "escape",       escape)              \
  PASS(Hoist,       "hoist",        hoist)               \
  PASS(Bounds,      "bounds",       check_bounds_ahead)  \
  PASS(Ranges,      "ranges",       ranges)              \
  PASS(Divide,      "divide",       divide)              \
  PASS(Select,      "select",       form_selects)        \
  PASS(Refcounts,   "refcounts",    cancel_refcounts)    \
  PASS(DeadStores,  "dead_stores",  remove_dead_stores)
// clang-format on

#define TJ_PASS_ID(id, name, function) id,
#define TJ_PASS_NAME(id, name, function) std::string_view(name),
#define TJ_PASS_FUNCTION(id, name, function) &function,
enum class Pass : uint8_t { TJ_PASSES(TJ_PASS_ID) };
constexpr std::array kNames = {TJ_PASSES(TJ_PASS_NAME)};
constexpr std::array kFunctions = {TJ_PASSES(TJ_PASS_FUNCTION)};

void verify_after(const Graph& graph, std::string_view stage) {
  try {
    verify(graph);
  } catch (const InternalError& error) {
    throw InternalError(std::string("after ").append(stage).append(": ").append(error.what()));
  }
}

// These two ops say what only escape, hoist and bounds need to know.
void remove_annotations(Graph& graph) {
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    for (const Ref ref : graph.block(id).instrs) {
      if (graph[ref].op != Op::Allocate) continue;
      graph[ref].op = Op::Call;
      --graph[ref].operands.count;
    }
    std::erase_if(graph.block(id).instrs, [&](Ref ref) { return graph[ref].op == Op::Checkpoint; });
  }
}

struct Census {
  bool has_loop = false;
  bool is_arithmetic = false;  // It has enough for ranges to remove.
};

Census take_census(const Graph& graph) {
  constexpr size_t kMostInstrsPerCheck = 25;
  Census census;
  size_t instrs = 0;
  size_t checks = 0;
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    instrs += graph.block(id).instrs.size();
    for (const Ref ref : graph.block(id).instrs) {
      const Op op = graph[ref].op;
      census.has_loop |= op == Op::Checkpoint;
      checks += op >= Op::Div && op <= Op::MulChecked ? 1 : 0;
    }
  }
  census.is_arithmetic = checks * kMostInstrsPerCheck > instrs;
  return census;
}

}  // namespace

std::span<const std::string_view> pass_names() { return kNames; }

void optimise(Graph& graph, const PipelineOptions& options) {
  const auto run = [&](Pass pass) {
    const auto index = static_cast<size_t>(pass);
    if ((options.disabled >> index & 1) != 0) return false;
    const bool changed = kFunctions[index](graph);
    if (options.verify) verify_after(graph, kNames[index]);
    return changed;
  };
  using enum Pass;

  if (options.verify) verify_after(graph, "lowering");
  remove_unreachable(graph);
  run(Cse);
  run(Dce);  // unused phis would keep jumps from being threaded, and unused loads would be hoisted
  const bool threaded = run(SimplifyCfg);
  if (run(Escape)) {
    run(Cse);
    run(Dce);
  }
  const Census census = options.is_lukewarm ? take_census(graph) : Census{true, true};
  const bool hoisted = census.has_loop && run(Hoist);

  // From here on an access may owe its safety to any test before it, so hoist must not run again.
  const bool checked_ahead = census.has_loop && census.is_arithmetic && run(Bounds);
  remove_annotations(graph);
  if (census.is_arithmetic) {
    if (threaded || hoisted || checked_ahead) run(Cse);
    run(Ranges);
    if ((options.disabled >> static_cast<size_t>(Ranges) & 1) == 0) run(Divide);  // it reasons about ranges too
    run(Dce);
  }
  if (run(Select) || census.is_arithmetic) run(SimplifyCfg);
  const bool cancelled = run(Refcounts);
  if (run(DeadStores) || cancelled || census.has_loop || census.is_arithmetic) run(Dce);
}

}  // namespace tj::ir
