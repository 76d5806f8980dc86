// `...$list`, and the list of call_user_func_array(). A call's frame has a fixed number of arguments, so each length
// that has been recorded gets a call of its own.
#include <algorithm>

#include "jit/lower/calls/calls.h"

namespace tj::jit {
namespace {

using vm::Opcode;

ir::Vector<uint32_t> recorded_lengths(const Site& site) {
  ir::Vector<uint32_t> lengths;
  for (uint32_t length = 0; length <= Site::kMostUnpacked && !site.has(Site::kOutOfRange); ++length) {
    if (site.has(Site::kUnpacksNone << length)) lengths.push_back(length);
  }
  return lengths;
}

// The call, if no other argument comes first. A list without names skips none, so there is nothing to check for that.
std::optional<uint32_t> following_call(CallLowering& l) {
  vm::Instr next = l.code().decode(l.instr().next);
  if (next.opcode == Opcode::CheckUndefArgs) next = l.code().decode(next.next);
  return next.is_call() && l.profile().is_recorded(next.index) ? std::optional(next.index) : std::nullopt;
}

uint32_t frame_bytes_with(CallLowering& l, const FrameState& call, uint32_t length) {
  const uint32_t count = call.argument_count + length;
  if (call.profile != nullptr) return call.profile->code.frame_bytes(count);
  if (call.function != nullptr) return vm::frame_bytes(call.function, count);
  return room_for_any_callee(l.profile().site(call.begun_at).targets()) + count * vm::zval_at::kSize;
}

// A callee that varies has been looked up for the number of arguments so far.
Query target_query(CallLowering& l, const FrameState& call, uint32_t length) {
  return {.kind = call.is_closure ? Query::Kind::Closure : Query::Kind::FoundMethod,
          .shape = {call.argument_count + length},
          .frame_bytes = frame_bytes_with(l, call, length)};
}

// The list has so many elements.
void unpack(CallLowering& l, const vm::Instr& in, const Value& list, uint32_t length) {
  if (length == 0) return l.consume(in.op1);
  const FrameState call = *l.frames.pending();
  l.guard(is_packed(l, list.payload));
  l.guard(l.is(l.array_field(list.payload, vm::array_at::kUsed), Cond::Eq, length));
  const uint32_t bytes = frame_bytes_with(l, call, length);
  l.check_room(call.base, bytes);
  const SlotKey function = key_of(l.frames.top_number(), vm::frame_at::kFunction);
  const Ref target = call.target ? expect_target(l, target_query(l, call, length), l.frames.word(function)) : Ref{};
  ir::Vector<Value> elements;
  for (uint32_t index = 0; index < length; ++index) {
    const Place element{.base = packed_element(l, list.payload, l.b.integer(index)), .memory = Memory::Elements};
    elements.push_back(l.load(element, l.site().target, false, l.lender_of_parts(in.op1, list)));
  }
  l.commit();
  for (uint32_t index = 0; index < length; ++index)
    l.frames.put(argument_key(l, call.argument_count + index + 1), elements[index]);
  set_argument_count(l, call.argument_count + length);
  l.frames.pending()->target = target;
  l.frames.set_word(l.global(vm::layout().stack_top), l.b.binary(Op::Add, call.base, bytes));
  l.consume(in.op1);
}

bool lower_unpack(CallLowering& l, const vm::Instr& instr) {
  const vm::Instr in = instr;
  const ir::Vector<uint32_t> lengths = recorded_lengths(l.site());
  if (l.frames.pending() == nullptr || !l.frames.pending()->top_before || in.op2.is_used() || lengths.empty())
    return false;
  const FrameState call = *l.frames.pending();
  const std::optional<uint32_t> call_index = following_call(l);
  const auto lacks_target = [&](uint32_t length) { return length != 0 && !l.can_ask(target_query(l, call, length)); };
  if ((lengths.size() > 1 && !call_index) || (call.target && std::ranges::any_of(lengths, lacks_target))) return false;
  for (uint32_t number = 1; number <= lengths.back(); ++number) {
    if (goes_by_reference(l, call.argument_count + number) != false) return false;
  }
  const Value list = l.read_typed(instr.op1);
  if (!list.is(vm::kArray)) return false;

  const Ref count = l.array_field(list.payload, vm::array_at::kCount);
  const float saving = l.saving();
  for (const uint32_t length : lengths) {
    std::optional<Lowering::Fork> other;
    if (length != lengths.back()) {
      other = l.fork(l.is(count, Cond::Eq, length));
    } else {
      l.guard(l.is(count, Cond::Eq, length));
    }
    unpack(l, in, list, length);
    if (lengths.size() > 1) l.go_alone_to(*call_index);
    if (!other) break;
    l.resume(std::move(*other));
    l.move_to(in.index);
  }
  l.average_saving(saving, lengths.size());
  return true;
}

constexpr std::array kUnpackingRules = std::to_array<CallRule>({
    {Opcode::SendUnpack, lower_unpack, Decline::UnusualArgument},
    {Opcode::SendArray, lower_unpack, Decline::UnusualArgument},
});

}  // namespace

CallRules unpacking_rules() { return kUnpackingRules; }

}  // namespace tj::jit
