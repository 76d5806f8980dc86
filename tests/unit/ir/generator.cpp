// The programs are structured, and assign to a few variables as PHP code does. Choices come from small sets, so that
// expressions, tests and addresses repeat and the passes have something to do.
#include "tests/unit/ir/generator.h"

#include <cstring>
#include <random>

#include "ir/core/builder.h"
#include "tests/unit/ir/evaluator.h"

namespace tj::ir::test {
namespace {

// Memory has four classes, each with an alias bit.
constexpr int kClasses = 4;
constexpr int64_t kClassBytes = kMemoryBytes / kClasses;
constexpr size_t kInts = 6;
constexpr size_t kFloats = 2;
constexpr int kMaxDepth = 3;

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  int64_t below(uint64_t limit) { return engine_() % limit; }
  bool one_in(uint64_t count) { return below(count) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  int64_t integer() {
    if (!one_in(4)) return below(7) - 1;
    if (one_in(8)) return static_cast<int64_t>(engine_()) >> below(64);
    return pick<int64_t>({-8, -3, 7, 8, 10, 32, 63, 64, 255, 256, 65521, INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX,
                          INT64_MAX - 2, INT64_MIN, INT64_MIN + 1});
  }

 private:
  std::mt19937_64 engine_;
};

class Generator {
 public:
  Generator(Graph& graph, uint64_t seed, Folding folding)
      : graph_(graph), builder_(graph), random_(seed), folding_(folding) {}

  void program(int statements) {
    for (size_t index = 0; index < variables_.size(); ++index) {
      const Ref loaded =
          load(random_.pick({Width::I64, Width::I64, Width::U8, Width::I32}), graph_.frame_address(0), 8 * index, 0);
      variables_[index] = index < kInts ? loaded : emit({.op = Op::IntToFloat}, {loaded});
    }
    for (remaining_ = statements; remaining_ > 0;) statement(0);
    emit({.op = Op::Exit, .snapshot = snapshot()}, {});
  }

 private:
  using Variables = std::array<Ref, kInts + kFloats>;
  struct Edge {
    BlockId from;
    Variables variables;
  };

  Ref emit(Instr instr, std::initializer_list<Ref> operands) {
    if (info(instr.op).result != Type::Any) instr.type = info(instr.op).result;
    if (folding_ == Folding::OnEmit) return builder_.emit(instr, operands);
    const Ref ref = graph_.add_instr(instr, operands);
    graph_.append(builder_.block(), ref);
    return ref;
  }
  Ref binary(Op op, Ref left, Ref right) {
    return emit({.op = op, .snapshot = has(op, kMayExit) ? snapshot() : kNoSnapshot}, {left, right});
  }
  Ref binary(Op op, Ref left, int64_t right) { return binary(op, left, graph_.integer(right)); }
  Ref load(Width width, Ref base, int64_t offset, int64_t memory_class) {
    return emit({.op = Op::Load, .type = type_of(width), .width = width, .imm = offset, .alias = alias(memory_class)},
                {base});
  }
  void guard(Condition test) {
    emit({.op = Op::Guard, .cond = test.cond, .snapshot = snapshot()}, {test.left, test.right});
  }
  static AliasSet alias(int64_t memory_class) { return AliasSet{2} << memory_class; }

  // Shared for as long as no variable changes, also across blocks.
  SnapshotId snapshot() {
    if (graph_.snapshot_count() == 0 || snapshot_time_ != assignments_) graph_.add_snapshot(variables_);
    snapshot_time_ = assignments_;
    return graph_.snapshot_count() - 1;
  }
  void assign(size_t variable, Ref value) {
    variables_[variable] = value;
    ++assignments_;
  }
  // The last variables are assigned least, so that loops have invariants.
  void assign_int(Ref value) { assign(random_.below(1 + random_.below(kInts)), value); }
  void assign_float(Ref value) { assign(kInts + random_.below(kFloats), value); }

  Ref int_variable() { return variables_[random_.below(kInts)]; }
  Ref int_operand() { return random_.one_in(2) ? int_variable() : graph_.integer(random_.integer()); }
  Ref float_operand() {
    if (random_.one_in(3)) return graph_.real(random_.pick({0.0, -0.0, 1.0, 2.0, 0.25, -4.0, 3.0, 1e300}));
    return variables_[kInts + random_.below(kFloats)];
  }

  Condition condition() {
    const bool of_floats = random_.one_in(6);
    Cond cond = Cond::Eq;
    do {
      cond = random_.one_in(4) ? Cond::Eq : static_cast<Cond>(random_.below(kCondNames.size()));
    } while (!applies_to(cond, of_floats ? Type::Float : Type::Int));
    if (of_floats) return {cond, float_operand(), float_operand()};
    return {cond, random_.one_in(8) ? int_operand() : int_variable(), int_operand()};
  }

  void statements(int depth) {
    for (int64_t count = random_.below(depth == 1 ? 8 : 4); count > 0; --count) statement(depth);
  }

