// Jumps, switches, and the operators that short-circuit.
#include <algorithm>

#include "jit/lower/scalars/scalars.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Up to this many cases are compared one by one.
constexpr size_t kMostComparedCases = 4;
constexpr int64_t kMostTableEntries = 4096;

bool lower_nothing(Lowering& /*l*/, const vm::Instr& /*in*/) { return true; }

bool lower_jump(Lowering& l, const vm::Instr& in) {
  l.go_to(in.target);
  return true;
}

bool lower_conditional_jump(Lowering& l, const vm::Instr& in) {
  const Value value = l.read_typed(in.op1);
  const std::optional<Condition> truth = value ? is_true(l, value) : std::nullopt;
  if (!truth) return false;
  const bool jumps_if_true = in.opcode == Opcode::Jmpnz || in.opcode == Opcode::JmpnzEx;
  const Condition jumps = jumps_if_true ? *truth : l.b.negate(*truth);
  l.consume(in.op1);
  // The result is read only where the jump is taken, but an exception from the release frees it on either path.
  if (in.result.is_slot()) l.write(in.result, l.boolean(l.has_destructible_drops() ? *truth : l.always(jumps_if_true)));
  l.branch(jumps, in.target, in.next);
  return true;
}

// Runs one of two functions, each of which ends its path.
template <typename Then, typename Else>
void split(Lowering& l, Condition test, uint32_t then_target, Then then, uint32_t else_target, Else otherwise) {
  std::optional<bool> answer = l.b.decide(test);
  if (!answer && l.is_reachable(then_target) != l.is_reachable(else_target)) {
    answer = l.is_reachable(then_target);
    l.guard(*answer ? test : l.b.negate(test), ExitKind::NewPath);
  }
  if (answer) return *answer ? then() : otherwise();
  Lowering::Fork other = l.fork(test);
  then();
  l.resume(std::move(other));
  otherwise();
}

// `??` and `?:` pass their operand on if it holds, and else go on to the alternative.
void pass_on_if(Lowering& l, const vm::Instr& in, const Value& value, Condition holds, vm::TypeSet passing,
                vm::TypeSet failing) {
  split(
      l, holds, in.target,
      [&] {
        l.slots().refine(value, passing);
        l.write(in.result, narrowed(l.b, l.take(in.op1, value), passing));
        l.go_to(in.target);
      },
      in.next,
      [&] {
        l.slots().refine(value, failing);
        l.consume(in.op1);
        l.go_to(in.next);
      });
}

bool lower_coalesce(Lowering& l, const vm::Instr& in) {
  const Value value = l.read(in.op1, Lowering::Reading::Quietly);
  if (!value) return false;
  constexpr vm::TypeSet kAbsent = vm::kUndef | vm::kNull;
  pass_on_if(l, in, value, has_types(l.b, value, ~kAbsent), ~kAbsent, kAbsent);
  return true;
}

bool lower_short_ternary(Lowering& l, const vm::Instr& in) {
  const Value value = l.read_typed(in.op1);
  const std::optional<Condition> truth = value ? is_true(l, value) : std::nullopt;
  if (!truth) return false;
  pass_on_if(l, in, value, *truth, value.types, value.types);
  return true;
}

bool lower_nullsafe(Lowering& l, const vm::Instr& in) {
  const Value value = l.read(in.op1);
  if (!value) return false;
  split(
      l, has_types(l.b, value, ~vm::kNull), in.next,
      [&] {
        l.slots().refine(value, ~vm::kNull);
        l.go_to(in.next);
      },
      in.target,
      [&] {
        const uint32_t chain = in.extended & vm::flag::kShortCircuitMask;
        l.slots().refine(value, vm::kNull);
        l.consume(in.op1);
        l.write(in.result, chain == vm::flag::kShortCircuitExpression
                               ? l.null()
                               : l.boolean(l.always(chain != vm::flag::kShortCircuitIsset)));
        l.go_to(in.target);
      });
  return true;
}

