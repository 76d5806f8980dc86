#include "tests/unit/ir/evaluator.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tj::ir::test {
namespace {

constexpr int kMaxBlocksRun = 100000;

bool holds(Cond cond, double left, double right) {
  switch (cond) {
    case Cond::Eq: return left == right;
    case Cond::Ne: return left != right;
    case Cond::Lt: return left < right;
    case Cond::Ge: return left >= right;
    case Cond::Le: return left <= right;
    case Cond::Gt: return left > right;
    case Cond::NotLt: return !(left < right);
    case Cond::NotGe: return !(left >= right);
    case Cond::NotLe: return !(left <= right);
    default: return !(left > right);
  }
}

bool holds(Cond cond, int64_t left, int64_t right) {
  const auto bits = static_cast<uint64_t>(left);
  const auto other = static_cast<uint64_t>(right);
  switch (cond) {
    case Cond::Eq: return left == right;
    case Cond::Ne: return left != right;
    case Cond::Lt: return left < right;
    case Cond::Ge: return left >= right;
    case Cond::Le: return left <= right;
    case Cond::Gt: return left > right;
    case Cond::Below: return bits < other;
    case Cond::AboveEq: return bits >= other;
    case Cond::BelowEq: return bits <= other;
    case Cond::Above: return bits > other;
    case Cond::NoBits: return (bits & other) == 0;
    default: return (bits & other) != 0;
  }
}

class Evaluator {
 public:
  Evaluator(const Graph& graph, std::vector<uint8_t> memory)
      : graph_(graph), values_(graph.instr_count()), memory_(std::move(memory)) {}

  Run run() {
    BlockId id = 0;
    for (int steps = 0; steps < kMaxBlocksRun; ++steps) {
      const Block& block = graph_.block(id);
      for (const Ref ref : block.instrs) {
        if (step(ref)) continue;
        run_.outcome = outcome(ref);
        return run_;
      }
      const Ref last = block.instrs.back();
      size_t side = 0;
      if (graph_[last].op == Op::Branch) side = test(last) ? 0 : 1;
      if (graph_[last].op == Op::Switch) side = block.cases.at(integer(last, 0));
      take_edge(id, block.successors[side]);
      id = block.successors[side];
    }
    throw std::runtime_error("an endless loop");
  }

 private:
  int64_t value(Ref ref) const {
    if (graph_[ref].op == Op::FrameAddress) return kMemoryStart + graph_[ref].imm;
    return is_constant(graph_[ref].op) ? graph_[ref].imm : values_[ref.id];
  }
  int64_t integer(Ref ref, uint32_t index) const {
    return index < graph_[ref].operands.count ? value(graph_.operand(ref, index)) : 0;
  }
  double real(Ref ref, uint32_t index) const { return std::bit_cast<double>(integer(ref, index)); }

  bool test(Ref ref) const {
    if (graph_[graph_.operand(ref, 0)].type == Type::Float) return holds(graph_[ref].cond, real(ref, 0), real(ref, 1));
    return holds(graph_[ref].cond, integer(ref, 0), integer(ref, 1));
  }

  uint8_t* bytes(uint64_t address, size_t size) {
    if (address - kMemoryStart > memory_.size() - size) throw std::runtime_error("an access out of bounds");
    return &memory_[address - kMemoryStart];
  }
  uint8_t* accessed(Ref ref) {
    return bytes(static_cast<uint64_t>(integer(ref, 0)) + graph_[ref].imm, size_of(graph_[ref].width));
  }

  Outcome outcome(Ref ref) const {
    const Instr& instr = graph_[ref];
    const bool exits = has(instr.op, kMayExit);
    Outcome result{exits ? Op::Exit : instr.op, instr.snapshot, {}, memory_};
    for (const Ref kept : exits ? graph_.snapshot_values(instr.snapshot) : graph_.operands(ref)) {
      result.values.push_back(value(kept));
    }
    return result;
  }

