#include "jit/profile/flow.h"

#include <algorithm>
#include <map>

#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

using vm::Opcode;

constexpr VariableSet kAllVariables = ~VariableSet{0};

VariableSet bit_of(const vm::Operand& operand) {
  const uint32_t number = vm::frame_at::slot_number(operand.number);
  return operand.is_variable() && number < kTrackedVariables ? VariableSet{1} << number : 0;
}

struct Access {
  VariableSet reads;
  VariableSet overwrites;
};

struct Step {
  Access access;
  uint32_t index;
  uint32_t end_of_targets;
};

Access access_of(const vm::Instr& instr) {
  Access access{bit_of(instr.data), instr.target == vm::kNoTarget ? bit_of(instr.result) : 0};
  const bool overwrites_op1 = instr.opcode == Opcode::Assign || instr.opcode == Opcode::UnsetCv;
  (overwrites_op1 ? access.overwrites : access.reads) |= bit_of(instr.op1);
  if (instr.opcode != Opcode::FeFetchR) access.reads |= bit_of(instr.op2);
  return access;
}

}  // namespace

const LoopRange* Flow::loop_at(uint32_t head) const {
  return is_loop_head(head) ? &*std::ranges::lower_bound(loops_, head, {}, &LoopRange::head) : nullptr;
}

std::vector<uint32_t> Flow::successors(const vm::Instr& instr) const {
  std::vector<uint32_t> targets;
  if (instr.falls_through() && instr.next < code_.size) targets.push_back(instr.next);
  if (instr.target != vm::kNoTarget) targets.push_back(instr.target);
  if (instr.has_jump_table()) {
    for (const vm::JumpCase& jump : code_.jump_table(instr)) targets.push_back(jump.target);
  }
  // These handlers take in the oplines after them: a call with no constructor, and a run of their own kind.
  if (instr.opcode == Opcode::New && code_.decode(instr.next).opcode == Opcode::DoFcall)
    targets.push_back(instr.next + 1);
  if (instr.opcode == Opcode::RecvInit || instr.opcode == Opcode::BindGlobal) {
    while (code_.decode(targets[0]).opcode == instr.opcode) ++targets[0];
  }
  if (targets.size() > 1) {
    std::ranges::sort(targets);
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  }
  return targets;
}

void Flow::find_loops() const {
  std::map<uint32_t, uint32_t> ends;
  for (uint32_t index = 0; index < code_.size; ++index) {
    if (!code_.jumps(index)) continue;
    const vm::Instr instr = code_.decode(index);
    if (instr.target > index && !instr.has_jump_table()) continue;
    for (const uint32_t target : successors(instr)) {
      if (target <= index) ends[target] = std::max(ends[target], instr.next);
    }
  }
  is_head_.resize(code_.size);
  std::vector<size_t> open;
  for (const auto& [head, end] : ends) {
    while (!open.empty() && loops_[open.back()].end <= head) open.pop_back();
    auto height = static_cast<uint32_t>(open.size());
    for (const size_t outer : open) {
      loops_[outer].end = std::max(loops_[outer].end, end);
      loops_[outer].height = std::max(loops_[outer].height, height--);
    }
    open.push_back(loops_.size());
    loops_.push_back({head, end});
    is_head_[head] = true;
  }
}

VariableSet Flow::live_variables(uint32_t index) const {
  if (code_.has_exposed_variables) return kAllVariables;
  if (live_.empty()) find_live_ranges();
  return live_[index];
}

void Flow::find_live_ranges() const {
  const std::vector<vm::TryRange> tries = code_.try_ranges();
  const bool has_finally =
      std::ranges::any_of(tries, [](const vm::TryRange& range) { return range.finally_start != 0; });
  // Backtraces and func_get_args() read the parameters.
  const uint32_t parameters = code_.parameter_count + (code_.is_variadic ? 1 : 0);
  const bool all_live = has_finally || parameters >= kTrackedVariables;
  live_.assign(code_.size, all_live ? kAllVariables : (VariableSet{1} << parameters) - 1);

  if (all_live) return;

  // Loops take several rounds, for which each opline is decoded once.
  std::vector<Step> steps;
  std::vector<uint32_t> targets;
  steps.reserve(code_.size);
  targets.reserve(2 * size_t{code_.size});
  for (uint32_t index = code_.size; index-- > 0;) {
    const vm::Instr instr = code_.decode(index);
    if (instr.falls_through() && instr.next < code_.size) targets.push_back(instr.next);
    if (instr.has_jump_table()) {
      std::ranges::copy(successors(instr), std::back_inserter(targets));
    } else if (instr.target != vm::kNoTarget) {
      targets.push_back(instr.target);
    }
    steps.push_back({access_of(instr), index, static_cast<uint32_t>(targets.size())});
  }
  for (bool changed = true; changed;) {
    changed = false;
    uint32_t edge = 0;
    for (const auto& [access, index, end_of_targets] : steps) {
      VariableSet after = 0;
      for (; edge < end_of_targets; ++edge) after |= live_[targets[edge]];
      VariableSet before = live_[index] | access.reads | (after & ~access.overwrites);
      for (const vm::TryRange& range : tries) {
        if (range.begin <= index && index < range.catch_start) before |= live_[range.catch_start];
      }
      changed |= before != live_[index] && !loops().empty();
      live_[index] = before;
    }
  }
}

}  // namespace tj::jit
