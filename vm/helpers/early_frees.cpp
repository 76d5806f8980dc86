#include "vm/helpers/early_frees.h"

#include <algorithm>
#include <span>

#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

bool is_early_free(const Opline& opline) {
  return (opline.opcode == ZEND_FREE || opline.opcode == ZEND_FE_FREE) &&
         (opline.extended_value & ZEND_FREE_ON_RETURN) != 0;
}

bool is_on_way_out(const Opline& opline) {
  return is_early_free(opline) || opline.opcode == ZEND_FAST_CALL || opline.opcode == ZEND_DISCARD_EXCEPTION ||
         opline.opcode == ZEND_VERIFY_RETURN_TYPE;
}

std::span<const Opline> way_out_so_far(const Opline* opline, uint32_t index, bool is_begun) {
  const Opline* first = opline;
  while (first != opline - index && is_on_way_out(first[-1])) --first;
  return {first, is_begun ? opline + 1 : opline};
}

}  // namespace

bool follows_early_free(const Opline* opline, uint32_t index, bool is_begun) {
  return std::ranges::any_of(way_out_so_far(opline, index, is_begun), is_early_free);
}

void clear_early_frees(Frame* frame, const Opline* opline, uint64_t is_begun) {
  const zend_op_array& code = frame->func->op_array;
  // A frame that is throwing is at none of its own oplines.
  if (code.last_live_range == 0 || opline < code.opcodes || opline >= code.opcodes + code.last) return;
  const auto index = static_cast<uint32_t>(opline - code.opcodes);
  for (const Opline& passed : way_out_so_far(opline, index, is_begun != 0)) {
    if (!is_early_free(passed)) continue;
    // Where the range has ended, the slot may have another use.
    const auto runs_on = [&](const zend_live_range& range) {
      return (range.var & ~ZEND_LIVE_MASK) == passed.op1.var && range.start <= &passed - code.opcodes &&
             index < range.end;
    };
    if (std::ranges::any_of(std::span(code.live_range, code.last_live_range), runs_on))
      Z_TYPE_FLAGS_P(ZEND_CALL_VAR(frame, passed.op1.var)) = 0;
  }
}

}  // namespace tj::vm