  void take_edge(BlockId from, BlockId to) {
    const Block& block = graph_.block(to);
    const size_t edge = std::ranges::find(block.predecessors, from) - block.predecessors.begin();
    std::vector<int64_t> inputs(block.phis.size());
    for (size_t index = 0; index < inputs.size(); ++index) inputs[index] = integer(block.phis[index], edge);
    for (size_t index = 0; index < inputs.size(); ++index) values_[block.phis[index].id] = inputs[index];
  }

  // False if the region ends here.
  bool step(Ref ref) {
    const Instr& instr = graph_[ref];
    int64_t& result = values_[ref.id];
    const int64_t left = integer(ref, 0);
    const int64_t right = integer(ref, 1);
    switch (instr.op) {
      case Op::AddChecked: return !__builtin_add_overflow(left, right, &result);
      case Op::SubChecked: return !__builtin_sub_overflow(left, right, &result);
      case Op::MulChecked: return !__builtin_mul_overflow(left, right, &result);
      case Op::Guard: return test(ref);
      case Op::Checkpoint: run_.checkpoints.push_back(outcome(ref)); break;
      case Op::Compare: result = test(ref) ? 1 : 0; break;
      case Op::Select: result = integer(ref, test(ref) ? 2 : 3); break;
      case Op::BitsToFloat:
      case Op::FloatToBits: result = left; break;
      case Op::Store: std::memcpy(accessed(ref), &right, size_of(instr.width)); break;
      case Op::Load:
        result = 0;
        std::memcpy(&result, accessed(ref), size_of(instr.width));
        if (instr.width == Width::I32) result = static_cast<int32_t>(result);
        break;
      case Op::Call: ++*bytes(left, 1); break;
      case Op::CallPure: result = *bytes(left, 1); break;
      default:
        if (has(instr.op, kTerminator)) return !graph_.block(instr.block).successors.empty();
        result = instr.type == Type::Int ? integer_result(instr.op, left, right) : float_result(ref);
    }
    return true;
  }

  static int64_t integer_result(Op op, int64_t left, int64_t right) {
    const auto bits = static_cast<uint64_t>(left);
    const auto real = std::bit_cast<double>(left);
    if (has(op, kMayTrap) && (right == 0 || (left == INT64_MIN && right == -1)))
      throw std::runtime_error("a bad divisor");
    switch (op) {
      case Op::Add: return bits + right;
      case Op::Sub: return bits - right;
      case Op::Mul: return bits * right;
      case Op::MulHigh: return static_cast<int64_t>((__int128{left} * right) >> 64);
      case Op::And: return left & right;
      case Op::Or: return left | right;
      case Op::Xor: return left ^ right;
      case Op::Shl: return bits << (right & 63);
      case Op::Sar: return left >> (right & 63);
      case Op::Shr: return bits >> (right & 63);
      case Op::Div: return left / right;
      case Op::Mod: return left % right;
      case Op::FloatToInt: return std::fabs(real) < 0x1p63 ? static_cast<int64_t>(real) : INT64_MIN;
      default: throw std::runtime_error("an op that the evaluator lacks");
    }
  }

  int64_t float_result(Ref ref) {
    const double left = real(ref, 0);
    const double right = real(ref, 1);
    double result = 0;
    switch (graph_[ref].op) {
      case Op::FAdd: result = left + right; break;
      case Op::FSub: result = left - right; break;
      case Op::FMul: result = left * right; break;
      case Op::FDiv: result = left / right; break;
      case Op::FSqrt: result = std::sqrt(left); break;
      case Op::FAbs: result = std::fabs(left); break;
      case Op::FFloor: result = std::floor(left); break;
      case Op::FCeil: result = std::ceil(left); break;
      case Op::IntToFloat: result = static_cast<double>(integer(ref, 0)); break;
      default: throw std::runtime_error("an op that the evaluator lacks");
    }
    run_.made_nan |= std::isnan(result);
    return std::bit_cast<int64_t>(result);
  }

  const Graph& graph_;
  std::vector<int64_t> values_;
  std::vector<uint8_t> memory_;
  Run run_;
};

}  // namespace

Run evaluate(const Graph& graph, std::vector<uint8_t> memory) { return Evaluator(graph, std::move(memory)).run(); }

}  // namespace tj::ir::test
