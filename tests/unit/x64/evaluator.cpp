#include <cmath>
#include <cstring>

#include "tests/unit/x64/reference.h"

namespace tj::jit::testing {
namespace {

using ir::Cond;
using ir::Op;
using ir::Ref;

uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }
double real(uint64_t value) { return std::bit_cast<double>(value); }

template <typename Number>
bool holds_in_order(Cond cond, Number a, Number b) {
  switch (cond) {
    case Cond::Eq: return a == b;
    case Cond::Ne: return a != b;
    case Cond::Lt:
    case Cond::Below: return a < b;
    case Cond::Ge:
    case Cond::AboveEq: return a >= b;
    case Cond::Le:
    case Cond::BelowEq: return a <= b;
    case Cond::NotLt: return !(a < b);
    case Cond::NotGe: return !(a >= b);
    case Cond::NotLe: return !(a <= b);
    case Cond::NotGt: return !(a > b);
    default: return a > b;
  }
}

bool holds(Cond cond, ir::Type type, uint64_t a, uint64_t b) {
  if (type == ir::Type::Float) return holds_in_order(cond, real(a), real(b));
  if (cond >= Cond::NoBits) return ((a & b) == 0) == (cond == Cond::NoBits);
  return cond >= Cond::Below ? holds_in_order(cond, a, b) : holds_in_order<int64_t>(cond, a, b);
}

uint64_t compute(Op op, uint64_t a, uint64_t b) {
  const auto x = static_cast<int64_t>(a);
  const auto y = static_cast<int64_t>(b);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::MulHigh: return (static_cast<__int128>(x) * y) >> 64;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return a << (b % 64);
    case Op::Sar: return x >> (b % 64);
    case Op::Shr: return a >> (b % 64);
    case Op::Div: return x / y;
    case Op::Mod: return x % y;
    case Op::FAdd: return bits(real(a) + real(b));
    case Op::FSub: return bits(real(a) - real(b));
    case Op::FMul: return bits(real(a) * real(b));
    case Op::FDiv: return bits(real(a) / real(b));
    case Op::FSqrt: return bits(std::sqrt(real(a)));
    case Op::FAbs: return bits(std::fabs(real(a)));
    case Op::FFloor: return bits(std::floor(real(a)));
    case Op::FCeil: return bits(std::ceil(real(a)));
    case Op::IntToFloat: return bits(static_cast<double>(x));
    case Op::FloatToInt: return std::fabs(real(a)) < 0x1p63 ? static_cast<int64_t>(real(a)) : INT64_MIN;
    default: return a;
  }
}

class Evaluator {
 public:
  Evaluator(const ir::Graph& graph, void* frame, int32_t countdown)
      : graph_(graph), frame_(number(frame)), countdown_(countdown), values_(graph.instr_count()) {}

  std::optional<Outcome> run() {
    for (ir::BlockId block = 0;;) {
      const ir::Vector<Ref>& instrs = graph_.block(block).instrs;
      for (size_t index = 0; index + 1 < instrs.size(); ++index) {
        if (!step(instrs[index])) return exit_at(instrs[index]);
      }
      current_ = instrs.back();
      const Op op = graph_[current_].op;
      if (op == Op::Exit) return exit_at(current_);
      if (op == Op::Leave) outcome_.opline = static_cast<int64_t>(operand(0));
      if (op == Op::Leave || op == Op::Return) return result();
      size_t choice = 0;
      if (op == Op::Branch) choice = condition() ? 0 : 1;
      if (op == Op::Switch) choice = graph_.block(block).cases[operand(0)];
      const ir::BlockId next = graph_.block(block).successors[choice];
      take_edge(block, next);
      block = next;
    }
  }

 private:
  uint64_t value(Ref ref) const {
    if (!graph_.is_floating(ref)) return values_[ref.id];
    return graph_[ref].imm + (graph_[ref].op == Op::FrameAddress ? frame_ : 0);
  }
  uint64_t operand(size_t index) const {
    return index < graph_[current_].operands.count ? value(graph_.operand(current_, index)) : 0;
  }
  bool condition() const {
    return holds(graph_[current_].cond, graph_[graph_.operand(current_, 0)].type, operand(0), operand(1));
  }
  bool is_stressed() { return --countdown_ == 0; }
  std::optional<Outcome> result() const { return is_ambiguous_ ? std::nullopt : std::optional(outcome_); }

  std::optional<Outcome> exit_at(Ref ref) {
    outcome_.opline = kExitOpline;
    outcome_.snapshot = graph_[ref].snapshot;
    for (const Ref kept : graph_.snapshot_values(outcome_.snapshot)) outcome_.values.push_back(value(kept));
    return result();
  }

