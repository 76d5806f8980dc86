#include "jit/inspect/common/provenance.h"

#include <cstring>

#include "ir/analysis/cfg.h"

namespace tj::jit {
namespace {

using Call = Provenance::Call;

Call kind_of(const ir::Instr& call) {
  if (call.op == ir::Op::CallRegion) return Call::Region;
  if (call.op == ir::Op::CallHandler || call.imm == reinterpret_cast<int64_t>(run_nested)) return Call::Handler;
  return call.imm == reinterpret_cast<int64_t>(answer_query) ? Call::Query : Call::Helper;
}

struct PackedProvenance {
  Provenance provenance;  // with no profile
  size_t profile;         // among the region's
};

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

void count_choices(const ir::Graph& graph, std::span<Provenance> provenance) {
  const ir::Cfg cfg(graph);
  for (const ir::BlockId block : cfg.order()) {
    for (const ir::Ref ref : graph.block(block).instrs) {
      const Provenance& origin = provenance[graph[ref].origin];
      Provenance& lowered = provenance[origin.lowered_as];
      lowered.choices += graph[ref].op == ir::Op::Branch || graph[ref].op == ir::Op::Select ? 1 : 0;
      lowered.calls_handler |= origin.call == Call::Handler;
      lowered.asks_class_cache |= origin.call == Call::Query;
    }
  }
}

std::vector<std::byte> pack_source(std::span<const Provenance> provenance, const MachineCode& code,
                                   std::span<Profile* const> profiles) {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& item) {
    std::ranges::copy(std::as_bytes(std::span(&item, 1)), std::back_inserter(bytes));
  };
  append(provenance.size());
  for (const Provenance& origin : provenance) {
    PackedProvenance packed{origin,
                            static_cast<size_t>(std::ranges::find(profiles, origin.profile) - profiles.begin())};
    packed.provenance.profile = nullptr;
    append(packed);
  }
  std::ranges::for_each(code.origins, append);
  return bytes;
}

RegionSource unpack_source(const RegionRecord& record, std::span<Profile* const> profiles) {
  std::span<const std::byte> rest = record.notes;
  const auto take = [&]<typename Item>(Item item) {
    std::memcpy(&item, rest.data(), sizeof item);
    rest = rest.subspan(sizeof item);
    return item;
  };
  RegionSource source;
  source.code.start = record.start;
  source.code.size = record.size;
  for (size_t count = take(size_t{}); count > 0; --count) {
    const PackedProvenance packed = take(PackedProvenance{});
    source.provenance.emplace_back(packed.provenance).profile = profiles[packed.profile];
  }
  while (!rest.empty()) source.code.origins.push_back(take(CodeOrigin{}));
  return source;
}

}  // namespace tj::jit
