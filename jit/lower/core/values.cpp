// Making values, and reading and writing operands.
#include "vm/bytecode/values.h"
#include "jit/lower/core/lowering.h"

namespace tj::jit {

Value Lowering::boolean(Condition test) {
  if (const std::optional<bool> answer = b.decide(test)) {
    const vm::TypeSet type = *answer ? vm::kTrue : vm::kFalse;
    return {.tag = fixed_tag(b, type), .types = type};
  }
  return {.tag = b.binary(Op::Add, b.compare(test), fixed_tag(b, vm::kFalse)), .types = vm::kBool};
}

Value Lowering::counted(Ref pointer, uint32_t tag, const vm::Class* type) {
  return {.tag = b.integer(tag), .payload = pointer, .types = vm::type_bit(vm::type_of_tag(tag)), .exact_class = type};
}

Value Lowering::string(Ref pointer, Lender lender) {
  const Ref flags = b.load(Width::U8, pointer, vm::counted_at::kFlags, ir::kNoMemory);
  const Ref interned = b.binary(Op::Shl, b.binary(Op::And, flags, vm::counted_at::kImmutable), 2);
  static_assert((vm::counted_at::kImmutable << 2 ^ vm::kCountedStringTag) == static_cast<uint32_t>(vm::Type::String));
  return {.tag = b.binary(Op::Xor, interned, vm::kCountedStringTag),
          .payload = pointer,
          .types = vm::kString,
          .lender = lender};
}

Value Lowering::empty_array() {
  return {.tag = b.integer(static_cast<int64_t>(vm::Type::Array)),
          .payload = addresses.in_engine(vm::layout().empty_array),
          .types = vm::kArray};
}

Value Lowering::one_byte_string(Ref byte) {
  const Ref entry = b.binary(Op::Add, addresses.in_engine(vm::layout().one_byte_strings), b.binary(Op::Shl, byte, 3));
  const Ref pointer = b.load(Width::I64, entry, 0, ir::kNoMemory);
  one_byte_strings_.emplace_back(pointer, byte);
  return {.tag = b.integer(static_cast<int64_t>(vm::Type::String)), .payload = pointer, .types = vm::kString};
}

Ref Lowering::only_byte(const Value& string) {
  if (const vm::String* known = constant_string(string)) {
    return vm::view(known).size() == 1 ? b.integer(static_cast<uint8_t>(vm::view(known)[0])) : Ref{};
  }
  const auto found = std::ranges::find(one_byte_strings_, string.payload, &std::pair<Ref, Ref>::first);
  return found != one_byte_strings_.end() ? found->second : Ref{};
}

Value Lowering::constant(const vm::Zval* value) {
  const vm::RawValue raw = vm::raw_value(value);
  const vm::Type type = vm::type_of_tag(raw.tag);
  if (type > vm::Type::Resource) return {};
  Value result{.tag = b.integer(static_cast<int64_t>(raw.tag)), .types = vm::type_bit(type), .lender = kLentForGood};
  if (type == vm::Type::Double) {
    result.payload = b.real(std::bit_cast<double>(raw.payload));
  } else if (type == vm::Type::Long) {
    result.payload = b.integer(static_cast<int64_t>(raw.payload));
  } else if (result.has_payload()) {
    result.payload = addresses.of_payload(value);
  }
  if (type == vm::Type::Object) result.exact_class = vm::class_of(value);
  if (!may_be_counted(b.graph(), result)) result.lender = kOwned;
  return result;
}

const vm::String* Lowering::constant_string(const Value& value) {
  if (!value.is(vm::kString)) return nullptr;
  return reinterpret_cast<const vm::String*>(b.graph().int_constant(value.payload).value_or(0));
}

const Seen& Lowering::seen(const vm::Operand& operand) {
  if (&operand == &instr().op2) return site().op2;
  return &operand == &instr().data ? site().data : site().op1;
}

Value Lowering::narrow(const Value& value, unsigned types) {
  if (value.is(types)) return value;
  if (!value.may_be(types)) return {};
  guard(has_types(b, value, types));
  frames.refine(value, types);
  return narrowed(b, value, types);
}

Value Lowering::dereference(const Value& value, const Seen& seen) {
  const auto referent = [&] {
    const Place place{.base = value.payload, .offset = vm::reference_at::kValue, .memory = Memory::References};
    return load(place, {seen.referent != 0 ? seen.referent : vm::kAnyValue}, false);
  };
  if (!value.may_be(vm::kReference)) return value;
  if (value.is(vm::kReference)) return referent();
  Value either =
      choose(has_types(b, value, vm::kReference), referent, [&] { return narrowed(b, value, ~vm::kReference); });
  either.lender = kLentBriefly;
  return either;
}

Value Lowering::read(const vm::Operand& operand, Reading reading) {
  if (operand.is_constant()) return constant(operand.constant);
  const SlotKey key = frames.here(operand.number);
  const Seen& recorded = seen(operand);
  const bool is_intermediate = operand.kind == vm::Operand::Kind::Intermediate;
  if (is_intermediate && &operand == &instr().op1 && site().has(Site::kIndirect)) return decline(Decline::Reference);
  const vm::TypeSet of_temporary = is_intermediate ? vm::kAnyValue | vm::kReference | vm::kIndirect : vm::kAnyValue;
  const vm::TypeSet assumed = operand.is_variable() ? vm::kAnyVariable : of_temporary;
  const vm::TypeSet known = frames.slot(key, assumed).value.types;
  const vm::TypeSet allowed =
      vm::kAnyValue | (reading == Reading::Quietly ? vm::kUndef : 0) | (operand.is_variable() ? vm::kReference : 0);
  const vm::TypeSet expected = (known & recorded.direct) != 0 ? known & recorded.direct : known;
  if (!vm::is_subset(expected, allowed))
    return decline((expected & ~allowed) == vm::kUndef ? Decline::OperandTypes : Decline::Reference);

  vm::TypeSet wanted = expected;
  if (reading != Reading::Typed) {
    const vm::TypeSet plain = known & ((allowed & ~vm::kReference) | (expected & vm::kReference));
    if (plain == known || !is_one_kind(expected)) wanted = plain;
  }
  if (wanted != known) narrow(frames.peek(key), wanted);
  Value value = frames.find_ssa_var(key);
  if (operand.is_variable() && value.lender == kOwned) value.lender = key;
  if (!value.may_be(vm::kReference)) return value;
  value = dereference(value, recorded);
  return reading == Reading::Typed && value.may_be(recorded.values()) ? narrow(value, recorded.values()) : value;
}

Value Lowering::take(const vm::Operand& operand, const Value& value) {
  commit();
  return operand.is_temporary() ? frames.vacate(frames.here(operand.number)) : value;
}

void Lowering::consume(const vm::Operand& operand) {
  commit();
  // Opcache turns x * 2 into x + x, with one temporary as both operands.
  const bool is_repeated =
      &operand == &instr().op2 && instr().op1.is_temporary() && instr().op1.number == operand.number;
  if (operand.is_temporary() && !is_repeated) drop(frames.vacate(frames.here(operand.number)), false);
}

void Lowering::write(const vm::Operand& result, const Value& value) {
  commit();
  if (result.is_slot()) {
    frames.put(frames.here(result.number), value);
  } else {
    drop(value, false);
  }
}

Lender Lowering::lender_of_parts(const vm::Operand& operand, const Value& array) {
  if (array.lender != kOwned) return array.lender;
  // The operand's own slot may become the result's.
  return operand.is_temporary() && may_be_counted(b.graph(), array) ? kLentBriefly : kLentForGood;
}

bool Lowering::finish(const Value& value) {
  if (!value) return false;
  const Value kept = value.lender == kLentBriefly ? frames.own_as_temporary(value) : value;
  consume(instr().op1);
  consume(instr().op2);
  write(instr().result, kept);
  return true;
}

bool Lowering::finish(Condition test) {
  const vm::Instr& in = instr();
  if (in.opcode != vm::Opcode::Case && in.opcode != vm::Opcode::CaseStrict) consume(in.op1);
  if (in.opcode != vm::Opcode::Instanceof) consume(in.op2);
  switch (in.fused) {
    case vm::Instr::Fused::No: write(in.result, boolean(test)); break;
    case vm::Instr::Fused::JumpIfTrue: branch(test, in.target, in.next); break;
    case vm::Instr::Fused::JumpIfFalse: branch(test, in.next, in.target); break;
  }
  return true;
}

Ref Lowering::call_aside(ir::Instr instr, Condition test, Ref usual, std::initializer_list<Ref> arguments) {
  std::array<Ref, ir::kFirstAsideArgument + ir::kMaxAsideArguments> operands = {test.left, test.right,
                                                                                usual ? usual : b.integer(0)};
  std::ranges::copy(arguments, operands.begin() + ir::kFirstAsideArgument);
  instr.type = usual ? ir::Type::Int : ir::Type::Void;
  instr.cond = test.cond;
  return b.emit(instr, std::span(operands).first(ir::kFirstAsideArgument + arguments.size()));
}

Ref Lowering::meet(ir::BlockId join, ir::BlockId first_end, Ref first, Ref second) {
  const ir::BlockId second_end = b.block();
  for (const ir::BlockId end : {first_end, second_end}) {
    b.enter(end);
    b.jump(join);
  }
  b.enter(join);
  return first ? b.phi(std::array{first, second}) : first;
}

Value Lowering::meet(ir::BlockId join, ir::BlockId first_end, const Value& first, const Value& second) {
  Value merged{.types = static_cast<vm::TypeSet>(first.types | second.types)};
  merged.lender = may_be_counted(b.graph(), first) ? first.lender : second.lender;
  const ir::BlockId second_end = b.block();
  b.enter(first_end);
  const Ref first_payload = payload_as(b, first, merged.types);
  b.enter(second_end);
  const Ref second_payload = payload_as(b, second, merged.types);
  merged.tag = meet(join, first_end, first.tag, second.tag);
  if (merged.has_payload()) merged.payload = b.phi(std::array{first_payload, second_payload});
  if (first_payload != second_payload) frames.note_payload(merged);
  return merged;
}

}  // namespace tj::jit
