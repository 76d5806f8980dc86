// The allocator's input: what each selected instruction needs of the registers, and nothing of what it does.
#pragma once

#include "ir/analysis/cfg.h"
#include "ir/core/graph.h"
#include "jit/backend/regalloc/registers.h"

namespace tj::jit {

enum class Need : uint8_t {
  Anywhere,
  InRegister,  // a floating value is made in a temporary
  Fixed,       // in Use::fixed
};

struct Use {
  ir::Ref value;
  Need need = Need::Anywhere;
  Register fixed = kNoRegister;
  bool outlasts_result = false;  // is read after the result is written, so the two need different registers
};

// An IR instruction together with those that were folded into it. The flags carry nothing from node to node.
// A node with clobbers has no snapshot, its uses are Fixed to clobbered registers or Anywhere, and its result is fixed.
struct Node {
  ir::Ref instr;
  ir::Ref result{};
  ir::SnapshotId snapshot = ir::kNoSnapshot;
  RegisterSet clobbers = 0;
  uint32_t first_use = 0;
  uint8_t use_count = 0;
  Register fixed_result = kNoRegister;
  bool works_in_place = false;     // saves a move if the result takes an operand's register
  bool restores_operands = false;  // undoes its work before it exits, so that operand may be in the snapshot
  bool calls_aside = false;        // has a slow path that keeps only the registers that it is told to
};

struct NodeRange {
  uint32_t begin = 0;
  uint32_t end = 0;
  bool cold = false;
};

enum class ValueClass : uint8_t { General, Sse, Floating };

struct Program {
  const ir::Graph& graph;
  const ir::Cfg& cfg;
  RegisterSet allocatable = kAllocatable;
  ir::Vector<Node> nodes{};  // in the order of cfg.order(); a node's index is its position
  ir::Vector<Use> uses{};
  ir::Vector<NodeRange> blocks{};    // by BlockId
  ir::Vector<ValueClass> classes{};  // by Ref

  std::span<const Use> uses_of(const Node& node) const { return {uses.data() + node.first_use, node.use_count}; }
  bool is_floating(ir::Ref value) const { return classes[value.id] == ValueClass::Floating; }
  bool is_join(ir::BlockId block) const { return graph.block(block).predecessors.size() > 1; }

  RegisterSet registers_for(ir::Ref value) const {
    const bool sse = is_floating(value) ? graph[value].type == ir::Type::Float : classes[value.id] == ValueClass::Sse;
    return allocatable & (sse ? kSseRegisters : kGeneralRegisters);
  }

  Location floating_location(ir::Ref value) const {
    const ir::Instr& instr = graph[value];
    if (ir::is_constant(instr.op)) return Location{Location::Kind::Constant, static_cast<int32_t>(value.id)};
    const Location address{Location::Kind::FrameAddress, static_cast<int32_t>(instr.imm)};
    ir::require(address.index == instr.imm, "a frame offset fits a Location");
    return address;
  }

  // Which operand of the successor's phis comes from `block`.
  size_t edge_index(ir::BlockId block, ir::BlockId successor) const {
    const ir::Vector<ir::BlockId>& predecessors = graph.block(successor).predecessors;
    size_t index = 0;
    while (predecessors[index] != block) ++index;
    return index;
  }
};

}  // namespace tj::jit
