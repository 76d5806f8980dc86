// Orders moves that are meant to happen all at once.
#pragma once

#include "jit/backend/regalloc/allocation.h"

namespace tj::jit {

class ParallelMove {
 public:
  // No two moves may have the same destination, and none may involve a scratch register.
  void add(Location to, Location from);
  // Appends a sequence with the same effect, and starts afresh.
  void flush(ir::Vector<Move>& sequence);

 private:
  bool emit_unblocked(ir::Vector<Move>& sequence, Register spare);
  uint32_t& readers(Location place) { return readers_[place_number(place)]; }

  ir::Vector<Move> pending_;
  ir::Vector<Move> of_floating_values_;
  ir::Vector<uint32_t> readers_;  // by place_number: the pending moves that read it
};

}  // namespace tj::jit
