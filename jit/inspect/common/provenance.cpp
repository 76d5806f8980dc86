#include "jit/inspect/common/provenance.h"

#include "ir/analysis/cfg.h"

namespace tj::jit {
namespace {

using Call = Provenance::Call;

Call kind_of(const ir::Instr& call) {
  if (call.op == ir::Op::CallRegion) return Call::Region;
  if (call.op == ir::Op::CallHandler || call.imm == reinterpret_cast<int64_t>(run_nested)) return Call::Handler;
  return call.imm == reinterpret_cast<int64_t>(answer_query) ? Call::Query : Call::Helper;
}

}  // namespace

std::vector<Provenance> trace_provenance(const Root& root, ir::Graph& graph, const LoweredRegion& lowered) {
  std::vector<Provenance> all;
  for (const Origin& origin : lowered.origins) {
    all.push_back(
        {origin.profile != nullptr ? origin : Origin{root.profile, root.start, 0}, static_cast<uint32_t>(all.size())});
  }
  const ir::Cfg cfg(graph);
  for (const ir::BlockId block : cfg.order()) {
    for (const ir::Ref ref : graph.block(block).instrs) {
      ir::Instr& instr = graph[ref];
      if (!has(instr.op, ir::kCalls | ir::kAside)) continue;
      Provenance call = all[instr.origin];
      // A known callee's arguments are received in the caller's code, so its call is lowered as part of it.
      if (instr.op == ir::Op::CallRegion && call.caller != 0 && call.index == call.profile->code.body_start)
        call = all[call.caller];
      call.call = kind_of(instr);
      call.callee = instr.name;
      instr.origin = all.size();
      all.push_back(call);
    }
  }
  return all;
}

}  // namespace tj::jit
