#include "jit/backend/regalloc/parallel_move.h"

#include <algorithm>

namespace tj::jit {

void ParallelMove::add(Location to, Location from) {
  if (to == from) return;
  if (is_floating(from)) {
    of_floating_values_.push_back({to, from});
    return;
  }
  const size_t places = std::max({place_number(to), place_number(from), uint32_t{kRegisterCount}}) + 1;
  if (readers_.size() < places) readers_.resize(2 * places);
  ++readers(from);
  pending_.push_back({to, from});
}

void ParallelMove::flush(ir::Vector<Move>& sequence) {
  Register spare = kScratch;
  while (!pending_.empty()) {
    if (emit_unblocked(sequence, spare)) continue;
    // Only cycles are left. One scratch register opens one of them, which unwinds before the next is opened.
    Move& move = pending_.back();
    const bool sse = move.from.kind == Location::Kind::Float;
    const Location parked = in_register(sse ? kSseScratch : kScratch);
    spare = sse ? kScratch : kSseScratch;
    sequence.push_back({parked, move.from});
    --readers(move.from);
    ++readers(parked);
    move.from = parked;
  }
  // These come last, as they block nothing and may need kScratch.
  for (const Move move : of_floating_values_) sequence.push_back(move);
  of_floating_values_.clear();
}

bool ParallelMove::emit_unblocked(ir::Vector<Move>& sequence, Register spare) {
  size_t blocked = 0;
  for (const Move move : pending_) {
    if (readers(move.to) != 0) {
      pending_[blocked++] = move;
      continue;
    }
    --readers(move.from);
    if (move.to.kind == Location::Kind::Stack && move.from.kind == Location::Kind::Stack) {
      sequence.push_back({in_register(spare), move.from});
      sequence.push_back({move.to, in_register(spare)});
    } else {
      sequence.push_back(move);
    }
  }
  const bool progressed = blocked < pending_.size();
  pending_.resize(blocked);
  return progressed;
}

}  // namespace tj::jit
