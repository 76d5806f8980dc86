#include "jit/backend/backend.h"

#include <algorithm>

#include "jit/backend/x64/emitter.h"
#include "jit/backend/x64/machine_state.h"

namespace tj::jit {

CpuFeatures CpuFeatures::of_host() {
  __builtin_cpu_init();
  return {.rounds_floats = __builtin_cpu_supports("sse4.1") != 0,
          .has_three_operand_floats = __builtin_cpu_supports("avx") != 0,
          .shifts_by_any_register = __builtin_cpu_supports("bmi2") != 0};
}

const ExitPoint& ExitMap::at(uint32_t return_offset) const {
  const auto point = std::ranges::lower_bound(points, return_offset, {}, &ExitPoint::return_offset);
  ir::require(point != points.end() && point->return_offset == return_offset, "an exit returns to an exit point");
  return *point;
}

uint64_t ExitMap::read(const MachineState& state, const ExitPoint& point, uint32_t index) const {
  const Location location = locations[point.first_location + index];
  switch (location.kind) {
    case Location::Kind::General: return state.general[location.index];
    case Location::Kind::Float: return state.sse[location.index];
    case Location::Kind::Constant: return constants[location.index];
    case Location::Kind::FrameAddress: return state.general[kRootFrame] + location.index;
    default: return *reinterpret_cast<const uint64_t*>(state.general[kRsp] + location.index);
  }
}

std::optional<Assembly> generate_code(ir::Graph& graph, CodePlace place, const Routines& routines,
                                      const BackendOptions& options) {
  const ir::Cfg cfg(graph);
  const Selection selection = select_instructions(graph, cfg, place, options);
  const Allocation allocation = allocate_registers(selection.program);
  if (options.allocation_dump != nullptr) *options.allocation_dump += print_allocation(selection.program, allocation);
  if (options.verify) check_allocation(selection.program, allocation);
  return Emitter(selection, allocation, place, routines, options).run();
}

}  // namespace tj::jit
