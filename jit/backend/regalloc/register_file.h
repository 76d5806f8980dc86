// Which value each register holds at one point.
//
// Invariant: a live value is in at most one register, and it is in its stack slot unless that register is unsaved.
// So a state of fixed size says where every live value is.
#pragma once

#include <array>

#include "ir/core/graph.h"
#include "jit/backend/regalloc/registers.h"

namespace tj::jit {

struct RegisterState {
  std::array<ir::Ref, kRegisterCount> values{};  // meaningful for the occupied ones
  RegisterSet occupied = 0;
  RegisterSet unsaved = 0;
};

// A state that can also be looked up by value.
class RegisterFile {
 public:
  explicit RegisterFile(uint32_t value_count) : registers_(value_count, kNoRegister) {}

  const RegisterState& state() const { return state_; }
  RegisterSet occupied() const { return state_.occupied; }
  ir::Ref value_in(Register reg) const { return state_.values[reg]; }
  Register register_of(ir::Ref value) const { return registers_[value.id]; }
  bool is_unsaved(Register reg) const { return contains(state_.unsaved, reg); }

  void assign(Register reg, ir::Ref value, bool unsaved) {
    state_.values[reg] = value;
    state_.occupied |= only(reg);
    if (unsaved) mark_unsaved(reg);
    registers_[value.id] = reg;
  }
  void mark_unsaved(Register reg) { state_.unsaved |= only(reg); }
  void vacate(Register reg) {
    registers_[state_.values[reg].id] = kNoRegister;
    state_.occupied &= ~only(reg);
    state_.unsaved &= ~only(reg);
  }
  void forget(ir::Ref value) {
    if (const Register reg = register_of(value); reg != kNoRegister) vacate(reg);
  }
  void reset(const RegisterState& state) {
    for (const Register reg : Each{state_.occupied}) registers_[state_.values[reg].id] = kNoRegister;
    state_ = state;
    for (const Register reg : Each{state_.occupied}) registers_[state_.values[reg].id] = reg;
  }

 private:
  RegisterState state_;
  ir::Vector<Register> registers_;  // by Ref
};

}  // namespace tj::jit
