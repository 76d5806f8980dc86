#include "jit/runtime/membership.h"
#include "jit/runtime/state.h"

namespace tj::jit {

namespace {

size_t lasting_regions() { return has_state() && state().lasting_roots ? state().lasting_roots->region_count() : 0; }

}  // namespace

PoolStatistics pool_statistics() {
  if (catalogue() == nullptr) {
    const std::string& problem = *worker().sharing_problem;
    return {.problem = problem.empty() ? "the worker is between two generations of code" : problem,
            .requests = worker().requests + 1,
            .regions = lasting_regions(),
            .compilations = counters().traces_compiled,
            .code_bytes = has_state() ? state().code_bytes() : 0,
            .queue = has_state() ? state().waiting.size() : 0,
            .exits = counters().exits_taken(),
            .errors = counters().internal_errors,
            .compile_seconds = counters().compile_seconds};
  }
  membership::report_work();
  const Party& party = *shared_pool()->party;
  const Roster::Census census = shared_pool()->roster.census(party);
  return {.problem = std::nullopt,
          .workers = census.workers,
          .requests = party.requests,
          .generations = party.generations,
          .regions = catalogue()->region_count,
          .compilations = party.compilations,
          .code_bytes = catalogue()->code_bytes,
          .memory_bytes = sizeof(Catalogue) + catalogue()->backed_bytes + catalogue()->code_bytes,
          .queue = census.queue,
          .exits = party.exits,
          .errors = party.errors,
          .compile_seconds = static_cast<double>(party.compile_nanoseconds) / 1e9};
}

Statistics statistics() {
  Counters& all = counters();
  Statistics result{.counters = {{"traces_compiled", all.traces_compiled},
                                 {"regions_entered", all.regions_entered},
                                 {"exits_taken", all.exits_taken()},
                                 {"code_bytes", all.code_bytes},
                                 {"internal_errors", all.internal_errors},
                                 {"invalidations", all.invalidations},
                                 {"evictions", all.evictions},
                                 {"lasting_regions", lasting_regions()},
                                 {"restored_functions", all.restored_functions}},
                    .compile_seconds = all.compile_seconds,
                    .groups = {{"not_compiled", {all.not_compiled->begin(), all.not_compiled->end()}}, {"exits", {}}}};
  for (size_t kind = 0; kind < kExitKinds; ++kind)
    result.groups.back().second.emplace_back(kExitKindNames[kind], all.exits[kind]);
  auto& declined = result.groups.emplace_back("declined", 0).second;
  for (size_t reason = 0; reason < all.declined.size(); ++reason) {
    if (all.declined[reason] != 0) declined.emplace_back(kDeclineNames[reason], all.declined[reason]);
  }
  if (!settings().count_oplines || !has_state()) return result;

  const Coverage& coverage = state().data.coverage;
  result.counters.emplace_back("compiled_oplines", coverage.oplines);
  auto& engine_calls = result.groups.emplace_back("engine_calls", 0).second;
  for (size_t opcode = 0; opcode < coverage.engine_calls.size(); ++opcode) {
    const uint64_t count = coverage.engine_calls[opcode];
    if (count != 0) engine_calls.emplace_back(vm::opcode_name(static_cast<vm::Opcode>(opcode)), count);
  }
  return result;
}

}  // namespace tj::jit
