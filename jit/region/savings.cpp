// Has compiled code count what it saves, which is what pays for further compiling.
//
// Rule: a tally adds a constant to the region's counter once for each run of the root, and once for each iteration of a
// loop. The constant is what the recorded frequencies predict. A tight loop would feel even that one addition, so it
// has no tally, and its recorded iterations count towards the tally around it.
#include <cmath>

#include "jit/region/walk.h"

namespace tj::jit {

void Walk::note_saving(Nanos saving) {
  if (!b.graph().block(b.block()).cold) saving_ += static_cast<float>(saving) * frequency();
}

void Walk::note_helper_call() {
  if (!is_in_loop()) note_saving(-request.helper_call_price);
}

ir::Ref Walk::open_tally() {
  if (request.savings == nullptr) return {};
  const ir::Ref counter = addresses.of_cell(request.savings);
  const ir::Ref sum = b.binary(ir::Op::Add, b.load(ir::Width::I64, counter, 0, alias::kScratch), 1);
  b.store(ir::Width::I64, counter, 0, sum, alias::kScratch);
  return sum;
}

// The amount is known only now that all which it stands for has been lowered.
void Walk::close_tally(ir::Ref sum) {
  if (!sum) return;
  constexpr float kMostSaving = 1e6F;
  const ir::Ref amount = b.integer(std::lround(std::clamp(saving_, -kMostSaving, kMostSaving)));
  b.graph().operands(sum)[1] = amount;
}

}  // namespace tj::jit
