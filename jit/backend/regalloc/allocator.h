// A linear scan over SSA form that carries a register state through the blocks, in order.
//
// A value is stored only when it is evicted, and a join adopts the state of a hot predecessor. So whatever a cold
// block does to the registers, calls included, is paid for in that block and on its edge back.
// allocator.cpp handles the nodes of a block; edges.cpp handles what happens between blocks.
#pragma once

#include "jit/backend/regalloc/allocation.h"
#include "jit/backend/regalloc/liveness.h"
#include "jit/backend/regalloc/parallel_move.h"
#include "jit/backend/regalloc/register_file.h"

namespace tj::jit {

class Allocator {
 public:
  explicit Allocator(const Program& program);
  Allocation run();

 private:
  struct LoopCandidate {
    ir::Ref value;
    uint32_t distance;
    Register before;  // where it, or a phi's first input, is ahead of the loop
    bool is_phi;
  };

  void allocate_block(ir::BlockId block);
  void allocate_plain(const Node& node, uint32_t position);
  RegisterSet registers_of_snapshot(ir::SnapshotId snapshot) const;
  RegisterSet place_operands(const Node& node, uint32_t position);
  Register choose_result(const Node& node, uint32_t position, RegisterSet operands);
  uint32_t record_snapshot(ir::SnapshotId snapshot);
  void allocate_clobbering(const Node& node);
  void place_arguments(const Node& node);
  void rescue_survivors(RegisterSet clobbers);
  void advance_operands(const Node& node);
  void forget_dead_operands(const Node& node);
  void define(ir::Ref value, Register reg);

  Register load(ir::Ref value, RegisterSet locked);
  Register choose(ir::Ref value, RegisterSet candidates, RegisterSet cheapest = 0) const;
  Register furthest_used(RegisterSet candidates) const;
  Register evict(RegisterSet candidates);
  RegisterSet vacant_for(ir::Ref value) const { return program_.registers_for(value) & ~registers_.occupied(); }
  Location locate(ir::Ref value, const RegisterFile& file);
  Location slot_of(ir::Ref value);
  uint32_t find_slot(ir::Ref value);

  void enter_block(ir::BlockId block);
  void mark_live_in(ir::BlockId block);
  void keep_live_in(ir::BlockId block);
  void enter_join(ir::BlockId block);
  void reconcile_with(const RegisterState& other, uint32_t position);
  void place_join_phi(ir::Ref phi, ir::Ref input, uint32_t position);
  void enter_loop(ir::BlockId header);
  void fill_loop_registers(ir::BlockId header, ValueClass value_class);
  void place_loop_candidate(const LoopCandidate& candidate, Register reg, bool may_be_evicted);
  void connect_join(ir::BlockId join);
  void connect_edge(ir::BlockId join, size_t edge);

  const Program& program_;
  const ir::Graph& graph_;
  Liveness liveness_;
  Allocation result_;
  RegisterFile registers_;
  RegisterFile neighbour_;  // at the end of a predecessor
  ParallelMove parallel_;
  ir::Vector<uint32_t> next_use_;           // by Ref, for the values in registers
  ir::Vector<ir::BlockId> live_into_;       // by Ref: the last block that mark_live_in() found it live into
  ir::Vector<uint32_t> slots_;              // by Ref
  ir::Vector<uint32_t> slot_busy_until_;    // by slot: a position
  ir::Vector<uint32_t> last_snapshot_run_;  // by SnapshotId
  ir::Vector<RegisterState> entry_states_;  // of joins, by place in the order
  ir::Vector<RegisterState> exit_states_;   // by place in the order
  ir::Vector<LoopCandidate> loop_candidates_;
  RegisterSet loop_registers_ = 0;  // what the innermost loop's back edge must refill
};

}  // namespace tj::jit
