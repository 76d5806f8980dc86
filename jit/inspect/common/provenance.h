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
};

// By Instr::origin. Gives each call in the graph an origin of its own, so that a return address tells what was called.
std::vector<Provenance> trace_provenance(const Root& root, ir::Graph& graph, const LoweredRegion& lowered);

}  // namespace tj::jit
