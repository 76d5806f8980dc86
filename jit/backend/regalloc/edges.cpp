// The register state in which each block starts, and the moves that establish it on the edges into a join.
#include <algorithm>

#include "jit/backend/regalloc/allocator.h"

namespace tj::jit {
namespace {

using ir::BlockId;
using ir::Ref;

// A loop that cannot keep all its values in registers leaves this many vacant for its temporaries.
constexpr int kLoopHeadroom = 2;

}  // namespace

void Allocator::enter_block(BlockId block) {
  const ir::Cfg& cfg = program_.cfg;
  const ir::Block& facts = graph_.block(block);
  if (facts.predecessors.empty()) return;
  mark_live_in(block);
  const uint32_t loop = cfg.innermost_loop(block);
  loop_registers_ = loop == ir::kNoLoop ? 0 : entry_states_[cfg.loops()[loop].begin].occupied;
  if (!program_.is_join(block)) {
    const uint32_t predecessor = cfg.position(facts.predecessors[0]);
    if (predecessor + 1 != cfg.position(block)) registers_.reset(exit_states_[predecessor]);
    keep_live_in(block);
    return;
  }
  if (cfg.is_loop_header(block)) {
    enter_loop(block);
    loop_registers_ = registers_.occupied();
  } else {
    enter_join(block);
  }
  entry_states_[cfg.position(block)] = registers_.state();
  for (const Ref phi : facts.phis) {
    if (liveness_.values[phi.id].first_use != kDead) result_.phis[phi.id] = locate(phi, registers_);
  }
}

void Allocator::mark_live_in(BlockId block) {
  const uint32_t begin = program_.blocks[block].begin;
  for (const LiveValue live : liveness_.live_in(block)) {
    live_into_[live.value.id] = block;
    next_use_[live.value.id] = begin + live.distance;
  }
}

void Allocator::keep_live_in(BlockId block) {
  for (const Register reg : Each{registers_.occupied()}) {
    if (live_into_[registers_.value_in(reg).id] != block) registers_.vacate(reg);
  }
}

void Allocator::enter_join(BlockId block) {
  const ir::Block& join = graph_.block(block);
  const uint32_t position = program_.blocks[block].begin;
  const auto is_hot = [&](BlockId predecessor) {
    return program_.cfg.is_reachable(predecessor) && !program_.blocks[predecessor].cold;
  };
  const auto exit_state = [&](BlockId predecessor) -> const RegisterState& {
    return exit_states_[program_.cfg.position(predecessor)];
  };
  auto model = std::ranges::find_if(join.predecessors, is_hot);
  if (model == join.predecessors.end()) {
    model = std::ranges::find_if(join.predecessors, [&](BlockId from) { return program_.cfg.is_reachable(from); });
  }
  const size_t edge = model - join.predecessors.begin();

  registers_.reset(exit_state(*model));
  keep_live_in(block);
  for (const Register reg : Each{registers_.occupied() & ~registers_.state().unsaved}) {
    if (next_use_[registers_.value_in(reg).id] >= kOnlyInSnapshots) registers_.vacate(reg);
  }
  for (const BlockId other : join.predecessors) {
    if (other != *model && is_hot(other)) reconcile_with(exit_state(other), position);
  }

  neighbour_.reset(exit_state(*model));
  for (const Ref phi : join.phis) {
    const Register reg = neighbour_.register_of(graph_.operand(phi, edge));
    if (contains(~registers_.occupied(), reg)) define(phi, reg);
  }
  for (const Ref phi : join.phis) {
    if (registers_.register_of(phi) == kNoRegister) place_join_phi(phi, graph_.operand(phi, edge), position);
  }
}

// Spares another hot edge the stores that may never be needed, and the loads of what is not needed soon.
void Allocator::reconcile_with(const RegisterState& other, uint32_t position) {
  neighbour_.reset(other);
  for (const Register reg : Each{registers_.occupied()}) {
    const Ref value = registers_.value_in(reg);
    const Register there = neighbour_.register_of(value);
    if (there == kNoRegister && next_use_[value.id] - position >= kFarDistance) {
      registers_.vacate(reg);
    } else if (neighbour_.is_unsaved(there)) {
      registers_.mark_unsaved(reg);
    }
  }
}

// The phi gets a stack slot unless this gives it a register.
void Allocator::place_join_phi(Ref phi, Ref input, uint32_t position) {
  const uint32_t first_use = liveness_.values[phi.id].first_use;
  if (first_use == kDead) return;
  const bool arrives_on_stack = !program_.is_floating(input) && neighbour_.register_of(input) == kNoRegister;
  const bool is_needed_soon = first_use - position < kFarDistance;
  if (arrives_on_stack && !is_needed_soon) return;
  if (const RegisterSet vacant = vacant_for(phi); vacant != 0) return define(phi, choose(phi, vacant));
  const Register victim = furthest_used(program_.registers_for(phi));
  if (!is_needed_soon || next_use_[registers_.value_in(victim).id] <= first_use) return;
  registers_.vacate(victim);
  define(phi, victim);
}

void Allocator::enter_loop(BlockId header) {
  neighbour_.reset(exit_states_[program_.cfg.position(graph_.block(header).predecessors[0])]);
  registers_.reset({});
  fill_loop_registers(header, ValueClass::General);
  fill_loop_registers(header, ValueClass::Sse);
}

// The values that the loop uses get registers first, so that loads and stores happen ahead of it. Idle values, which
// only pass through, keep theirs if the loop will not want them.
void Allocator::fill_loop_registers(BlockId header, ValueClass value_class) {
  const uint32_t loop = program_.cfg.innermost_loop(header);
  const LoopFacts& load = liveness_.loops[loop];
  const uint32_t outside = loop_exit_distance(program_.cfg.loops()[loop].depth);
  const RegisterSet all = program_.allocatable & (value_class == ValueClass::Sse ? kSseRegisters : kGeneralRegisters);

  ir::Vector<LoopCandidate>& candidates = loop_candidates_;
  candidates.clear();
  RegisterSet idle = 0;
  int demand = static_cast<int>(load.pressure[static_cast<size_t>(value_class)]);
  for (const LiveValue live : liveness_.live_in(header)) {
    if (program_.classes[live.value.id] != value_class) continue;
    const Register before = neighbour_.register_of(live.value);
    if (live.distance < outside) {
      candidates.push_back({live.value, live.distance, before, false});
    } else {
      --demand;
      if (before != kNoRegister) idle |= only(before);
    }
  }
  for (const Ref phi : graph_.block(header).phis) {
    const uint32_t first_use = liveness_.values[phi.id].first_use;
    if (program_.classes[phi.id] != value_class || first_use == kDead) continue;
    const Register before = neighbour_.register_of(graph_.operand(phi, 0));
    candidates.push_back({phi, first_use - program_.blocks[header].begin, before, true});
  }
  std::ranges::sort(candidates, {}, [](const LoopCandidate& one) { return std::pair(one.distance, one.value.id); });
  const bool crowded = demand > std::popcount(all);
  const size_t room = std::popcount(all) - (crowded ? kLoopHeadroom : 0);
  if (candidates.size() > room) candidates.resize(room);

  const auto unsafe_for = [&](const LoopCandidate& one) {
    return load.clobbers & (one.is_phi ? liveness_.values[one.value.id].avoid : all);
  };
  for (const LoopCandidate& one : candidates) {
    if (!contains(vacant_for(one.value) & ~unsafe_for(one), one.before)) continue;
    place_loop_candidate(one, one.before, crowded);
  }
  for (const LoopCandidate& one : candidates) {
    if (registers_.register_of(one.value) != kNoRegister) continue;
    RegisterSet choices = vacant_for(one.value);
    const RegisterSet own = one.before == kNoRegister ? 0 : only(one.before);
    for (const RegisterSet better : {~unsafe_for(one), own, ~idle, ~neighbour_.occupied()}) {
      if ((choices & better) != 0) choices &= better;
    }
    const Register reg = choose(one.value, choices);
    // It would be loaded once in each iteration anyway, and that is best done where it is used.
    if (!one.is_phi && contains(load.clobbers_each_time, reg)) continue;
    place_loop_candidate(one, reg, crowded || contains(load.clobbers, reg));
  }

  int spare = std::popcount(all) - demand - 1;
  for (const Register reg : Each{idle & ~registers_.occupied() & ~load.clobbers}) {
    if (spare-- > 0) registers_.assign(reg, neighbour_.value_in(reg), neighbour_.is_unsaved(reg));
  }
}

void Allocator::place_loop_candidate(const LoopCandidate& candidate, Register reg, bool may_be_evicted) {
  if (candidate.is_phi) return define(candidate.value, reg);
  // Once it is stored ahead of the loop, evicting it inside costs no store.
  registers_.assign(reg, candidate.value, !may_be_evicted && neighbour_.is_unsaved(candidate.before));
  liveness_.values[candidate.value.id].preferred = reg;
}

void Allocator::connect_join(BlockId join) {
  registers_.reset(entry_states_[program_.cfg.position(join)]);
  mark_live_in(join);
  const ir::Vector<BlockId>& predecessors = graph_.block(join).predecessors;
  for (size_t edge = 0; edge < predecessors.size(); ++edge) {
    if (program_.cfg.is_reachable(predecessors[edge])) connect_edge(join, edge);
  }
}

void Allocator::connect_edge(BlockId join, size_t edge) {
  const BlockId from = graph_.block(join).predecessors[edge];
  const uint32_t last_node = program_.blocks[from].end - 1;
  ir::require(graph_.block(from).successors.size() == 1 && program_.nodes[last_node].use_count == 0,
              "only plain jumps lead to a join");
  neighbour_.reset(exit_states_[program_.cfg.position(from)]);

  for (const Register reg : Each{neighbour_.state().unsaved}) {
    const Ref value = neighbour_.value_in(reg);
    if (live_into_[value.id] == join && !registers_.is_unsaved(registers_.register_of(value))) {
      parallel_.add(slot_of(value), in_register(reg));
    }
  }
  for (const Register reg : Each{registers_.occupied()}) {
    const Ref value = registers_.value_in(reg);
    if (live_into_[value.id] == join && neighbour_.register_of(value) != reg) {
      parallel_.add(in_register(reg), locate(value, neighbour_));
    }
  }
  for (const Ref phi : graph_.block(join).phis) {
    const Location to = result_.phis[phi.id];
    if (to.kind != Location::Kind::None) parallel_.add(to, locate(graph_.operand(phi, edge), neighbour_));
  }

  NodeAllocation& jump = result_.nodes[last_node];
  jump.first_move = result_.moves.size();
  parallel_.flush(result_.moves);
  jump.move_count = result_.moves.size() - jump.first_move;
}

}  // namespace tj::jit
