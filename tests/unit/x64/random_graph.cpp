// Random structured programs over a set of variables, put into SSA form as they are made. They always end.
#include <algorithm>
#include <random>

#include "tests/unit/x64/reference.h"

namespace tj::jit::testing {
namespace {

using ir::BlockId;
using ir::Cond;
using ir::Instr;
using ir::Op;
using ir::Ref;
using ir::Type;
using ir::Width;

constexpr int kMaxNesting = 3;

class Generator {
 public:
  Generator(uint32_t seed, const Playground& playground) : random_(seed), playground_(playground) {}

  ir::Graph run(int statements) {
    integer_count_ = 1 + below(one_in(2) ? 6 : 24);
    call_odds_ = pick({1, 4, 1000});
    pointer_ = emit({.op = Op::Load, .type = Type::Int, .imm = kAreaBytes}, {graph_.frame_address(0)});
    const size_t total = integer_count_ + 1 + below(one_in(2) ? 4 : 24);
    while (variables_.size() < total) {
      const Ref word = emit({.op = Op::Load, .type = Type::Int, .imm = 8 * below(32)}, {graph_.frame_address(0)});
      variables_.push_back(variables_.size() < integer_count_ ? word : apply(Op::IntToFloat, {word}));
    }
    for (int count = 0; count < statements; ++count) statement(0);
    emit({.op = Op::Exit, .snapshot = graph_.add_snapshot(variables_)}, {});
    return std::move(graph_);
  }

