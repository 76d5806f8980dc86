// Register allocation: where each node finds its operands, and the moves that put them there.
#pragma once

#include <string>

#include "jit/backend/regalloc/program.h"

namespace tj::jit {

// Never from one stack slot to another. One of a floating value may clobber kScratch.
struct Move {
  Location to;
  Location from;
};

struct NodeAllocation {
  // Run in order before the node. Those of a block's last node include the moves of its edge to a join.
  uint32_t first_move = 0;
  uint32_t move_count = 0;
  uint32_t first_snapshot_location = 0;
  Register result = kNoRegister;
  RegisterSet kept = 0;  // The slow path of a node that calls aside has to keep these, which a C function does not.
};

struct Allocation {
  ir::Vector<NodeAllocation> nodes;         // parallel to Program::nodes
  ir::Vector<Location> uses;                // parallel to Program::uses
  ir::Vector<Location> phis;                // by Ref, for the phis of joins; None for an unused one
  ir::Vector<Location> snapshot_locations;  // nodes may share a run
  ir::Vector<Move> moves;
  uint32_t slot_count = 0;

  std::span<const Move> moves_before(uint32_t node) const {
    return {moves.data() + nodes[node].first_move, nodes[node].move_count};
  }
};

Allocation allocate_registers(const Program& program);

// Throws ir::InternalError unless every operand and snapshot value is, on every path, where the allocation says.
void check_allocation(const Program& program, const Allocation& allocation);

std::string print_allocation(const Program& program, const Allocation& allocation);

}  // namespace tj::jit
