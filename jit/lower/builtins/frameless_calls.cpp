// The oplines with which newer engines call some built-ins without a frame.
#include "jit/lower/builtins/builtins.h"
#include "vm/helpers/objects.h"
#include "vm/hooks/observers.h"

namespace tj::jit {
namespace {

using vm::Opcode;

bool lower_frameless_call(Lowering& l, const vm::Instr& in) {
  const vm::Function* function = vm::frameless_function(in);
  if (!has_lowering(l, function) || (vm::calls_may_be_observed() && !expect_unobserved(l, l.addresses.of(function))))
    return false;
  ir::Vector<Value> arguments;
  for (const vm::Operand* operand : {&in.op1, &in.op2, &in.data}) {
    if (operand->is_used()) arguments.push_back(l.read_typed(*operand));
  }
  const Value result = call_builtin(l, function, arguments);
  if (!result) return false;
  for (const vm::Operand* operand : {&in.op1, &in.op2, &in.data}) l.consume(*operand);
  l.write(in.result, result);
  return true;
}

// Jumps to the frameless call unless the namespace had a function of that name when this opline first ran.
bool lower_frameless_choice(Lowering& l, const vm::Instr& in) {
  if (l.is_reachable(in.next) || !l.is_reachable(in.target)) return false;
  if (!l.cache_holds(in.extended, vm::flag::kFramelessHit)) {
    const Ref cache = l.run_time_cache();
    const Ref choice = l.b.load(Width::I64, cache, static_cast<int32_t>(in.extended), alias::kGlobals);
    l.check_if(l.is(choice, Cond::Ne, vm::flag::kFramelessHit), {}, ExitKind::Guard,
               TJ_HELPER(vm::chooses_frameless_call), writes(alias::kGlobals), l.this_opline(), cache);
  }
  l.go_to(in.target);
  return true;
}

constexpr std::array kFramelessCallRules = std::to_array<Rule>({
    {Opcode::FramelessIcall1, lower_frameless_call, Decline::OtherBuiltin},
    {Opcode::FramelessIcall2, lower_frameless_call, Decline::OtherBuiltin},
    {Opcode::FramelessIcall3, lower_frameless_call, Decline::OtherBuiltin},
    {Opcode::JmpFrameless, lower_frameless_choice, Decline::UnboundName},
});

}  // namespace

Rules frameless_call_rules() { return kFramelessCallRules; }

}  // namespace tj::jit
