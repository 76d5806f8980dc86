// The allocation as text: each node with the places of its result, operands and snapshot, behind its moves.
#include <array>

#include "jit/backend/regalloc/allocation.h"

namespace tj::jit {
namespace {

constexpr std::array kGeneralNames = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                      "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

std::string describe(const ir::Graph& graph, Location location) {
  using enum Location::Kind;
  const std::string index = std::to_string(location.index);
  switch (location.kind) {
    case None: return "unused";
    case General: return kGeneralNames[location.index];
    case Float: return "xmm" + index;
    case Stack: return "[rsp+" + index + "]";
    case FrameAddress: return "frame+" + index;
    case Constant: break;
  }
  const ir::Ref constant{static_cast<uint32_t>(location.index)};
  const std::optional<double> real = graph.float_constant(constant);
  return real ? std::to_string(*real) : std::to_string(graph[constant].imm);
}

std::string describe(const ir::Graph& graph, ir::Ref value, Location location) {
  if (graph.is_floating(value)) return describe(graph, location);
  std::string text = "%";
  text += std::to_string(value.id);
  const ir::Instr& instr = graph[value];
  // A call's name is its callee's.
  if (instr.name != nullptr && !has(instr.op, ir::kCalls | ir::kAside))
    text.append("($").append(instr.name).append(")");
  return text.append(":").append(describe(graph, location));
}

void print_node(const Program& program, const Allocation& allocation, uint32_t position, std::string& text) {
  const ir::Graph& graph = program.graph;
  const Node& node = program.nodes[position];
  const NodeAllocation& placed = allocation.nodes[position];
  for (const Move move : allocation.moves_before(position)) {
    text.append("    move ").append(describe(graph, move.to)).append(" <- ").append(describe(graph, move.from)) += '\n';
  }
  text += "  ";
  if (node.result) text.append(describe(graph, node.result, in_register(placed.result))).append(" = ");
  text += info(graph[node.instr].op).text;
  for (uint32_t use = node.first_use; use < node.first_use + node.use_count; ++use) {
    text.append(" ").append(describe(graph, program.uses[use].value, allocation.uses[use]));
  }
  if (node.snapshot != ir::kNoSnapshot) {
    text += " {";
    uint32_t index = placed.first_snapshot_location;
    for (const ir::Ref value : graph.snapshot_values(node.snapshot)) {
      if (index != placed.first_snapshot_location) text += ' ';
      text += describe(graph, value, allocation.snapshot_locations[index++]);
    }
    text += '}';
  }
  text += '\n';
}

}  // namespace

std::string print_allocation(const Program& program, const Allocation& allocation) {
  std::string text;
  for (const ir::BlockId block : program.cfg.order()) {
    const NodeRange range = program.blocks[block];
    text.append("b").append(std::to_string(block)).append(range.cold ? " cold:\n" : ":\n");
    if (program.is_join(block)) {
      for (const ir::Ref phi : program.graph.block(block).phis) {
        text.append("  ").append(describe(program.graph, phi, allocation.phis[phi.id])).append(" = phi\n");
      }
    }
    for (uint32_t position = range.begin; position < range.end; ++position) {
      print_node(program, allocation, position, text);
    }
  }
  return text;
}

}  // namespace tj::jit
