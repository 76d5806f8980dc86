// The built-ins on strings that have a form of their own.
#include "jit/lower/builtins/builtins.h"
#include "jit/lower/builtins/forms.h"
#include "vm/helpers/strings.h"

namespace tj::jit {
namespace {

Ref search(Lowering& l, Arguments arguments) {
  const Ref offset = arguments.size() == 3 ? arguments[2].payload : l.b.integer(0);
  l.guard({Cond::BelowEq, offset, l.length(arguments[0].payload)});
  return l.call(TJ_HELPER(vm::find_substring), reads(ir::kNoMemory), arguments[0].payload, arguments[1].payload,
                offset);
}

// The text with which the call's result is compared at once, if just their bytes decide that. It is not empty.
const vm::String* compared_text(Lowering& l) {
  using enum vm::Opcode;
  const vm::Instr& call = l.instr();
  vm::Instr next = l.code().decode(call.next);
  if (next.opcode == Jmp && next.target > next.index) next = l.code().decode(next.target);
  const bool is_loose = next.opcode == IsEqual || next.opcode == IsNotEqual;
  if (!is_loose && next.opcode != IsIdentical && next.opcode != IsNotIdentical) return nullptr;
  const auto [literal, other] = next.op1.is_constant() ? std::pair(next.op1, next.op2) : std::pair(next.op2, next.op1);
  if (!literal.is_constant() || !call.gives(other)) return nullptr;
  const vm::String* text = l.constant_string(l.constant(literal.constant));
  if (text == nullptr || vm::view(text).empty()) return nullptr;
  return !is_loose || vm::view(text).find_first_of("0123456789") == std::string_view::npos ? text : nullptr;
}

Value trim(Lowering& l, Arguments arguments, uint8_t ends) {
  std::string_view characters(" \t\n\r\v\0", 6);
  if (arguments.size() == 2) {
    const vm::String* list = l.constant_string(arguments[1]);
    if (list == nullptr) return {};
    characters = vm::view(list);
  }
  // That is a range, and a bad one warns.
  if (characters.find("..") != std::string_view::npos) return {};
  std::array<uint64_t, 4> set{};
  for (const unsigned char byte : characters) set[byte / 64] |= uint64_t{1} << byte % 64;
  const auto word = [&](size_t index) { return l.b.integer(static_cast<int64_t>(set[index])); };
  const Ref rest = l.call(TJ_HELPER(vm::trim), kAllocates, arguments[0].payload, l.b.integer(ends), word(0), word(1),
                          word(2), word(3));
  l.exit_if(l.is(rest, Cond::Eq, 0));
  return l.string(rest);
}

}  // namespace

Value first_byte(Lowering& l, Arguments arguments) {
  if (const Ref byte = l.only_byte(arguments[0])) return l.integer(byte);
  if (vm::layout().checks_byte_arguments) l.guard(l.is(l.length(arguments[0].payload), Cond::Eq, 1));
  return l.integer(l.b.load(Width::U8, arguments[0].payload, vm::string_at::kBytes, ir::kNoMemory));
}

Value character(Lowering& l, Arguments arguments) {
  if (vm::layout().checks_byte_arguments) l.guard(l.is(arguments[0].payload, Cond::Below, 256));
  return l.one_byte_string(l.b.binary(Op::And, arguments[0].payload, 0xff));
}

Value substring(Lowering& l, Arguments arguments) {
  const bool has_length = arguments.size() == 3 && !arguments[2].is(vm::kNull);
  if (has_length && !arguments[2].is(vm::kLong)) return {};
  const Ref length = has_length ? arguments[2].payload : l.b.integer(INT64_MAX);
  if (const vm::String* text = compared_text(l)) {
    // Nothing else sees the slice, so the text or the empty string can stand for it.
    const Ref is_same = l.call(TJ_HELPER(vm::substring_is), reads(ir::kNoMemory), arguments[0].payload,
                               arguments[1].payload, length, l.addresses.of(text));
    return {.tag = l.b.integer(static_cast<int64_t>(vm::Type::String)),
            .payload =
                l.b.select(l.is_set(is_same), l.addresses.of(text), l.addresses.in_engine(vm::layout().empty_string)),
            .types = vm::kString};
  }
  const Ref part = l.call(TJ_HELPER(vm::substring), kAllocates, arguments[0].payload, arguments[1].payload, length);
  l.exit_if(l.is(part, Cond::Eq, 0));
  return l.string(part);
}

Value position(Lowering& l, Arguments arguments) {
  const Ref found = search(l, arguments);
  const Ref tag = l.b.select(l.is(found, Cond::Ge, 0), fixed_tag(l.b, vm::kLong), fixed_tag(l.b, vm::kFalse));
  return {.tag = tag, .payload = found, .types = vm::kLong | vm::kFalse};
}

Value starts_with(Lowering& l, Arguments arguments) {
  const vm::String* prefix = l.constant_string(arguments[1]);
  if (prefix != nullptr && vm::view(prefix).size() == 1 && vm::view(prefix)[0] != '\0') {
    return l.boolean({Cond::Eq, l.b.load(Width::U8, arguments[0].payload, vm::string_at::kBytes, ir::kNoMemory),
                      l.only_byte(arguments[1])});
  }
  return l.boolean(
      l.is_set(l.call(TJ_HELPER(vm::starts_with), reads(ir::kNoMemory), arguments[0].payload, arguments[1].payload)));
}

Value ends_with(Lowering& l, Arguments arguments) {
  return l.boolean(
      l.is_set(l.call(TJ_HELPER(vm::ends_with), reads(ir::kNoMemory), arguments[0].payload, arguments[1].payload)));
}

Value contains(Lowering& l, Arguments arguments) { return l.boolean(l.is(search(l, arguments), Cond::Ge, 0)); }

Value trim_both(Lowering& l, Arguments arguments) { return trim(l, arguments, vm::kTrimStart | vm::kTrimEnd); }
Value trim_start(Lowering& l, Arguments arguments) { return trim(l, arguments, vm::kTrimStart); }
Value trim_end(Lowering& l, Arguments arguments) { return trim(l, arguments, vm::kTrimEnd); }

}  // namespace tj::jit
