// `global`, which binds variables to elements of the array of globals.
#include "jit/lower/arrays/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// A script's variable may lag in memory, but never as a reference that it no longer is.
Value global_reference(Lowering& l, const vm::String* name) {
  constexpr ir::AliasSet kAnywhere = alias::kFrames | alias::kAllValues;
  const auto tag_at = [&](Ref place) { return l.b.load(Width::U32, place, vm::zval_at::kTag, kAnywhere); };
  const Ref entry = find_name(l, l.addresses.in_engine(vm::layout().global_variables), name, true);
  const Condition is_in_frame{Cond::Eq, tag_at(entry), fixed_tag(l.b, vm::kIndirect)};
  const Ref place = l.b.select(is_in_frame, l.b.load(Width::I64, entry, 0, kAnywhere), entry);
  l.guard({Cond::Eq, tag_at(place), fixed_tag(l.b, vm::kReference)});
  Value reference = l.counted(l.b.load(Width::I64, place, 0, kAnywhere), vm::layout().reference_tag);
  reference.lender = kLentByHeap;
  return reference;
}

// The handler does a whole run of them.
bool lower_global(Lowering& l, const vm::Instr& first) {
  if (l.code().has_exposed_variables) return l.decline(Decline::ExposedVariables);
  ir::Vector<std::pair<SlotKey, Value>> bindings;
  vm::Instr in = first;
  for (; in.opcode == Opcode::BindGlobal; in = l.code().decode(in.next)) {
    const SlotKey key = l.slots().here(in.op1.number);
    if (!l.narrow(l.slots().peek(key), vm::kUncounted)) return false;
    bindings.emplace_back(key, global_reference(l, vm::string_of(in.op2.constant)));
  }
  for (const auto& [key, reference] : bindings) l.assign({.slot = key}, reference);
  l.go_to(in.index);
  return true;
}

constexpr std::array kGlobalRules = std::to_array<Rule>({{Opcode::BindGlobal, lower_global, Decline::Reference}});

}  // namespace

Rules global_rules() { return kGlobalRules; }

}  // namespace tj::jit
