// Making closures, and the variables that they capture and that functions keep.
#include "jit/lower/objects/objects.h"
#include "vm/helpers/objects.h"

namespace tj::jit {
namespace {

using vm::Opcode;

Ref current_function(Lowering& l) { return l.slots().word(l.slots().here(vm::frame_at::kFunction)); }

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
      l.code().scope != nullptr || l.code().is_closure || l.code().is_script ? called_class(l) : l.b.integer(0);
  const Ref closure = l.call(TJ_HELPER(vm::create_closure), kAllocates, function, l.this_opline(), type, object);
  l.write(in.result, l.counted(closure, vm::kObjectTag, vm::layout().closure_class));
  return true;
}

// The new closure's variable holds null, so there is nothing to release.
bool lower_capture(Lowering& l, const vm::Instr& in) {
  const Value closure = l.slots().find_ssa_var(l.slots().here(in.op1.number), vm::kObject);
  const bool by_reference = (in.extended & vm::flag::kBindReference) != 0;
  // An arrow function names all that its body does, defined or not.
  const auto reading =
      (in.extended & vm::flag::kBindImplicit) != 0 ? Lowering::Reading::Quietly : Lowering::Reading::Loosely;
  const Value value = by_reference ? reference_to(l, l.variable(in.op2), l.site().op2) : l.read(in.op2, reading);
  if (!value) return false;
  const Ref table = captured_variables(l, l.b.binary(Op::Add, closure.payload, vm::object_at::kClosureFunction));
  l.store(static_variable(l, table, in), l.slots().own(value));
  return true;
}

bool has_plain_variable(Lowering& l, const vm::Instr& in) {
  return static_cast<bool>(l.narrow(l.slots().peek(l.slots().here(in.op1.number)), vm::kUncounted));
}

// A function has no table of its own until this is first asked, in each request.
Place bound_place(Lowering& l, const vm::Instr& in) {
  if (l.code().is_closure) return static_variable(l, captured_variables(l, current_function(l)), in);
  return static_variable(l, l.call(TJ_HELPER(vm::static_variables), kAllocates, current_function(l)), in);
}

void bind(Lowering& l, const vm::Instr& in, const Value& value) { l.slots().put(l.slots().here(in.op1.number), value); }

Value reference_in(Lowering& l, const Place& place) {
  Value reference = l.counted(l.content_of(place).payload, vm::layout().reference_tag);
  reference.lender = kLentByHeap;
  return reference;
}

bool lower_bind_reference(Lowering& l, const vm::Instr& in) {
  if (in.op2.is_used() || !has_plain_variable(l, in)) return false;
  const Place place = bound_place(l, in);
  const Value content = l.content_of(place);
  const auto make_reference = [&] {
    // The engine has to work a constant expression out.
    l.guard(l.is(l.b.binary(Op::And, content.tag, 0xff), Cond::Below, static_cast<int64_t>(vm::Type::Reference)),
            ExitKind::Routine);
    const Value reference =
        reference_to(l, {.base = l.b.binary(Op::Add, place.base, place.offset), .memory = place.memory}, {});
    l.b.emit({.op = Op::ReleaseQuiet}, {reference.tag, reference.payload});
  };
  l.when({Cond::Ne, content.tag, fixed_tag(l.b, vm::kReference)}, make_reference, Rare::Then);
  bind(l, in, reference_in(l, place));
  return true;
}

bool lower_bind(Lowering& l, const vm::Instr& in) {
  if ((in.extended & vm::flag::kBindReference) != 0) return lower_bind_reference(l, in);
  const vm::TypeSet seen = l.site().target.direct;
  if (seen == 0 || !has_plain_variable(l, in)) return false;
  Value value = l.content_of(bound_place(l, in));
  const vm::TypeSet types = is_one_kind(seen) ? seen : vm::kAnyValue | vm::kUndef;
  l.guard(has_types(l.b, value, types));
  value = narrowed(l.b, value, types);
  // What a closure has captured by value never changes, and the frame keeps the closure.
  if (may_be_counted(l.b.graph(), value)) value.lender = l.self_lender();
  bind(l, in, value);
  return true;
}

// Jumps over the initialiser once there is a reference.
bool lower_bind_if_initialised(Lowering& l, const vm::Instr& in) {
  if (!has_plain_variable(l, in)) return false;
  const Place place = bound_place(l, in);
  Lowering::Fork is_initialised = l.fork_rarely({Cond::Ne, l.content_of(place).tag, fixed_tag(l.b, vm::kReference)});
  l.go_to(in.next);
  l.resume(std::move(is_initialised));
  bind(l, in, reference_in(l, place));
  l.go_to(in.target);
  return true;
}

constexpr std::array kClosureRules = std::to_array<Rule>({
    {Opcode::DeclareLambdaFunction, lower_declare},
    {Opcode::BindLexical, lower_capture, Decline::Reference},
    {Opcode::BindStatic, lower_bind, Decline::Reference},
    {Opcode::BindInitStaticOrJmp, lower_bind_if_initialised, Decline::Reference},
});

}  // namespace

Rules closure_rules() { return kClosureRules; }

}  // namespace tj::jit
