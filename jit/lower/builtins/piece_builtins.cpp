// explode() and implode().
#include "jit/lower/builtins/builtins.h"
#include "jit/lower/builtins/forms.h"
#include "vm/helpers/pieces.h"

namespace tj::jit {
namespace {

// The bits of the elements that are read, if that is all that becomes of the call's result: as in `explode(...)[1]`, or
// in `[$a, , $c] = explode(...)`. Else 0.
uint64_t elements_read(Lowering& l) {
  using enum vm::Opcode;
  constexpr uint32_t kFurthestUse = 64;
  const vm::Instr& call = l.instr();
  uint64_t wanted = 0;
  for (uint32_t index = call.next; call.result.is_temporary() && index < call.next + kFurthestUse;) {
    const vm::Instr use = l.code().decode(index);
    if (use.target != vm::kNoTarget || !use.falls_through() || call.gives(use.op2) || call.gives(use.data)) return 0;
    index = use.next;
    if (!call.gives(use.op1)) continue;
    if (use.opcode == Free) return wanted;
    const bool reads = (use.opcode == FetchListR || use.opcode == FetchDimR) && use.op2.is_constant();
    const Value key = reads ? l.constant(use.op2.constant) : Value{};
    const auto number = static_cast<uint64_t>(key.is(vm::kLong) ? *l.b.graph().int_constant(key.payload) : -1);
    if (number >= vm::kMostPickedPieces) return 0;
    wanted |= uint64_t{1} << number;
    if (use.opcode == FetchDimR) return wanted;
  }
  return 0;
}

}  // namespace

bool splits_little(Lowering& l, Arguments arguments) {
  l.guard(l.is(l.length(arguments[1].payload), Cond::BelowEq, kMostElements));
  l.guard(l.is(l.length(arguments[0].payload), Cond::Ne, 0));
  return true;
}

Value split(Lowering& l, Arguments arguments) {
  splits_little(l, arguments);
  return l.counted(l.call(TJ_HELPER(vm::split), kAllocates, arguments[0].payload, arguments[1].payload),
                   vm::kCountedArrayTag);
}

// A literal with just those pieces stands for the result, so the escape pass can remove it.
Value pick_pieces(Lowering& l, Arguments arguments) {
  const uint64_t wanted = elements_read(l);
  const auto count = static_cast<int32_t>(std::bit_width(wanted));
  const std::optional<int64_t> limit =
      arguments.size() == 3 ? l.b.graph().int_constant(arguments[2].payload) : INT64_MAX;
  if (wanted == 0 || limit.value_or(0) < std::max(count, 2)) return {};
  splits_little(l, arguments);
  const auto helper = [&] {
    return l.call(TJ_HELPER(vm::pick_pieces), writes(alias::kScratch | ir::kRefcounts), arguments[0].payload,
                  arguments[1].payload, l.b.integer(static_cast<int64_t>(wanted)), l.b.integer(limit == count ? 1 : 0),
                  l.scratch_frame());
  };
  l.commit_or_exit(helper, ExitKind::Guard);
  ir::Vector<Value> pieces(count, l.null());
  for (int32_t number = 0; number < count; ++number) {
    if ((wanted >> number & 1) != 0)
      pieces[number] =
          l.string(l.b.load(Width::I64, l.scratch_frame(), number * int32_t{sizeof(void*)}, alias::kScratch));
  }
  return make_list_of(l, pieces);
}

Value join_elements(Lowering& l, Arguments arguments) {
  const Ref joined = l.call(TJ_HELPER(vm::join_elements), kAllocates, arguments[0].payload, arguments[1].payload);
  l.exit_if(l.is(joined, Cond::Eq, 0), ExitKind::Guard);
  return l.string(joined);
}

}  // namespace tj::jit