// `target_of` has an opline for each value of `index` from 0; any other value goes to the default.
void jump_through_table(Lowering& l, const vm::Instr& in, Ref index, std::span<const uint32_t> target_of) {
  ir::Vector<uint32_t> targets;
  ir::Vector<uint32_t> cases;
  const auto add_case = [&](uint32_t target) {
    if (!l.is_reachable(target)) target = vm::kNoTarget;
    const auto found = std::ranges::find(targets, target);
    cases.push_back(found - targets.begin());
    if (found == targets.end()) targets.push_back(target);
  };
  std::ranges::for_each(target_of, add_case);
  add_case(in.target);
  const Ref size = l.b.integer(static_cast<int64_t>(target_of.size()));
  const ir::BlockId first = l.b.switch_on(l.b.select({Cond::Below, index, size}, index, size), cases, targets.size());
  const Lowering::Fork origin = l.fork_at(first);
  for (uint32_t number = 0; number < targets.size(); ++number) {
    l.resume({{first + number, origin.edge.environment}, false});
    if (targets[number] == vm::kNoTarget) {
      l.exit_now(ExitKind::NewPath);
    } else {
      l.go_to(targets[number]);
    }
  }
}

template <typename Matches>
void jump_by_comparing(Lowering& l, const vm::Instr& in, std::span<const vm::JumpCase> cases, Matches matches) {
  for (const vm::JumpCase& jump : cases) {
    Lowering::Fork other = l.fork(matches(jump));
    l.go_to(jump.target);
    l.resume(std::move(other));
  }
  l.go_to(in.target);
}

void jump_on_numbers(Lowering& l, const vm::Instr& in, Ref subject, std::span<const vm::JumpCase> cases) {
  const auto [lowest, highest] = std::ranges::minmax_element(cases, {}, &vm::JumpCase::number);
  if (cases.size() <= kMostComparedCases) {
    return jump_by_comparing(l, in, cases,
                             [&](const vm::JumpCase& jump) { return l.is(subject, Cond::Eq, jump.number); });
  }
  ir::Vector<uint32_t> target_of(highest->number - lowest->number + 1, in.target);
  for (const vm::JumpCase& jump : cases) target_of[jump.number - lowest->number] = jump.target;
  jump_through_table(l, in, l.b.binary(Op::Sub, subject, lowest->number), target_of);
}

// The engine's own table gives the distance in bytes, of which the undefined value of a miss has none.
void jump_on_entry(Lowering& l, const vm::Instr& in, Ref entry, std::span<const vm::JumpCase> cases) {
  const auto [nearest, farthest] = std::ranges::minmax_element(cases, {}, &vm::JumpCase::target);
  ir::Vector<uint32_t> target_of(farthest->target - nearest->target + 1, in.target);
  for (const vm::JumpCase& jump : cases) target_of[jump.target - nearest->target] = jump.target;
  const Ref distance = l.b.binary(Op::Sar, l.b.load(Width::I64, entry, 0, ir::kNoMemory), vm::kOplineShift);
  const Ref index = l.b.binary(Op::Sub, distance, static_cast<int64_t>(nearest->target) - in.index);
  const Condition is_found = l.is(l.b.load(Width::U32, entry, vm::zval_at::kTag, ir::kNoMemory), Cond::Ne, 0);
  jump_through_table(l, in, l.b.select(is_found, index, l.b.integer(-1)), target_of);
}

void jump_on_string(Lowering& l, const vm::Instr& in, const Value& subject, std::vector<vm::JumpCase> cases) {
  if (std::ranges::all_of(cases, [](const vm::JumpCase& jump) { return vm::view(jump.string).size() == 1; })) {
    for (vm::JumpCase& jump : cases) jump.number = static_cast<uint8_t>(vm::view(jump.string)[0]);
    Ref byte = l.only_byte(subject);
    if (!byte) {
      const Ref first = l.b.load(Width::U8, subject.payload, vm::string_at::kBytes, ir::kNoMemory);
      byte = l.b.select(l.is(l.length(subject.payload), Cond::Eq, 1), first, l.b.integer(-1));
    }
    return jump_on_numbers(l, in, byte, cases);
  }
  const Ref table = l.constant(in.op2.constant).payload;
  jump_on_entry(l, in, l.call(TJ_HELPER(vm::find_string), reads(ir::kNoMemory), table, subject.payload), cases);
}

