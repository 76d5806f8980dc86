// Making closures, and the variables that they capture and that functions keep.
#include "jit/lower/rules.h"
#include "vm/helpers/objects.h"

namespace tj::jit {
namespace {

using vm::Opcode;

Ref current_function(Lowering& l) { return l.frames.word(l.frames.here(vm::frame_at::kFunction)); }

// The opline has the variable's offset in the table's buckets.
Place static_variable(Lowering& l, Ref table, const vm::Instr& in) {
  return {.base = l.array_field(table, vm::array_at::kData, Width::I64),
          .offset = static_cast<int32_t>(in.extended & ~vm::flag::kBindFlags),
          .memory = Memory::Elements};
}

Ref captured_variables(Lowering& l, Ref function) {
  return l.b.load(Width::I64, function, vm::layout().function_static_variables, ir::kNoMemory);
}

bool lower_declare(Lowering& l, const vm::Instr& in) {
  const Ref function = current_function(l);
  const Ref object = l.b.select(l.has_this(), l.self(), l.b.integer(0));
  const Ref type =
      l.code().scope != nullptr || l.code().is_closure || l.code().is_script ? l.called_class() : l.b.integer(0);
  const Ref closure = l.call(TJ_HELPER(vm::create_closure), kAllocates, function, l.b.pointer(in.opline), type, object);
  l.write(in.result, l.counted(closure, vm::kObjectTag, vm::layout().closure_class));
  return true;
}

// The new closure's variable holds null, so there is nothing to release.
bool lower_capture(Lowering& l, const vm::Instr& in) {
  const Value closure = l.frames.find_ssa_var(l.frames.here(in.op1.number), vm::kObject);
  const bool by_reference = (in.extended & vm::flag::kBindReference) != 0;
  const Value value = by_reference ? reference_to(l, l.variable(in.op2), l.site().op2) : l.read(in.op2);
  if (!value) return false;
  l.commit();
  const Ref table = captured_variables(l, l.b.binary(Op::Add, closure.payload, vm::object_at::kClosureFunction));
  l.store(static_variable(l, table, in), l.frames.own(value));
  return true;
}

// Also for BIND_INIT_STATIC_OR_JMP, which jumps over the initialiser once there is a reference.
bool lower_bind(Lowering& l, const vm::Instr& in) {
  const bool by_reference = in.opcode != Opcode::BindStatic || (in.extended & vm::flag::kBindReference) != 0;
  const vm::TypeSet seen = l.site().target.direct;
  if ((in.opcode == Opcode::BindStatic && in.op2.is_used()) || seen == 0 ||
      (by_reference && (seen & vm::kReference) == 0))
    return false;
  const SlotKey key = l.frames.here(in.op1.number);
  if (!l.narrow(l.frames.peek(key), vm::kUncounted)) return false;
  Ref table;
  if (l.code().is_closure) {
    table = captured_variables(l, current_function(l));
  } else {
    table = l.call(TJ_HELPER(vm::static_variables), reads(alias::kGlobals), current_function(l));
    l.guard(l.is_set(table), ExitKind::Routine);
  }
  const Place place = static_variable(l, table, in);
  Value value{.tag = l.b.load(Width::U32, place.base, place.offset + vm::zval_at::kTag, alias::tags(place.memory)),
              .payload = l.b.load(Width::I64, place.base, place.offset, alias::payloads(place.memory)),
              .types = vm::kAnyVariable | vm::kIndirect,
              .lender = kLentByHeap};
  const vm::TypeSet types = by_reference ? vm::kReference : is_one_kind(seen) ? seen : vm::kAnyValue | vm::kUndef;
  l.guard(has_types(l.b, value, types), by_reference ? ExitKind::Routine : ExitKind::Guard);
  value = narrowed(l.b, value, types);
  // What a closure has captured by value never changes, and the frame keeps the closure.
  if (!by_reference && may_be_counted(l.b.graph(), value)) value.lender = l.frames.current().self_lender;
  l.commit();
  l.frames.put(key, value);
  if (in.opcode != Opcode::BindStatic) l.go_to(in.target);
  return true;
}

constexpr std::array kRules = std::to_array<RuleEntry>({
    {Opcode::DeclareLambdaFunction, lower_declare},
    {Opcode::BindLexical, lower_capture},
    {Opcode::BindStatic, lower_bind},
    {Opcode::BindInitStaticOrJmp, lower_bind},
});

}  // namespace

Rules closure_rules() { return kRules; }

}  // namespace tj::jit