  void take_edge(ir::BlockId from, ir::BlockId to) {
    const ir::Block& block = graph_.block(to);
    size_t edge = 0;
    while (block.predecessors[edge] != from) ++edge;
    std::vector<uint64_t> inputs;
    for (const Ref phi : block.phis) inputs.push_back(value(graph_.operand(phi, edge)));
    for (size_t index = 0; index < inputs.size(); ++index) values_[block.phis[index].id] = inputs[index];
  }

  // False if it exits.
  bool step(Ref ref) {
    current_ = ref;
    const ir::Instr& instr = graph_[ref];
    uint64_t& result = values_[ref.id];
    if (instr.op == Op::Guard) return !is_stressed() && condition();
    if (instr.op >= Op::AddChecked && instr.op <= Op::MulChecked) return !is_stressed() && checked(instr.op, result);
    if (instr.op >= Op::Retain && instr.op <= Op::ReleaseNow) return count(instr);
    if (has(instr.op, ir::kAside)) {
      if (!condition()) {
        result = operand(2);
        return true;
      }
      result = outcome_.calls.emplace_back(mix_aside(operand(3), operand(4), operand(5), operand(6)));
      return instr.op != Op::CheckIf || result != 0;
    }
    if (has(instr.op, ir::kCalls)) {
      result = call(instr);
    } else if (has_width(instr.op)) {
      result = access(instr);
    } else if (has(instr.op, ir::kCompares)) {
      result = instr.op == Op::Compare ? condition() : operand(condition() ? 2 : 3);
    } else {
      const bool takes_two_floats = instr.op >= Op::FAdd && instr.op <= Op::FDiv;
      is_ambiguous_ |=
          takes_two_floats && std::isnan(real(operand(0))) && std::isnan(real(operand(1))) && operand(0) != operand(1);
      result = compute(instr.op, operand(0), operand(1));
    }
    return true;
  }

  bool checked(Op op, uint64_t& result) const {
    const __int128 a = static_cast<int64_t>(operand(0));
    const __int128 b = static_cast<int64_t>(operand(1));
    const __int128 exact = op == Op::AddChecked ? a + b : (op == Op::SubChecked ? a - b : a * b);
    if (exact != static_cast<int64_t>(exact)) return false;
    result = exact;
    return true;
  }

  uint64_t access(const ir::Instr& instr) const {
    void* const address = reinterpret_cast<void*>(operand(0) + instr.imm);
    uint64_t word = operand(1);
    if (instr.op == Op::Store) {
      std::memcpy(address, &word, size_of(instr.width));
    } else {
      std::memcpy(&word, address, size_of(instr.width));
    }
    return instr.width == ir::Width::I32 ? static_cast<int32_t>(word) : word;
  }

  uint64_t call(const ir::Instr& instr) {
    if (instr.op == Op::CallHandler || instr.op == Op::CallRegion) {
      ++*reinterpret_cast<uint64_t*>(operand(0));
      return operand(1) + kOplineStep;
    }
    if (instr.imm == float_function()) return bits(mix_floats(real(operand(0)), operand(1), real(operand(2))));
    return outcome_.calls.emplace_back(
        mix_integers(operand(0), operand(1), operand(2), operand(3), operand(4), operand(5)));
  }

  bool count(const ir::Instr& instr) {
    if ((operand(0) & ir::kCountedTagBits) != 0) {
      Counted& counted = *reinterpret_cast<Counted*>(operand(1));
      counted.count += instr.op == Op::Retain ? 1 : -1;
      const bool is_reference = (instr.imm & ir::kMayBeReference) != 0 && counted.collector == kCollector.reference;
      const bool leaks =
          (instr.imm & ir::kMayLeak) != 0 && ((counted.collector & kCollector.may_not_leak) == 0 || is_reference);
      if (instr.op != Op::Retain && (counted.count == 0 || leaks)) {
        outcome_.calls.push_back(instr.op == Op::ReleaseNow ? -operand(1) : operand(1));
        if (instr.op == Op::Release && counted.has_destructor) return false;
      }
    }
    return instr.op != Op::Release || !is_stressed();
  }

  const ir::Graph& graph_;
  int64_t frame_;
  int32_t countdown_;
  std::vector<uint64_t> values_;
  Ref current_;
  Outcome outcome_;
  bool is_ambiguous_ = false;
};

}  // namespace

std::optional<Outcome> evaluate(const ir::Graph& graph, void* frame, int32_t stress_countdown) {
  return Evaluator(graph, frame, stress_countdown).run();
}

}  // namespace tj::jit::testing
