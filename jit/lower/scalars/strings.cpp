// Concatenation, interpolation, output, offsets and string identity.
#include "vm/helpers/strings.h"

#include <cstring>

#include "jit/lower/scalars/scalars.h"

namespace tj::jit {
namespace {

using vm::Opcode;

constexpr vm::TypeSet kPrintable = vm::kString | vm::kNumber | vm::kNull | vm::kBool;

bool is_printable(Lowering& l, const Value& value) {
  if (!value.is(kPrintable)) return false;
  guard_against_nan(l, value);
  return true;
}

// Beside null or false, some versions give the other operand itself, which may be interned.
bool is_joinable(Lowering& l, const Value& value) {
  return value.is(vm::kString | vm::kNumber) && is_printable(l, value);
}

// Gives a string with a count of its own, if it needs one.
Ref make_text(Lowering& l, const Value& value) {
  if (value.is(vm::kLong)) return l.call(TJ_HELPER(vm::long_to_string), kAllocates, value.payload);
  return l.call(TJ_HELPER(vm::value_to_string), kAllocates, value.tag, payload_as(l.b, value, kPrintable));
}

// The text of a printable value, while one helper needs it.
class Text {
 public:
  Text(Lowering& l, const Value& value)
      : l_(l), is_made_(!value.is(vm::kString)), pointer_(is_made_ ? make_text(l, value) : value.payload) {}

  Ref pointer() const { return pointer_; }
  void release() const {
    if (is_made_) l_.b.emit({.op = Op::ReleaseQuiet}, {l_.string(pointer_).tag, pointer_});
  }