  void statement(int depth) {
    --remaining_;
    const int64_t kind = random_.below(depth < kMaxDepth ? 24 : 19);
    if (kind < 7) return assign_int(arithmetic());
    if (kind < 9) return assign_int(choice());
    if (kind < 11) return floating_point();
    if (kind < 17) return access();
    if (kind < 18) return division();
    if (kind < 19) return random_.one_in(2) ? guard(condition()) : call();
    return kind < 22 ? fork(depth + 1) : loop(depth + 1);
  }

  Ref arithmetic() {
    using enum Op;
    const Op op = random_.pick(
        {Add, Add, Sub, Mul, MulHigh, And, And, Or, Xor, Shl, Sar, Shr, AddChecked, SubChecked, MulChecked});
    const Ref left = random_.one_in(8) ? int_operand() : int_variable();
    return binary(op, left, int_operand());
  }

  Ref choice() {
    const Condition test = condition();
    if (random_.one_in(3))
      return emit({.op = Op::Select, .cond = test.cond}, {test.left, test.right, int_operand(), int_operand()});
    const Ref truth = emit({.op = Op::Compare, .cond = test.cond}, {test.left, test.right});
    return random_.one_in(2) ? binary(Op::Add, truth, 2) : binary(Op::Xor, truth, random_.below(2));
  }

  void floating_point() {
    using enum Op;
    const Op op =
        random_.pick({FAdd, FSub, FMul, FDiv, FAbs, FFloor, FCeil, IntToFloat, FloatToInt, BitsToFloat, FloatToBits});
    const Ref first = info(op).operands[0] == Type::Int ? int_operand() : float_operand();
    const Ref result =
        info(op).operands[1] == Type::Void ? emit({.op = op}, {first}) : binary(op, first, float_operand());
    info(op).result == Type::Int ? assign_int(result) : assign_float(result);
  }

  void division() {
    Ref divisor = graph_.integer(random_.integer());
    if (random_.one_in(4) || graph_[divisor].imm == 0 || graph_[divisor].imm == -1) {
      divisor = int_variable();
      guard({Cond::Above, binary(Op::Add, divisor, 1), graph_.integer(1)});
    }
    const Op op = random_.pick({Op::Div, Op::Mod});
    assign_int(binary(op, int_variable(), divisor));
  }

  // In bounds by its offset, by a mask, or by a guard against a limit that may be in memory.
  Ref pointer(int64_t memory_class) {
    const int64_t start = memory_class * kClassBytes;
    const Ref base = memory_class == 1 ? graph_.integer(kMemoryStart + start) : graph_.frame_address(start);
    if (!random_.one_in(4)) return base;
    Ref index = int_variable();
    if (random_.one_in(3)) {
      const Ref limit =
          random_.one_in(2) ? graph_.integer(8) : binary(Op::And, load(Width::U8, base, 0, memory_class), 7);
      guard({Cond::Below, index, limit});
    } else {
      index = binary(Op::And, index, 7);
    }
    return binary(Op::Add, base, binary(Op::Mul, index, 8));
  }

  void access() {
    const int64_t memory_class = random_.below(kClasses);
    const Ref base = pointer(memory_class);
    const auto width = random_.one_in(2) ? Width::I64 : static_cast<Width>(random_.below(kWidthNames.size()));
    const int64_t offset = random_.pick({0, 0, 0, 8, 8, 16, 4, 1});
    const bool is_float = width == Width::F64;
    if (random_.one_in(2)) {
      const Ref loaded = load(width, base, offset, memory_class);
      return is_float ? assign_float(loaded) : assign_int(loaded);
    }
    emit({.op = Op::Store, .width = width, .imm = offset, .alias = alias(memory_class)},
         {base, is_float ? float_operand() : int_operand()});
  }

  void call() {
    const int64_t memory_class = random_.below(kClasses);
    const Ref address = pointer(memory_class);
    if (random_.one_in(2))
      return assign_int(emit({.op = Op::CallPure, .type = Type::Int, .alias = alias(memory_class)}, {address}));
    emit({.op = Op::Call, .alias = random_.one_in(2) ? kAllMemory : alias(memory_class)}, {address});
  }

  std::vector<BlockId> successors(size_t count) {
    std::vector<BlockId> blocks(count);
    for (BlockId& block : blocks) graph_.add_edge(builder_.block(), block = graph_.add_block(random_.one_in(8)));
    return blocks;
  }
  std::vector<BlockId> branch(Condition test) {
    emit({.op = Op::Branch, .cond = test.cond}, {test.left, test.right});
    return successors(2);
  }
  std::vector<BlockId> switch_three_ways() {
    emit({.op = Op::Switch}, {binary(Op::And, int_variable(), 3)});
    graph_.block(builder_.block()).cases = {0, 1, 2, 1};
    return successors(3);
  }

  Edge here() const { return {builder_.block(), variables_}; }

  static Vector<Ref> inputs_of(const std::vector<Edge>& edges, size_t variable) {
    Vector<Ref> inputs;
    for (const Edge& edge : edges) inputs.push_back(edge.variables[variable]);
    return inputs;
  }

