// The array of globals: `global`, superglobals, and $GLOBALS with a constant key.
#include "jit/lower/arrays/arrays.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;

constexpr ir::AliasSet kAnyPlace = alias::kFrames | alias::kAllValues;

Ref tag_at(Lowering& l, Ref place) { return l.b.load(Width::U32, place, vm::zval_at::kTag, kAnyPlace); }

Ref find_global(Lowering& l, const vm::String* name) {
  const Ref entry = find_name(l, l.addresses.in_engine(vm::layout().global_variables), name, true);
  const Condition is_in_frame{Cond::Eq, tag_at(l, entry), fixed_tag(l.b, vm::kIndirect)};
  return l.b.select(is_in_frame, l.b.load(Width::I64, entry, 0, kAnyPlace), entry);
}

// A script's variable may lag in memory, but never as a reference that it no longer is.
Value global_reference(Lowering& l, const vm::String* name) {
  Ref place = find_global(l, name);
  const Condition is_reference{Cond::Eq, tag_at(l, place), fixed_tag(l.b, vm::kReference)};
  // Each request has to make it one again.
  if (l.is_lasting() && !l.may_hold_globals()) {
    place = l.repeatably([&] {
      return l.check_if(l.b.negate(is_reference), place, ExitKind::Routine, TJ_HELPER(vm::bind_global),
                        writes(alias::kArrayHeaders | alias::kAllValues), l.addresses.of(name));
    });
  } else {
    l.guard(is_reference);
  }
  Value reference = l.counted(l.b.load(Width::I64, place, 0, kAnyPlace), vm::layout().reference_tag);
  reference.lender = kLentByHeap;
  return reference;
}

Value read_global(Lowering& l, const vm::Instr& in, bool may_be_missing) {
  if (l.may_hold_globals() || !vm::access_by_name(in.opline).empty()) return l.decline(Decline::ExposedVariables);
  const vm::String* name = in.op1.is_constant() ? l.constant_string(l.constant(in.op1.constant)) : nullptr;
  if (name == nullptr || vm::view(name) == "this") return {};
  return l.load({.base = find_global(l, name)}, {vm::kAnyValue | vm::kReference}, may_be_missing);
}

bool lower_global_read(Lowering& l, const vm::Instr& in) {
  return l.finish(null_if_undefined(l, read_global(l, in, in.opcode == Opcode::FetchIs)));
}

bool lower_global_isset(Lowering& l, const vm::Instr& in) {
  const Value value = read_global(l, in, true);
  const std::optional<Condition> test = value ? isset_or_empty(l, in, value) : std::nullopt;
  return test && l.finish(*test);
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

constexpr std::array kGlobalRules = std::to_array<Rule>({
    {Opcode::BindGlobal, lower_global, Decline::Reference},
    {Opcode::FetchR, lower_global_read},
    {Opcode::FetchIs, lower_global_read},
    {Opcode::IssetIsemptyVar, lower_global_isset},
});

}  // namespace

Rules global_rules() { return kGlobalRules; }

}  // namespace tj::jit