bool lower_switch(Lowering& l, const vm::Instr& in) {
  const Value subject = l.read_typed(in.op1);
  if (!subject) return false;
  const vm::TypeSet types = in.opcode == Opcode::SwitchLong     ? vm::kLong
                            : in.opcode == Opcode::SwitchString ? vm::kString
                                                                : vm::kLong | vm::kString;
  if (!subject.may_be(types)) {
    l.go_to(in.opcode == Opcode::Match ? in.target : in.next);
    return true;
  }
  if (!is_one_kind(subject.types)) return false;
  std::vector<vm::JumpCase> cases = l.code().jump_table(in);
  std::erase_if(cases, [&](const vm::JumpCase& jump) { return (jump.string != nullptr) != subject.is(vm::kString); });
  if (cases.empty()) {
    l.go_to(in.target);
  } else if (subject.is(vm::kString)) {
    jump_on_string(l, in, subject, std::move(cases));
  } else if (const auto [lowest, highest] = std::ranges::minmax_element(cases, {}, &vm::JumpCase::number);
             cases.size() <= kMostComparedCases ||
             static_cast<uint64_t>(highest->number) - lowest->number < kMostTableEntries) {
    jump_on_numbers(l, in, subject.payload, cases);
  } else {
    jump_on_entry(
        l, in,
        l.call(TJ_HELPER(vm::find_index), reads(ir::kNoMemory), l.constant(in.op2.constant).payload, subject.payload),
        cases);
  }
  return true;
}

bool lower_assertion(Lowering& l, const vm::Instr& in) {
  const Ref mode =
      l.b.load(Width::I64, l.addresses.in_engine(vm::layout().globals), vm::layout().assertions, alias::kGlobals);
  split(
      l, l.is(mode, Cond::Gt, 0), in.next, [&] { l.go_to(in.next); }, in.target,
      [&] {
        l.write(in.result, l.boolean(l.always(true)));
        l.go_to(in.target);
      });
  return true;
}

// The slot holds the exception that is on its way (none here), and beside it where to come back to.
bool lower_enter_finally(Lowering& l, const vm::Instr& in) {
  const SlotKey key = l.slots().here(in.result.number);
  l.slots().forget(key);
  l.slots().set_word(key, l.b.integer(0));
  l.slots().set_word(key + vm::zval_at::kExtra, l.b.integer(in.index), Shadow::Kind::Half);
  l.go_to(in.target);
  return true;
}

bool lower_leave_finally(Lowering& l, const vm::Instr& in) {
  if (l.is_in_loop()) l.poll_interrupt();
  const Ref came_from = l.slots().word(l.slots().here(in.op1.number) + vm::zval_at::kExtra, Shadow::Kind::Half);
  for (uint32_t index = 0; index < in.index; ++index) {
    const vm::Instr entry = l.code().decode(index);
    if (entry.opcode != Opcode::FastCall || entry.result.number != in.op1.number) continue;
    const Condition matches = l.is(came_from, Cond::Eq, index);
    if (!l.profile().is_recorded(index) || l.b.decide(matches) == false) continue;
    Lowering::Fork other = l.fork(matches);
    const vm::Instr after = l.code().decode(entry.next);
    l.go_to(after.opcode == Opcode::Jmp ? after.target : after.index);
    l.resume(std::move(other));
  }
  l.exit_now(ExitKind::NewPath);
  return true;
}

constexpr std::array kBranchRules = std::to_array<Rule>({
    {Opcode::Nop, lower_nothing},
    {Opcode::AssertCheck, lower_assertion},
    {Opcode::ExtNop, lower_nothing},
    {Opcode::Jmp, lower_jump},
    {Opcode::Jmpz, lower_conditional_jump},
    {Opcode::Jmpnz, lower_conditional_jump},
    {Opcode::JmpzEx, lower_conditional_jump},
    {Opcode::JmpnzEx, lower_conditional_jump},
    {Opcode::Coalesce, lower_coalesce},
    {Opcode::JmpSet, lower_short_ternary},
    {Opcode::JmpNull, lower_nullsafe},
    {Opcode::SwitchLong, lower_switch},
    {Opcode::SwitchString, lower_switch},
    {Opcode::Match, lower_switch},
    {Opcode::FastCall, lower_enter_finally},
    {Opcode::FastRet, lower_leave_finally},
});

}  // namespace

Rules branch_rules() { return kBranchRules; }

void branch_on_types(Lowering& l, const Value& value, unsigned types, uint32_t if_so, uint32_t otherwise) {
  const auto go_knowing = [&](unsigned known, uint32_t target) {
    return [&l, &value, known, target] {
      l.slots().refine(value, known);
      l.go_to(target);
    };
  };
  split(l, has_types(l.b, value, types), if_so, go_knowing(types, if_so), otherwise, go_knowing(~types, otherwise));
}

}  // namespace tj::jit
