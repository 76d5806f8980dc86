// Calls that take their arguments from the scratch frame. Those stay the caller's, so they need no counts.
#include <algorithm>

#include "jit/lower/builtins/builtins.h"
#include "jit/lower/builtins/forms.h"
#include "vm/hooks/assumptions.h"

namespace tj::jit {
namespace {

using vm::Opcode;

constexpr int32_t kScratchResult = vm::frame_at::slot(kMostBuiltinArguments);

void store_in_scratch(Lowering& l, Width width, uint32_t offset, Ref value) {
  l.b.store(width, l.scratch_frame(), static_cast<int32_t>(offset), value, alias::kScratch);
}

void pass_in_scratch(Lowering& l, Arguments arguments) {
  for (uint32_t number = 0; number < arguments.size(); ++number) {
    const Value& argument = arguments[number];
    if (argument.has_payload())
      store_in_scratch(l, payload_width(argument.types), vm::frame_at::slot(number), argument.payload);
    store_in_scratch(l, Width::U32, vm::frame_at::slot(number) + vm::zval_at::kTag, argument.tag);
  }
}

Value result_in_scratch(Lowering& l, vm::TypeSet types) {
  const auto load = [&](Width width, int32_t offset) {
    return l.b.load(width, l.scratch_frame(), kScratchResult + offset, alias::kScratch);
  };
  Value result{.tag = fixed_tag(l.b, types), .types = types};
  if (!result.tag) result.tag = load(Width::U32, vm::zval_at::kTag);
  if (result.has_payload()) result.payload = load(payload_width(types), 0);
  return result;
}

// Whether the next opline puts the call's result in the place of this variable, which nothing can see meanwhile.
bool is_replaced_by_result(Lowering& l, Lender lender) {
  const vm::Instr& call = l.instr();
  const vm::Instr next = l.code().decode(call.next);
  return next.opcode == Opcode::Assign && next.op1.is_variable() && lender == l.slots().here(next.op1.number) &&
         call.gives(next.op2) && !l.code().has_exposed_variables && l.slots().slot(lender).value.is(vm::kArray);
}

}  // namespace

Value call_directly(Lowering& l, const vm::Function* function, vm::TypeSet result, Arguments arguments) {
  constexpr vm::TypeSet kAllocated = vm::kString | vm::kArray;
  const std::string_view name = vm::describe(function).name;
  for (const Value& argument : arguments) {
    if ((result & kAllocated) == 0 || name.starts_with("array_key_")) break;
    if (argument.is(vm::kString)) l.guard(l.is(l.length(argument.payload), Cond::BelowEq, kMostBytes));
    if (argument.is(vm::kArray))
      l.guard(l.is(l.array_field(argument.payload, vm::array_at::kCount), Cond::BelowEq, kMostElements));
  }
  store_in_scratch(l, Width::I64, vm::frame_at::kFunction, l.addresses.of(function));
  store_in_scratch(l, Width::U32, vm::frame_at::kArgumentCount, l.b.integer(static_cast<int64_t>(arguments.size())));
  pass_in_scratch(l, arguments);
  store_in_scratch(l, Width::U32, kScratchResult + vm::zval_at::kTag, fixed_tag(l.b, vm::kNull));
  l.b.emit({.op = Op::Call,
            .imm = reinterpret_cast<int64_t>(vm::own_handler(function)),
            .alias = alias::kScratch | ir::kRefcounts,
            .name = name.data()},
           {l.scratch_frame(), l.b.binary(Op::Add, l.scratch_frame(), kScratchResult)});
  // The engine then makes the call again, and ends the script after it.
  if (vm::layout().memory_error != 0 &&
      ((result & kAllocated) != 0 ||
       std::ranges::any_of(arguments, [](const Value& argument) { return argument.may_be(kAllocated); }))) {
    const Ref error =
        l.b.load(Width::U32, l.addresses.in_engine(vm::layout().globals), vm::layout().memory_error, alias::kScratch);
    l.exit_if(l.is_set(error), ExitKind::Routine);
  }
  return result_in_scratch(l, result);
}

Value take_shortcut(Lowering& l, vm::Shortcut shortcut, const char* name, vm::TypeSet result, Arguments arguments,
                    ir::AliasSet changed) {
  pass_in_scratch(l, arguments);
  const auto slot = [&](int32_t offset) { return l.b.binary(Op::Add, l.scratch_frame(), offset); };
  const auto helper = [&] {
    return l.call(shortcut, name, writes(alias::kScratch | ir::kRefcounts | changed), slot(vm::frame_at::slot(0)),
                  l.b.integer(static_cast<int64_t>(arguments.size())), slot(kScratchResult));
  };
  l.commit_or_exit(helper, ExitKind::Guard);
  return result_in_scratch(l, result);
}

Value match(Lowering& l, Arguments arguments) {
  if (arguments.size() == 2) return take_shortcut(l, vm::match_pattern, "preg_match", vm::kLong, arguments);
  const std::optional<int64_t> flags = arguments.size() > 3 ? l.b.graph().int_constant(arguments[3].payload) : 0;
  if ((flags.value_or(0) & ~vm::kOffsetCapture) != 0) return {};
  // The groups of the last match are let go of.
  l.slots().settle_lent_by(kLentByHeap, vm::kString | vm::kArray);
  return take_shortcut(l, vm::match_pattern, "preg_match", vm::kLong, arguments,
                       alias::kArrays | alias::tags(Memory::References) | alias::payloads(Memory::References));
}

Value format(Lowering& l, Arguments arguments) {
  const vm::String* text = l.constant_string(arguments[0]);
  if (text == nullptr || !vm::is_plain_format(text, arguments.size() - 1)) return {};
  return take_shortcut(l, vm::format_text, "sprintf", vm::kString, arguments);
}

// In `$all = array_merge($all, $more)` the first array dies with the call, and so does a temporary.
Value merge(Lowering& l, Arguments arguments) {
  const Lender lender = arguments[0].lender;
  const bool is_replaced = is_replaced_by_result(l, lender);
  if (!is_replaced && lender != kOwned) return take_shortcut(l, vm::merge_arrays, "array_merge", vm::kArray, arguments);
  if (is_replaced) l.slots().settle_lent_by(lender, vm::kArray);
  return take_shortcut(l, is_replaced ? vm::merge_into_first<2> : vm::merge_into_first<1>, "array_merge", vm::kArray,
                       arguments, alias::kArrays);
}

}  // namespace tj::jit
