// The ways out of a region, and the releases that end an opline.
//
// Rule: an exit is either to before an opline that has had no effect, or to after one that is complete but for the
// releases that the exit itself then does. The interpreter cannot start in the middle of one. So in `$a = $b;` the old
// value of $a is only *dropped*, and is released when the assignment is over, since its destructor may look at $a.
#include <algorithm>

#include "jit/frames/type_tests.h"
#include "jit/region/walk.h"
#include "vm/bytecode/classes.h"
#include "vm/helpers/early_frees.h"

namespace tj::jit {

ir::SnapshotId Walk::snapshot_at(uint32_t index, ExitKind kind) {
  return frames.snapshot({&profile(), index, index, kind});
}

ir::SnapshotId Walk::exit_before(ExitKind kind) {
  ir::require(!is_committed_, "an exit to before an opline comes before the opline's effects");
  if (cached_exit_.snapshot == ir::kNoSnapshot || cached_exit_.version != frames.version() ||
      cached_exit_.kind != kind) {
    cached_exit_ = {frames.version(), kind, snapshot_at(instr_.index, kind)};
  }
  return cached_exit_.snapshot;
}

void Walk::guard(ir::Condition test, ExitKind kind) {
  if (b.decide(test) != true) b.guard(test, exit_before(kind));
}

void Walk::end_with_exit(ir::SnapshotId exit) {
  ir::Block& block = b.graph().block(b.block());
  const auto is_fork = [&](ir::BlockId from) { return b.graph().block(from).successors.size() > 1; };
  if (block.predecessors.size() == 1 && is_fork(block.predecessors[0])) block.cold = true;
  b.emit({.op = ir::Op::Exit, .snapshot = exit}, {});
  is_open_ = false;
}

void Walk::exit_now(ExitKind kind) { end_with_exit(exit_before(kind)); }

void Walk::exit_if(ir::Condition test, ExitKind kind) {
  const ir::SnapshotId exit = exit_before(kind);
  const auto [stays, exits] = b.branch(b.negate(test));
  b.enter(exits);
  end_with_exit(exit);
  b.enter(stays);
  is_open_ = true;
}

void Walk::poll_interrupt() {
  const ir::Ref flag =
      b.load(ir::Width::U8, addresses.in_engine(vm::layout().globals), vm::layout().interrupt, ir::kVolatile);
  guard({ir::Cond::Eq, flag, b.integer(0)}, ExitKind::Routine);
}

ir::Condition Walk::has_thrown() {
  const ir::Ref exception =
      b.load(ir::Width::I64, addresses.in_engine(vm::layout().globals), vm::layout().exception, alias::kGlobals);
  return {ir::Cond::Ne, exception, b.integer(0)};
}

void Walk::exit_thrown() {
  end_with_exit(frames.snapshot({&profile(), instr_.index, instr_.index, ExitKind::Release}, remaining_drops(0)));
  drops_.clear();
}

void Walk::exit_if_thrown(uint32_t next) {
  const Resumption resumption{&profile(), instr_.index, next, ExitKind::Release};
  b.guard(b.negate(has_thrown()), frames.snapshot(resumption, remaining_drops(0)));
}

void Walk::report_suspects(uint32_t index, const std::function<bool(SlotKey)>& is_handed_over) {
  ir::Vector<SlotKey> unreported;
  for (Shadow& shadow : frames.environment().shadows) {
    if (!shadow.is_unreported() || !is_handed_over(shadow.key)) continue;
    frames.store(shadow);
    unreported.push_back(shadow.key);
  }
  if (unreported.empty()) return;
  const ir::SnapshotId exit = snapshot_at(index, ExitKind::Routine);
  ir::Ref is_due;
  for (const SlotKey key : unreported) is_due = frames.report_suspect(key);
  b.guard({ir::Cond::Eq, is_due, b.integer(0)}, exit);
}

void Walk::drop(Value value, bool may_leak) {
  commit();
  // An earlier release may free its lender, and it must not go before its turn.
  if (value.lender == kLentByHeap && may_run_destructor(value) && has_destructible_drops())
    value = frames.own_as_temporary(value);
  if (value.lender == kOwned && may_be_counted(b.graph(), value))
    drops_.push_back({value, may_leak || value.is_unreported});
}

void Walk::drop_from_heap(const Value& value) {
  if (!may_be_counted(b.graph(), value)) return;
  // Anything else may hold other values, so it settles them all when it is released.
  if (value.may_be(vm::kString)) frames.settle_lent_by(kLentByHeap, vm::kString);
  drop({.tag = value.tag, .payload = value.payload, .types = value.types}, true);
}

void Walk::emit_release(ir::Op op, const Drop& drop, ir::SnapshotId exit) {
  const Value& value = drop.value;
  int64_t flags = 0;
  if (drop.may_leak && may_run_destructor(value))
    flags = ir::kMayLeak | (value.may_be(vm::kReference) ? ir::kMayBeReference : 0);
  const ir::AliasSet writes = op == ir::Op::ReleaseNow ? ir::kAllMemory : ir::kRefcounts;
  b.emit({.op = op, .snapshot = exit, .imm = flags, .alias = writes}, {value.tag, value.payload});
}

ir::Vector<Value> Walk::remaining_drops(size_t first) const {
  ir::Vector<Value> values;
  for (const Drop& drop : std::span(drops_).subspan(first)) values.push_back(drop.value);
  return values;
}

void Walk::release_strings() {
  std::erase_if(drops_, [&](const Drop& drop) {
    if (may_run_destructor(drop.value)) return false;
    emit_release(ir::Op::ReleaseQuiet, drop);
    return true;
  });
}

void Walk::clear_early_frees(bool is_begun) {
  if (!vm::follows_early_free(instr_.opline, instr_.index, is_begun)) return;
  b.emit({.op = ir::Op::Call,
          .imm = reinterpret_cast<int64_t>(vm::clear_early_frees),
          .alias = ir::kAllMemory,
          .name = "vm::clear_early_frees"},
         {frames.current().base, this_opline(), b.integer(is_begun ? 1 : 0)});
}

void Walk::release_drops(uint32_t next) {
  release_strings();
  if (drops_.empty()) return;
  const auto may_free_a_lender = [](const Drop& drop) {
    const Value& value = drop.value;
    return value.may_be(vm::kCountedTypes & ~vm::kObject) || value.exact_class == nullptr ||
           !vm::holds_only_scalars(value.exact_class);
  };
  if (std::ranges::any_of(drops_, may_free_a_lender)) frames.settle_lent_by(kLentByHeap);
  const Resumption resumption{&profile(), instr_.index, next, ExitKind::Release};
  if (!site().runs_destructors) {
    for (size_t index = 0; index < drops_.size(); ++index) {
      emit_release(ir::Op::Release, drops_[index], frames.snapshot(resumption, remaining_drops(index + 1)));
    }
    drops_.clear();
    return;
  }
  frames.set_word(frames.here(vm::frame_at::kOpline), this_opline());
  materialise();
  clear_early_frees(true);
  for (const Drop& drop : drops_) emit_release(ir::Op::ReleaseNow, drop);
  drops_.clear();
  frames.forget_after_call();
  exit_if_thrown(next);
}

}  // namespace tj::jit
