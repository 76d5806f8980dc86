// A family of rules is a table, with a row for each opcode that it lowers.
#pragma once

#include <span>

#include "jit/lower/core/classes.h"
#include "jit/lower/core/shared.h"

namespace tj::jit {

template <typename Context>
struct RuleFor {
  vm::Opcode opcode;
  bool (*lower)(Context& l, const vm::Instr& in);
  Decline reason = Decline::OperandTypes;  // for a refusal that names none
};

using Rule = RuleFor<Lowering>;
using Rules = std::span<const Rule>;

}  // namespace tj::jit
