#include "jit/backend/regalloc/allocator.h"

#include <algorithm>

namespace tj::jit {
namespace {

using ir::Ref;

constexpr uint32_t kNoSlot = ~uint32_t{0};
constexpr uint32_t kNoRun = ~uint32_t{0};
// An operand that could stay on the stack is loaded if it is needed again within this many nodes.
constexpr uint32_t kWorthLoadingDistance = 24;
// Bounds the walk from a value through the phis that it flows into, which may form a cycle.
constexpr int kMaxGoalSteps = 4;

}  // namespace

Allocator::Allocator(const Program& program)
    : program_(program),
      graph_(program.graph),
      liveness_(analyse_liveness(program)),
      registers_(graph_.instr_count()),
      neighbour_(graph_.instr_count()),
      next_use_(graph_.instr_count()),
      live_into_(graph_.instr_count(), ir::kNoBlock),
      slots_(graph_.instr_count(), kNoSlot),
      last_snapshot_run_(graph_.snapshot_count(), kNoRun),
      entry_states_(program.cfg.order().size()),
      exit_states_(program.cfg.order().size()) {
  result_.nodes.resize(program.nodes.size());
  result_.uses.resize(program.uses.size());
  result_.phis.resize(graph_.instr_count());
  result_.snapshot_locations.reserve(2 * program.nodes.size());
  result_.moves.reserve(program.nodes.size() / 2);
}

Allocation Allocator::run() {
  ir::require(liveness_.live_in(0).empty(), "every value is defined before it is used");
  for (const ir::BlockId block : program_.cfg.order()) allocate_block(block);
  for (const ir::BlockId block : program_.cfg.order()) {
    if (program_.is_join(block)) connect_join(block);
  }
  result_.slot_count = slot_busy_until_.size();
  return std::move(result_);
}

void Allocator::allocate_block(ir::BlockId block) {
  enter_block(block);
  const NodeRange range = program_.blocks[block];
  for (uint32_t position = range.begin; position < range.end; ++position) {
    const Node& node = program_.nodes[position];
    NodeAllocation& placed = result_.nodes[position];
    placed.first_move = result_.moves.size();
    if (node.clobbers == 0) {
      allocate_plain(node, position);
    } else {
      allocate_clobbering(node);
      if (node.result) placed.result = node.fixed_result;
    }
    if (node.result) define(node.result, placed.result);
    placed.move_count = result_.moves.size() - placed.first_move;
  }
  exit_states_[program_.cfg.position(block)] = registers_.state();
}

void Allocator::allocate_plain(const Node& node, uint32_t position) {
  NodeAllocation& placed = result_.nodes[position];
  const RegisterSet operands = place_operands(node, position);
  advance_operands(node);
  if (node.result) placed.result = choose_result(node, position, operands);
  if (node.snapshot != ir::kNoSnapshot) {
    placed.first_snapshot_location = record_snapshot(node.snapshot);
    if (node.calls_aside) placed.kept = registers_of_snapshot(node.snapshot);
    for (const Ref value : liveness_.dying_in_snapshot(position)) registers_.forget(value);
  }
  forget_dead_operands(node);
  if (node.calls_aside) placed.kept = (placed.kept | registers_.occupied()) & kCallerSaved;
}

RegisterSet Allocator::registers_of_snapshot(ir::SnapshotId snapshot) const {
  RegisterSet set = 0;
  for (const Ref value : program_.graph.snapshot_values(snapshot)) {
    if (const Register reg = registers_.register_of(value); reg != kNoRegister) set |= only(reg);
  }
  return set;
}

// Gives the registers that hold operands.
RegisterSet Allocator::place_operands(const Node& node, uint32_t position) {
  const std::span<const Use> uses = program_.uses_of(node);
  Location* const locations = result_.uses.data() + node.first_use;
  RegisterSet locked = 0;
  bool all_placed = true;
  for (size_t index = 0; index < uses.size(); ++index) {
    const Register reg = registers_.register_of(uses[index].value);
    if (reg == kNoRegister) {
      all_placed = false;
      continue;
    }
    locked |= only(reg);
    locations[index] = in_register(reg);
  }
  if (all_placed) return locked;

  for (size_t index = 0; index < uses.size(); ++index) {
    const Ref value = uses[index].value;
    Register reg = registers_.register_of(value);
    if (reg == kNoRegister) {
      const bool pays = liveness_.next_uses[node.first_use + index] < position + kWorthLoadingDistance &&
                        (vacant_for(value) & ~locked) != 0;
      if (pays || uses[index].need == Need::InRegister) reg = load(value, locked);
    }
    if (reg != kNoRegister) locked |= only(reg);
    locations[index] = reg != kNoRegister ? in_register(reg) : locate(value, registers_);
  }
  return locked;
}

Register Allocator::choose_result(const Node& node, uint32_t position, RegisterSet operands) {
  const std::span<const Use> uses = program_.uses_of(node);
  RegisterSet reusable = 0;
  RegisterSet still_read = 0;
  for (size_t index = 0; index < uses.size(); ++index) {
    const Register reg = register_at(result_.uses[node.first_use + index]);
    if (reg == kNoRegister) continue;
    if (uses[index].outlasts_result) still_read |= only(reg);
    if (liveness_.next_uses[node.first_use + index] == kDead) reusable |= only(reg);
  }
  if (node.snapshot != ir::kNoSnapshot && !node.restores_operands) {
    for (const Ref value : liveness_.dying_in_snapshot(position)) {
      if (const Register reg = registers_.register_of(value); reg != kNoRegister) still_read |= only(reg);
    }
  }
  const RegisterSet suitable = program_.registers_for(node.result);
  const RegisterSet available = suitable & (~registers_.occupied() | reusable) & ~still_read;
  if (available == 0) return evict(suitable & ~operands);
  return choose(node.result, available, node.works_in_place ? reusable : 0);
}

uint32_t Allocator::record_snapshot(ir::SnapshotId snapshot) {
  ir::Vector<Location>& locations = result_.snapshot_locations;
  const uint32_t first = locations.size();
  for (const Ref value : graph_.snapshot_values(snapshot)) locations.push_back(locate(value, registers_));
  uint32_t& last = last_snapshot_run_[snapshot];
  if (last != kNoRun && std::equal(locations.begin() + first, locations.end(), locations.begin() + last)) {
    locations.resize(first);
  } else {
    last = first;
  }
  return last;
}

void Allocator::allocate_clobbering(const Node& node) {
  place_arguments(node);
  advance_operands(node);
  rescue_survivors(node.clobbers);
  parallel_.flush(result_.moves);
  forget_dead_operands(node);
}

void Allocator::place_arguments(const Node& node) {
  const std::span<const Use> uses = program_.uses_of(node);
  RegisterSet overwritten = 0;
  RegisterSet sources = 0;
  for (const Use& use : uses) {
    if (use.need == Need::Fixed) {
      overwritten |= only(use.fixed);
    } else if (const Register reg = registers_.register_of(use.value); reg != kNoRegister) {
      sources |= only(reg);
    }
  }
  for (size_t index = 0; index < uses.size(); ++index) {
    const Use& use = uses[index];
    const Location from = locate(use.value, registers_);
    Location to = from;
    if (use.need == Need::Fixed) {
      to = in_register(use.fixed);
    } else if (contains(overwritten, register_at(from))) {
      const RegisterSet spare = node.clobbers & program_.registers_for(use.value) & ~overwritten & ~sources;
      ir::require(spare != 0, "a node clobbers enough registers for its operands");
      to = in_register(first_of(spare));
      overwritten |= only(first_of(spare));
    }
    parallel_.add(to, from);
    result_.uses[node.first_use + index] = to;
  }
}

// Empties the clobbered registers. The values that are needed soonest get the vacant safe ones.
void Allocator::rescue_survivors(RegisterSet clobbers) {
  std::array<Register, kRegisterCount> survivors;
  size_t count = 0;
  for (const Register reg : Each{registers_.occupied() & clobbers}) {
    if (next_use_[registers_.value_in(reg).id] == kDead) {
      registers_.vacate(reg);
    } else {
      survivors[count++] = reg;
    }
  }
  const auto urgency = [&](Register reg) { return std::pair(next_use_[registers_.value_in(reg).id], reg); };
  std::ranges::sort(std::span(survivors).first(count), {}, urgency);
  for (const Register reg : std::span(survivors).first(count)) {
    const Ref value = registers_.value_in(reg);
    const bool unsaved = registers_.is_unsaved(reg);
    const RegisterSet safe = vacant_for(value) & ~clobbers;
    registers_.vacate(reg);
    if (safe != 0 && next_use_[value.id] < kOnlyInSnapshots) {
      const Register refuge = choose(value, safe);
      parallel_.add(in_register(refuge), in_register(reg));
      registers_.assign(refuge, value, unsaved);
    } else if (unsaved) {
      parallel_.add(slot_of(value), in_register(reg));
    }
  }
}

void Allocator::advance_operands(const Node& node) {
  for (uint32_t use = node.first_use; use < node.first_use + node.use_count; ++use) {
    next_use_[program_.uses[use].value.id] = liveness_.next_uses[use];
  }
}

void Allocator::forget_dead_operands(const Node& node) {
  for (const Use& use : program_.uses_of(node)) {
    if (next_use_[use.value.id] == kDead) registers_.forget(use.value);
  }
}

void Allocator::define(Ref value, Register reg) {
  ValueFacts& facts = liveness_.values[value.id];
  if (facts.first_use == kDead) return;
  registers_.assign(reg, value, true);
  next_use_[value.id] = facts.first_use;
  facts.preferred = reg;
  // The phi's other inputs then aim for the same register.
  if (facts.goal && liveness_.values[facts.goal.id].preferred == kNoRegister) {
    liveness_.values[facts.goal.id].preferred = reg;
  }
}

// A floating value's register stays vacant: only `locked` protects it, until the node is done.
Register Allocator::load(Ref value, RegisterSet locked) {
  const RegisterSet vacant = vacant_for(value) & ~locked;
  const Register reg = vacant != 0 ? choose(value, vacant) : evict(program_.registers_for(value) & ~locked);
  result_.moves.push_back({in_register(reg), locate(value, registers_)});
  if (!program_.is_floating(value)) registers_.assign(reg, value, false);
  return reg;
}

Register Allocator::choose(Ref value, RegisterSet candidates, RegisterSet cheapest) const {
  const ValueFacts& facts = liveness_.values[value.id];
  if (contains(candidates & ~facts.avoid, facts.preferred)) return facts.preferred;
  Ref goal = facts.goal;
  for (int step = 0; goal && step < kMaxGoalSteps; ++step) {
    const ValueFacts& phi = liveness_.values[goal.id];
    if (contains(candidates, phi.preferred)) return phi.preferred;
    goal = phi.goal;
  }
  for (const RegisterSet better : {~facts.avoid, cheapest, ~loop_registers_, kCallerSaved}) {
    if ((candidates & better) != 0) candidates &= better;
  }
  return first_of(candidates);
}

Register Allocator::furthest_used(RegisterSet candidates) const {
  ir::require(candidates != 0, "a node leaves a register to evict");
  Register furthest = kNoRegister;
  uint64_t best_score = 0;
  for (const Register reg : Each{candidates}) {
    const uint32_t next_use = std::min(next_use_[registers_.value_in(reg).id], kOnlyInSnapshots);
    const uint64_t score = 2 * uint64_t{next_use} + (registers_.is_unsaved(reg) ? 0 : 1);
    if (score < best_score) continue;
    best_score = score;
    furthest = reg;
  }
  return furthest;
}

Register Allocator::evict(RegisterSet candidates) {
  const Register reg = furthest_used(candidates);
  if (registers_.is_unsaved(reg)) result_.moves.push_back({slot_of(registers_.value_in(reg)), in_register(reg)});
  registers_.vacate(reg);
  return reg;
}

Location Allocator::locate(Ref value, const RegisterFile& file) {
  if (const Register reg = file.register_of(value); reg != kNoRegister) return in_register(reg);
  return program_.is_floating(value) ? program_.floating_location(value) : slot_of(value);
}

Location Allocator::slot_of(Ref value) {
  uint32_t& slot = slots_[value.id];
  if (slot == kNoSlot) {
    slot = find_slot(value);
    slot_busy_until_[slot] = liveness_.values[value.id].end;
  }
  return Location{Location::Kind::Stack, static_cast<int32_t>(slot) * kSlotBytes};
}

// A value keeps one slot for life, and shares it with values whose lives end before its own begins.
uint32_t Allocator::find_slot(Ref value) {
  const ValueFacts& facts = liveness_.values[value.id];
  const auto is_free = [&](uint32_t slot) { return slot != kNoSlot && slot_busy_until_[slot] < facts.begin; };
  // A phi and an input that share a slot need no move.
  if (graph_[value].op == ir::Op::Phi) {
    for (const Ref input : graph_.operands(value)) {
      if (is_free(slots_[input.id])) return slots_[input.id];
    }
  }
  if (facts.goal && is_free(slots_[facts.goal.id])) return slots_[facts.goal.id];
  for (uint32_t slot = 0; slot < slot_busy_until_.size(); ++slot) {
    if (is_free(slot)) return slot;
  }
  slot_busy_until_.push_back(0);
  return slot_busy_until_.size() - 1;
}

Allocation allocate_registers(const Program& program) { return Allocator(program).run(); }

}  // namespace tj::jit