 private:
  Lowering& l_;
  bool is_made_;
  Ref pointer_;
};

template <vm::Joiner kJoin>
Ref join_text(Lowering& l, const char* name, Ref left, const Value& right) {
  if (right.is(vm::kLong)) return l.call(vm::join_number<kJoin>, "vm::join_number", kAllocates, left, right.payload);
  const Text text(l, right);
  const Ref joined = l.call(kJoin, name, kAllocates, left, text.pointer());
  text.release();
  return joined;
}

bool lower_concat(Lowering& l, const vm::Instr& in) {
  const Value left = l.read_typed(in.op1);
  const Value right = is_joinable(l, left) ? l.read_typed(in.op2) : Value{};
  if (!is_joinable(l, right)) return false;
  // The handler takes a literal not to be empty.
  const auto is_empty_literal = [&](const vm::Operand& operand, const Value& value) {
    return operand.is_constant() && value.is(vm::kString) && vm::view(l.constant_string(value)).empty();
  };
  const bool is_new = left.is(vm::kString) && right.is(vm::kString) &&
                      (is_empty_literal(in.op1, left) || is_empty_literal(in.op2, right));
  // A temporary that has its own count can grow in place.
  const SlotKey key = l.slots().here(in.op1.number);
  const bool grows = in.op1.is_temporary() && left.is(vm::kString) && left.lender == kOwned && !is_new;
  if (grows) {
    l.slots().settle_lent_by(key);
    l.slots().settle_lent_by(kLentByHeap, vm::kString);
  }
  const Text first(l, left);
  const Ref joined = grows    ? join_text<vm::extend>(l, "vm::extend", first.pointer(), right)
                     : is_new ? l.call(TJ_HELPER(vm::concatenate_anew), kAllocates, first.pointer(), right.payload)
                              : join_text<vm::concatenate>(l, "vm::concatenate", first.pointer(), right);
  first.release();
  l.exit_if(l.is(joined, Cond::Eq, 0));
  if (grows) {
    l.slots().forget(key);
  } else {
    l.consume(in.op1);
  }
  l.consume(in.op2);
  l.write(in.result, l.string(joined));
  return true;
}

// A rope is a row of string pointers, from its temporary on, each with a count.
bool lower_rope(Lowering& l, const vm::Instr& in) {
  const Value part = l.read_typed(in.op2);
  if (!is_printable(l, part)) return false;
  const bool is_first = in.opcode == Opcode::RopeInit;
  const SlotKey rope = l.slots().here(is_first ? in.result.number : in.op1.number);
  const uint32_t position = is_first ? 0 : in.extended;
  const SlotKey key = rope + position * sizeof(void*);
  if (in.opcode != Opcode::RopeEnd) {
    const Ref text = part.is(vm::kString) ? l.slots().own(l.take(in.op2, part)).payload : make_text(l, part);
    if (!part.is(vm::kString)) l.consume(in.op2);
    if (position % 2 == 0) l.slots().forget(key);
    l.slots().set_word(key, text);
    return true;
  }

  for (SlotKey earlier = rope; earlier < key; earlier += sizeof(void*)) {
    if (Shadow* shadow = l.slots().find(earlier)) l.slots().store(*shadow);
  }
  const Text last(l, part);
  const Ref joined =
      l.call(TJ_HELPER(vm::join_rope), kAllocates, l.slots().address(rope), l.b.integer(position), last.pointer());
  last.release();
  l.exit_if(l.is(joined, Cond::Eq, 0));
  l.consume(in.op2);
  l.slots().forget_between(rope, key);
  l.write(in.result, l.counted(joined, vm::kCountedStringTag));
  return true;
}

bool lower_echo(Lowering& l, const vm::Instr& in) {
  if (!l.site().has(Site::kBufferedOutput)) return l.decline(Decline::NoRule);
  const Value value = l.read_typed(in.op1);
  if (!is_printable(l, value)) return false;
  const Text text(l, value);
  const Ref is_done = l.call(TJ_HELPER(vm::buffer_output), writes(alias::kScratch), text.pointer());
  text.release();
  l.hand_over_if(l.is(is_done, Cond::Eq, 0));
  l.consume(in.op1);
  return true;
}

bool lower_length(Lowering& l, const vm::Instr& in) {
  const Value string = l.read_typed(in.op1);
  return string.is(vm::kString) && l.finish(l.integer(l.length(string.payload)));
}

// A string's bytes start on a multiple of 8, so their first word can be read whatever the length.
Condition is_short_text(Lowering& l, Ref string, std::string_view text) {
  const Ref wrong_length = l.b.binary(Op::Xor, l.length(string), static_cast<int64_t>(text.size()));
  if (text.empty()) return l.is(l.length(string), Cond::Eq, 0);
  int64_t bytes = 0;
  std::memcpy(&bytes, text.data(), text.size());
  // The NUL after the text fills a narrow word up, if the length is right.
  const Width width = text.size() == 1   ? Width::U8
                      : text.size() == 2 ? Width::U16
                      : text.size() <= 4 ? Width::U32
                                         : Width::I64;
  Ref word = l.b.load(width, string, vm::string_at::kBytes, ir::kNoMemory);
  if (text.size() == 5 || text.size() == 6) word = l.b.binary(Op::And, word, (int64_t{1} << 48) - 1);
  return l.is(l.b.binary(Op::Or, wrong_length, l.b.binary(Op::Xor, word, bytes)), Cond::Eq, 0);
}

constexpr std::array kStringRules = std::to_array<Rule>({
    {Opcode::Concat, lower_concat},
    {Opcode::FastConcat, lower_concat},
    {Opcode::RopeInit, lower_rope},
    {Opcode::RopeAdd, lower_rope},
    {Opcode::RopeEnd, lower_rope},
    {Opcode::Echo, lower_echo},
    {Opcode::Strlen, lower_length},
});

}  // namespace

Rules string_rules() { return kStringRules; }

Value append_to(Lowering& l, Place place, const Value& suffix) {
  if (!place.content.is(vm::kString) || !is_joinable(l, suffix)) return {};
  l.settle_for_change(place);
  const Ref joined =
      l.commit_or_exit([&] { return join_text<vm::append>(l, "vm::append", place.content.payload, suffix); });
  Value value = l.string(joined);
  l.replace(place, value);
  value.lender = place.slot != 0 ? place.slot : kLentByHeap;
  return value;
}

Value to_string(Lowering& l, const Value& value) {
  return is_printable(l, value) ? l.string(make_text(l, value)) : Value{};
}

bool assign_string_offset(Lowering& l, const vm::Instr& in, const Value& offset) {
  if (!offset.is(vm::kLong) || l.site().has(Site::kOutOfRange)) return false;
  Place place = l.open(l.variable(in.op1), l.site().op1, Lowering::Access::Modify);
  const Value value = place.content.is(vm::kString) ? l.read_typed(in.data) : Value{};
  if (!value.is(vm::kString)) return false;
  Ref byte = l.only_byte(value);
  if (!byte) {
    l.guard(l.is(l.length(value.payload), Cond::Eq, 1));
    byte = l.b.load(Width::U8, value.payload, vm::string_at::kBytes, ir::kNoMemory);
  }
  l.guard({Cond::Below, offset.payload, l.length(place.content.payload)});
  l.settle_for_change(place);
  // Loads take a string's bytes to be constant, so the changed string has to be another SSA variable.
  const Ref changed = l.commit_or_exit(
      [&] { return l.call(TJ_HELPER(vm::replace_byte), kAllocates, place.content.payload, offset.payload, byte); });
  l.replace(place, l.counted(changed, vm::kCountedStringTag));
  for (const vm::Operand* operand : {&in.data, &in.op2, &in.op1}) l.consume(*operand);
  l.write(in.result, l.one_byte_string(byte));
  return true;
}

Value read_string_offset(Lowering& l, const Value& string, const Value& offset, bool quietly) {
  if (!offset.is(vm::kLong)) return {};
  const Ref length = l.length(string.payload);
  Ref index = offset.payload;
  if (l.site().has(Site::kOutOfRange))
    index = l.b.select(l.is(index, Cond::Lt, 0), l.b.binary(Op::Add, index, length), index);
  const Condition is_inside{Cond::Below, index, length};
  const auto read = [&] {
    return l.one_byte_string(
        l.b.load(Width::U8, l.b.binary(Op::Add, string.payload, index), vm::string_at::kBytes, ir::kNoMemory));
  };
  if (quietly && l.site().has(Site::kOutOfRange)) return l.choose(is_inside, read, [&] { return l.null(); });
  l.guard(is_inside);
  return read();
}

Condition strings_are_identical(Lowering& l, const Value& left, const Value& right) {
  if (l.only_byte(left) && l.only_byte(right)) return {Cond::Eq, l.only_byte(left), l.only_byte(right)};
  for (const auto& [known, other] : {std::pair(right, left), std::pair(left, right)}) {
    const vm::String* string = l.constant_string(known);
    if (string == nullptr || vm::view(string).size() > sizeof(int64_t)) continue;
    return l.only_byte(other) ? l.always(false) : is_short_text(l, other.payload, vm::view(string));
  }
  const auto compare_bytes = [&] {
    const Ref length = l.length(left.payload);
    return l.choose(
        {Cond::Eq, length, l.length(right.payload)},
        [&] { return l.call(TJ_HELPER(vm::strings_are_identical), reads(ir::kNoMemory), left.payload, right.payload); },
        [&] { return l.b.integer(0); }, Rare::Then);
  };
  return l.is_set(l.choose({Cond::Ne, left.payload, right.payload}, compare_bytes, [&] { return l.b.integer(1); }));
}

}  // namespace tj::jit
