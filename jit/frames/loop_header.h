// The state at a loop's head.
//
// Rule: it is fixed before the body is lowered, and each back edge is then made to fit it. The body is specialised on
// the header's types, so an edge that cannot fit is never patched up: in `for ($x = 0; ...) $x += 0.5;` the back edge
// brings a float, the header is widened, and the whole region is lowered again.
#pragma once

#include <functional>

#include "jit/frames/frames.h"

namespace tj::jit {

// A CV or a foreach's temporary, of the current frame, that the loop mentions.
struct LoopVariable {
  SlotKey key;
  Shadow::Kind kind;
  bool is_assigned;
  vm::TypeSet expected;  // recorded at the head; 0 for no guess
  vm::TypeSet widened;   // what back edges brought in earlier attempts
};

struct LoopShape {
  ir::Vector<LoopVariable> variables;
  bool makes_calls;  // so its values stay in memory
  bool was_peeled;   // so the types that come in are the steady ones
  bool keeps_loans;  // an assigned variable may stay borrowed from a slot that the loop leaves alone
  bool may_hoist;
};

// What a back edge could not be made to fit. The loop has to be lowered again, with this taken in.
struct Misfit {
  SlotKey key;
  vm::TypeSet types;  // 0 if it was a loan
};

class LoopHeader {
 public:
  // `exit` gives a snapshot at the loop's head, of the path at hand.
  LoopHeader(Frames& frames, ir::Builder& builder, const LoopShape& shape, std::function<ir::SnapshotId(ExitKind)> exit)
      : frames_(frames), b_(builder), shape_(shape), exit_(std::move(exit)) {}

  // Ends the current path in the header, and goes on there.
  void open();
  void close(std::span<Edge> back_edges, VariableSet live);
  const ir::Vector<Misfit>& misfits() const { return misfits_; }

 private:
  struct Carried {
    Shadow shadow;
    bool is_dead = false;
    bool varies = false;
    ir::Vector<ir::Ref> tags{};  // the inputs of its phis, if it has them
    ir::Vector<ir::Ref> payloads{};
  };

  const LoopVariable* variable(SlotKey key) const;
  bool varies(SlotKey key) const;
  bool is_steady_lender(Lender lender) const;
  void guard_types(SlotKey key, vm::TypeSet types);
  void check_entry(const LoopVariable& variable);
  void prepare_entry();
  vm::TypeSet header_types(const Shadow& entry) const;
  Carried carry(Shadow& entry);
  void make_phis(Carried& carried);
  void check_back_edge(const Carried& carried);
  void fit_loan(const Carried& carried, Shadow& shadow);
  void fit(Carried& carried);

  Frames& frames_;
  ir::Builder& b_;
  const LoopShape& shape_;
  std::function<ir::SnapshotId(ExitKind)> exit_;
  ir::BlockId header_ = ir::kNoBlock;
  ir::Vector<Carried> carried_;
  ir::Vector<Misfit> misfits_;
};

}  // namespace tj::jit