 private:
  struct Place {
    Ref base;
    int64_t offset;
  };
  struct Test {
    Cond cond;
    Ref left;
    Ref right;
  };

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool one_in(int odds) { return below(odds) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // Braced lists are evaluated in order, so a seed gives the same graph with every compiler.
  Ref emit(Instr instr, std::initializer_list<Ref> operands) {
    if (has(instr.op, ir::kMayExit) && instr.snapshot == ir::kNoSnapshot) instr.snapshot = snapshot();
    const Ref ref = graph_.add_instr(instr, {operands.begin(), operands.size()});
    graph_.append(block_, ref);
    return ref;
  }
  Ref apply(Op op, std::initializer_list<Ref> operands) { return emit({.op = op, .type = info(op).result}, operands); }
  Ref emit_test(Op op, Test test) {
    return emit({.op = op, .type = info(op).result, .cond = test.cond}, {test.left, test.right});
  }
  Ref constant(int64_t value) { return graph_.integer(value); }

  ir::SnapshotId snapshot() {
    if (snapshot_block_ == block_ && one_in(2)) return graph_.snapshot_count() - 1;
    snapshot_block_ = block_;
    std::vector<Ref> values(below(12));
    for (Ref& value : values) value = one_in(8) ? any_constant() : variables_[below(variables_.size())];
    return graph_.add_snapshot(values);
  }

  Ref any_constant() {
    if (one_in(10)) return graph_.frame_address(16 * below(3));
    return constant(pick<int64_t>({0,
                                   1,
                                   -1,
                                   2,
                                   3,
                                   4,
                                   5,
                                   9,
                                   127,
                                   128,
                                   255,
                                   256,
                                   0xff00,
                                   0xffff,
                                   INT32_MAX,
                                   INT32_MIN,
                                   0x80000000,
                                   UINT32_MAX,
                                   0xff0000000000,
                                   INT64_MAX,
                                   INT64_MIN,
                                   integer_function()}));
  }
  Ref& integer_variable() { return variables_[below(integer_count_)]; }
  Ref& float_variable() { return variables_[integer_count_ + below(variables_.size() - integer_count_)]; }

  Ref integer() {
    switch (below(12)) {
      case 0:
      case 1: return any_constant();
      case 2: return load(integer_width());
      case 3: return one_in(2) ? load(Width::I64) : integer_operation();
      case 4: return apply(Op::And, {integer(), one_in(2) ? constant(0xff) : any_constant()});
      default: return integer_variable();
    }
  }

  Ref real() {
    switch (below(12)) {
      case 0: return graph_.real(pick({0.0, -0.0, 1.0, -2.5, 1e10}));
      case 1: return one_in(2) ? load(Width::F64) : apply(Op::BitsToFloat, {load(Width::I64)});
      case 2: return apply(one_in(20) ? Op::BitsToFloat : Op::IntToFloat, {integer()});
      default: return float_variable();
    }
  }

  Width integer_width() { return pick({Width::U8, Width::U16, Width::U32, Width::I32, Width::I64}); }

  Place place() {
    Ref base = pick({graph_.frame_address(16), pointer_, constant(number(playground_.areas[below(2)]))});
    if (one_in(3)) {
      const Ref index = apply(Op::Shl, {apply(Op::And, {integer_variable(), constant(3)}), constant(below(6))});
      base = one_in(2) ? apply(Op::Add, {base, index}) : apply(Op::Add, {index, base});
    }
    const int64_t bias = one_in(8) ? pick<int64_t>({8, -24, 1 << 29, INT32_MAX}) : 0;
    if (bias != 0) base = apply(Op::Add, {base, constant(bias)});
    return {base, 8 * below(12) - bias};
  }
  Ref load(Width width, Place from) {
    return emit({.op = Op::Load, .type = type_of(width), .width = width, .imm = from.offset}, {from.base});
  }
  Ref load(Width width) { return load(width, place()); }
  void store(Width width, Place to, Ref value) {
    emit({.op = Op::Store, .width = width, .imm = to.offset}, {to.base, value});
  }

  Test test() {
    const Type type = one_in(4) ? Type::Float : Type::Int;
    Cond cond = Cond::Eq;
    do cond = static_cast<Cond>(below(ir::kCondNames.size()));
    while (!applies_to(cond, type));
    if (type == Type::Float) return {cond, real(), real()};
    return {cond, integer(), one_in(2) ? any_constant() : integer()};
  }

  Ref integer_operation() {
    switch (below(10)) {
      case 0: return emit_test(Op::Compare, test());
      case 1: {
        const Test choice = test();
        return emit({.op = Op::Select, .type = Type::Int, .cond = choice.cond},
                    {choice.left, choice.right, integer(), integer()});
      }
      case 2: {
        const Op op = pick({Op::Div, Op::Mod});
        return apply(op, {integer(), one_in(2) ? constant(7) : apply(Op::Or, {small(Op::Shr), constant(1)})});
      }
      case 3: {
        const Op op = pick({Op::FloatToInt, Op::FloatToBits});
        return apply(op, {real()});
      }
      case 4: {
        const Op op = pick({Op::AddChecked, Op::SubChecked, Op::MulChecked});
        return one_in(12) ? apply(op, {integer(), integer()}) : apply(op, {small(Op::Sar), small(Op::Sar)});
      }
      default: {
        const Op op = pick({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::MulHigh, Op::And, Op::Or, Op::Xor, Op::Xor, Op::Shl,
                            Op::Sar, Op::Shr});
        return apply(op, {integer(), integer()});
      }
    }
  }
  Ref small(Op shift) { return apply(shift, {integer(), constant(34)}); }

  Ref float_operation() {
    const Op op = pick({Op::FAdd, Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FSqrt, Op::FAbs, Op::FFloor, Op::FCeil});
    if (op == Op::FSqrt) return apply(op, {apply(Op::FAbs, {real()})});
    return op <= Op::FDiv ? apply(op, {real(), real()}) : apply(op, {real()});
  }

  void write_memory() {
    const Place to = place();
    if (one_in(4)) return store(Width::F64, to, real());
    const Width width = integer_width();
    if (one_in(2)) return store(width, to, integer());
    const Op op = pick({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor});
    const Ref old = load(one_in(4) ? integer_width() : width, to);
    if (one_in(4)) write_memory();
    store(width, to, one_in(2) ? apply(op, {old, integer()}) : apply(op, {integer(), old}));
  }

  void call_aside() {
    const Test choice{pick({Cond::Eq, Cond::Ne, Cond::AnyBits}), integer(), integer()};
    const Type type = one_in(3) ? Type::Void : Type::Int;
    const Ref result =
        emit({.op = pick({Op::CallIf, Op::CheckIf}), .type = type, .cond = choice.cond, .imm = aside_function()},
             {choice.left, choice.right, integer(), integer(), integer(), integer(), integer()});
    if (type == Type::Int) integer_variable() = result;
  }

  void call() {
    const Ref near_frame = graph_.frame_address(16 * below(3));
    const Ref frame = one_in(2) ? near_frame : pointer_;
    if (one_in(3)) return call_aside();
    switch (below(4)) {
      case 0:
        integer_variable() = emit({.op = Op::Call, .type = Type::Int, .imm = integer_function()},
                                  {integer(), integer(), integer(), integer(), integer(), integer()});
        return;
      case 1:
        float_variable() =
            emit({.op = Op::CallPure, .type = Type::Float, .imm = float_function()}, {real(), integer(), real()});
        return;
      case 2:
        integer_variable() =
            emit({.op = Op::CallHandler, .type = Type::Int, .imm = handler_function()}, {frame, integer()});
        return;
      default: {
        const Place cell{constant(number(playground_.region_cell)), 0};
        apply(Op::CallRegion, {frame, one_in(2) ? constant(region_function()) : load(Width::I64, cell)});
      }
    }
  }

  void count() {
    const Op op = pick({Op::Retain, Op::Retain, Op::Release, Op::ReleaseQuiet, Op::ReleaseNow});
    Ref payload = constant(number(&(*playground_.counted)[below(4)]));
    if (one_in(2)) payload = apply(Op::Or, {payload, apply(Op::And, {integer(), constant(0)})});
    const Ref tag = one_in(3) ? constant(kCountedTag) : (one_in(2) ? load(integer_width()) : integer_variable());
    if (graph_.int_constant(tag) && tag != constant(kCountedTag)) return;
    emit({.op = op, .imm = op == Op::Retain ? 0 : pick({0, 1, 3})}, {tag, payload});
  }

  void guard() {
    if (one_in(12)) {
      emit_test(Op::Guard, test());
    } else {
      emit_test(Op::Guard, {Cond::Ne, integer(), constant(0x1234567)});
    }
  }

  void statement(int nesting) {
    const int64_t kind = below(nesting < kMaxNesting ? 20 : 17);
    if (kind < 5) {
      integer_variable() = integer_operation();
    } else if (kind < 8) {
      float_variable() = float_operation();
    } else if (kind < 10) {
      integer_variable() = integer();
      std::swap(float_variable(), variables_.back());
    } else if (kind < 12) {
      write_memory();
    } else if (kind < 15) {
      guard();
    } else if (kind == 15) {
      count();
    } else if (kind == 16) {
      if (graph_.block(block_).cold || one_in(call_odds_)) call();
    } else if (kind < 19) {
      fork(nesting);
    } else {
      loop(nesting);
    }
  }

  void body(int nesting) {
    for (int64_t count = below(7); count > 0; --count) statement(nesting + 1);
  }

  BlockId successor_of(BlockId from, bool cold) {
    const BlockId block = graph_.add_block(cold);
    graph_.add_edge(from, block);
    return block;
  }

  void jump_to(BlockId target) {
    apply(Op::Jump, {});
    graph_.add_edge(block_, target);
  }

  Ref add_phi(BlockId block, std::span<const Ref> inputs) {
    const Ref phi = graph_.add_instr({.op = Op::Phi, .type = graph_[inputs[0]].type}, inputs);
    graph_.append(block, phi);
    return phi;
  }

  // The ends of paths that are going to meet.
  struct Meeting {
    std::vector<BlockId> blocks;
    std::vector<std::vector<Ref>> variables;
  };

  void arrive(Meeting& meeting) {
    meeting.blocks.push_back(block_);
    meeting.variables.push_back(variables_);
  }

  void meet(const Meeting& meeting, bool cold) {
    const BlockId join = graph_.add_block(cold);
    for (const BlockId from : meeting.blocks) {
      block_ = from;
      jump_to(join);
    }
    block_ = join;
    for (size_t index = 0; index < variables_.size(); ++index) {
      std::vector<Ref> inputs;
      for (const std::vector<Ref>& arriving : meeting.variables) inputs.push_back(arriving[index]);
      const bool agree = std::ranges::count(inputs, inputs[0]) == std::ssize(inputs);
      variables_[index] = agree && !one_in(30) ? inputs[0] : add_phi(join, inputs);
    }
  }

  void fork(int nesting) {
    const uint32_t ways = one_in(4) ? 3 : 2;
    if (ways == 2) {
      emit_test(Op::Branch, test());
    } else {
      apply(Op::Switch, {apply(Op::And, {integer(), constant(3)})});
      graph_.block(block_).cases = {2, 0, 1, 0};
    }
    const BlockId start = block_;
    const bool cold = graph_.block(start).cold;
    const std::vector<Ref> before = variables_;
    Meeting meeting;
    for (uint32_t way = 0; way < ways; ++way) {
      block_ = successor_of(start, cold || one_in(4));
      variables_ = before;
      body(nesting);
      if (way == 0 && breaks_ != nullptr && one_in(4)) {
        arrive(*breaks_);
      } else if (way == 0 && one_in(30)) {
        apply(Op::Leave, {integer()});
      } else {
        arrive(meeting);
      }
    }
    meet(meeting, cold);
  }

  void loop(int nesting) {
    const bool cold = graph_.block(block_).cold;
    if (one_in(2)) apply(Op::Checkpoint, {});
    const BlockId header = graph_.add_block(cold);
    jump_to(header);
    block_ = header;
    const size_t latches = 1 + below(2);
    const auto add_loop_phi = [&](Ref first) { return add_phi(header, std::vector<Ref>(latches + 1, first)); };
    const Ref counter = add_loop_phi(constant(0));
    std::vector<Ref> phis(variables_.size());
    for (size_t index = 0; index < phis.size(); ++index) {
      if (one_in(2)) variables_[index] = phis[index] = add_loop_phi(variables_[index]);
    }

    Meeting after;
    Meeting* const outer_breaks = breaks_;
    if (outer_breaks == nullptr || !one_in(4)) breaks_ = &after;
    body(nesting);
    const Ref next = apply(Op::AddChecked, {counter, constant(1)});
    emit_test(Op::Branch, {Cond::Lt, next, constant(1 + below(4))});
    const BlockId test_block = block_;
    const BlockId again = successor_of(test_block, cold);
    block_ = successor_of(test_block, cold);
    arrive(after);
    block_ = again;
    for (size_t edge = 1; edge <= latches; ++edge) {
      body(nesting);
      BlockId rest = ir::kNoBlock;
      if (edge < latches) {
        emit_test(Op::Branch, test());
        const BlockId from = block_;
        block_ = successor_of(from, cold || one_in(4));
        rest = successor_of(from, cold);
      }
      graph_.operands(counter)[edge] = next;
      for (size_t index = 0; index < phis.size(); ++index) {
        if (phis[index]) graph_.operands(phis[index])[edge] = variables_[index];
      }
      jump_to(header);
      block_ = rest;
    }
    breaks_ = outer_breaks;
    meet(after, cold);
  }

  std::mt19937 random_;
  const Playground& playground_;
  ir::Graph graph_;
  BlockId block_ = 0;
  BlockId snapshot_block_ = ir::kNoBlock;
  std::vector<Ref> variables_;  // the integers, then the floats
  size_t integer_count_ = 0;
  int call_odds_ = 1;
  Ref pointer_;
  Meeting* breaks_ = nullptr;
};

}  // namespace

ir::Graph random_graph(uint32_t seed, int statements, const Playground& playground) {
  return Generator(seed, playground).run(statements);
}

}  // namespace tj::jit::testing
