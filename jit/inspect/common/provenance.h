// Where each instruction of a region comes from, while it is being compiled.
#pragma once

#include <vector>

#include "jit/runtime/root.h"

namespace tj::jit {

struct Provenance : Origin {
  enum class Call : uint8_t { None, Helper, Query, Handler, Region };

  uint32_t lowered_as;  // the origin that the lowering gave it
  Call call = Call::None;
  const char* callee = nullptr;

  // These are of all that has survived the passes, and only an origin of the lowering's own has them.
  uint32_t choices = 0;
  bool calls_handler = false;
  bool asks_class_cache = false;
};

// By Instr::origin. Gives each call in the graph an origin of its own, so that a return address tells what was called.
std::vector<Provenance> trace_provenance(const Root& root, ir::Graph& graph, const LoweredRegion& lowered);
// For the graph after the passes.
void count_choices(const ir::Graph& graph, std::span<Provenance> provenance);

// Where a region's code comes from, as one worker of a pool passes it to the others.
struct RegionSource {
  std::vector<Provenance> provenance;
  MachineCode code;  // without its exits
};
std::vector<std::byte> pack_source(std::span<const Provenance> provenance, const MachineCode& code,
                                   std::span<Profile* const> profiles);
RegionSource unpack_source(const RegionRecord& record, std::span<Profile* const> profiles);

}  // namespace tj::jit
