#include <numeric>

#include "jit/runtime/state.h"

namespace tj::jit {

Statistics statistics() {
  Counters& all = counters();
  const size_t lasting = has_state() && state().lasting_roots ? state().lasting_roots->cache.regions().size() : 0;
  Statistics result{.counters = {{"traces_compiled", all.traces_compiled},
                                 {"regions_entered", all.regions_entered},
                                 {"exits_taken", std::accumulate(all.exits.begin(), all.exits.end(), uint64_t{0})},
                                 {"code_bytes", all.code_bytes},
                                 {"internal_errors", all.internal_errors},
                                 {"invalidations", all.invalidations},
                                 {"evictions", all.evictions},
                                 {"lasting_regions", lasting},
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
