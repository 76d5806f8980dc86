// yield. It ends the region; resuming enters the one that starts after it.
#include "jit/lower/rules.h"

namespace tj::jit {
namespace {

// A generator's frame has the generator where other frames have the place of their result.
Place field_of_generator(Lowering& l, int32_t offset) {
  return {
      .base = l.frames.word(l.frames.here(vm::frame_at::kReturnValue)), .offset = offset, .memory = Memory::Unknown};
}

Value content_of(Lowering& l, const Place& place) {
  return {.tag = l.b.load(Width::U32, place.base, place.offset + vm::zval_at::kTag, alias::tags(place.memory)),
          .payload = l.b.load(Width::I64, place.base, place.offset, alias::payloads(place.memory)),
          .types = vm::kAnyVariable};
}

bool lower_yield(Lowering& l, const vm::Instr& in) {
  const vm::Layout& layout = vm::layout();
  if (l.code().returns_reference) return false;
  const Value value = in.op1.is_used() ? l.read(in.op1) : l.null();
  const Value key = in.op2.is_used() ? l.read_typed(in.op2) : l.null();
  // The destructor of the last value runs first, and could change what is behind a reference.
  const auto is_steady = [&](const vm::Operand& operand) {
    return !operand.is_variable() || (!l.code().has_exposed_variables &&
                                      !l.frames.slot(l.frames.here(operand.number)).value.may_be(vm::kReference));
  };
  if (!value || !key || !is_one_kind(key.types) || !is_steady(in.op1) || !is_steady(in.op2)) return false;
  const Place value_field = field_of_generator(l, layout.generator_value);
  const Place key_field = field_of_generator(l, layout.generator_key);
  const Ref generator = value_field.base;
  l.guard(l.is(l.b.load(Width::U8, generator, layout.generator_flags, alias::kGlobals), Cond::NoBits,
               layout.generator_forced_close),
          ExitKind::Routine);

  const Value new_value = l.frames.own(l.take(in.op1, value));
  const Value new_key = l.frames.own(l.take(in.op2, key));
  const SlotKey opline = l.frames.here(vm::frame_at::kOpline);
  l.frames.current().live |= l.profile().flow.live_variables(in.next);
  l.frames.set_word(opline, l.b.pointer(in.opline));
  l.frames.materialise();
  for (const Place& field : {value_field, key_field}) {
    l.drop(content_of(l, field), true);
    l.release_drops_now();
  }
  l.store(value_field, new_value);
  const Ref largest = l.b.load(Width::I64, generator, layout.generator_largest_key, alias::kGlobals);
  const Value stored_key = in.op2.is_used() ? new_key : l.integer(l.b.binary(Op::Add, largest, 1));
  l.store(key_field, stored_key);
  if (stored_key.is(vm::kLong)) {
    const Ref larger =
        in.op2.is_used() ? l.b.select({Cond::Gt, key.payload, largest}, key.payload, largest) : stored_key.payload;
    l.b.store(Width::I64, generator, layout.generator_largest_key, larger, alias::kGlobals);
  }
  if (in.result.is_slot()) l.write(in.result, l.null());
  const Ref send_target = in.result.is_slot() ? l.frames.address(l.frames.here(in.result.number)) : l.b.integer(0);
  l.b.store(Width::I64, generator, layout.generator_send_target, send_target, alias::kGlobals);
  // A destructor that threw has changed it.
  l.frames.forget(opline);
  l.frames.set_word(opline, l.b.pointer(l.code().opline(layout.generator_saves_next_opline ? in.next : in.index)));
  l.frames.materialise();
  l.leave(l.b.pointer(layout.halt));
  return true;
}

constexpr std::array kRules = std::to_array<RuleEntry>({{vm::Opcode::Yield, lower_yield}});

}  // namespace

Rules generator_rules() { return kRules; }

}  // namespace tj::jit