  void join(const std::vector<Edge>& edges) {
    const BlockId block = graph_.add_block();
    for (const Edge& edge : edges) {
      builder_.enter(edge.from);
      builder_.jump(block);
    }
    builder_.enter(block);
    for (size_t index = 0; index < variables_.size(); ++index) assign(index, builder_.phi(inputs_of(edges, index)));
  }

  void fork(int depth) {
    const Variables before = variables_;
    const int time_before = assignments_;
    const bool sets_flag = random_.one_in(4);
    std::vector<Edge> edges;
    for (const BlockId arm : random_.one_in(8) ? switch_three_ways() : branch(condition())) {
      builder_.enter(arm);
      variables_ = before;
      if (assignments_ != time_before) ++assignments_;
      if (sets_flag) {
        assign(0, int_operand());
      } else {
        statements(depth);
      }
      edges.push_back(here());
    }
    join(edges);
    if (sets_flag) branch_on_flag(depth);
  }

  // What jump threading looks for.
  void branch_on_flag(int depth) {
    const std::vector<BlockId> arms = branch({Cond::Gt, variables_[0], graph_.integer(1)});
    assign(0, variables_[1]);
    const Variables before = variables_;
    builder_.enter(arms[0]);
    statements(depth);
    join({here(), {arms[1], before}});
  }

  // Of an element near the counter's, in an array whose size the loop may just pass.
  void check_index(Ref counter) {
    const Op op = random_.pick({Op::Add, Op::AddChecked, Op::Sub, Op::SubChecked});
    const Ref offset = random_.one_in(4) ? int_operand() : graph_.integer(random_.below(3) - 1);
    const Ref size = random_.one_in(2) ? graph_.integer(random_.below(9)) : variables_[kInts - 1];
    guard({Cond::Below, binary(op, counter, offset), size});
  }

  // It counts up or down, tests at the top or the bottom, and may have a `break` or a `continue`.
  void loop(int depth) {
    const int64_t step = random_.pick({1, 1, 2, -1});
    const Ref first = random_.one_in(2) ? graph_.integer(random_.below(3)) : binary(Op::And, int_variable(), 3);
    const Ref limit = step < 0 ? graph_.integer(-1) : binary(Op::And, int_operand(), 7);
    if (!random_.one_in(4)) emit({.op = Op::Checkpoint, .snapshot = snapshot()}, {});
    std::vector<Edge> entries = {here()};
    std::vector<Edge> exits;
    const BlockId header = graph_.add_block();
    builder_.jump(header);
    builder_.enter(header);

    const Ref counter = builder_.open_phi(Type::Int);
    Vector<Ref> counts = {first};
    for (size_t index = 0; index < variables_.size(); ++index) {
      if (index < 3 || random_.one_in(2)) assign(index, builder_.open_phi(graph_[variables_[index]].type));
    }
    const Variables at_header = variables_;
    const auto leave_unless = [&](Condition test) {
      const std::vector<BlockId> arms = branch(test);
      exits.push_back({arms[1], variables_});
      builder_.enter(arms[0]);
    };
    const Cond goes_on = step < 0 ? random_.pick({Cond::Gt, Cond::Ge}) : random_.pick({Cond::Lt, Cond::Le});
    const bool tests_at_top = !random_.one_in(3);
    const auto go_round = [&] {
      counts.push_back(binary(random_.pick({Op::Add, Op::AddChecked}), counter, step));
      if (!tests_at_top) leave_unless({goes_on, counts.back(), limit});
      entries.push_back(here());
      builder_.jump(header);
    };

    if (tests_at_top) leave_unless({goes_on, counter, limit});
    if (random_.one_in(2)) assign(0, counter);
    if (random_.one_in(2)) check_index(counter);
    statements(depth);
    if (random_.one_in(4)) leave_unless(condition());
    if (random_.one_in(4)) {
      const std::vector<BlockId> arms = branch(condition());
      builder_.enter(arms[0]);
      go_round();
      builder_.enter(arms[1]);
    }
    statements(depth);
    go_round();

    builder_.complete_phi(counter, counts);
    for (size_t index = 0; index < variables_.size(); ++index) {
      if (at_header[index] != entries[0].variables[index])
        builder_.complete_phi(at_header[index], inputs_of(entries, index));
    }
    join(exits);
  }

  Graph& graph_;
  Builder builder_;
  Random random_;
  Folding folding_;
  Variables variables_;
  int assignments_ = 0;
  int snapshot_time_ = 0;
  int remaining_ = 0;
};

}  // namespace

Graph random_graph(uint64_t seed, int statements, Folding folding) {
  Graph graph;
  Generator(graph, seed, folding).program(statements);
  return graph;
}

std::vector<uint8_t> random_memory(uint64_t seed) {
  Random random(seed);
  std::vector<uint8_t> memory(kMemoryBytes);
  for (size_t offset = 0; offset < kMemoryBytes; offset += sizeof(int64_t)) {
    const int64_t word = random.integer();
    std::memcpy(&memory[offset], &word, sizeof word);
  }
  return memory;
}

}  // namespace tj::ir::test
