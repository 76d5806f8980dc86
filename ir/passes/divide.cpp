// Division and modulo by constants, as multiplications and shifts (Granlund and Montgomery). It walks with ranges,
// since a dividend that is small or not negative needs fewer steps.
//
// Let m = 2^p / d rounded up, and e = m * d - 2^p. If e * |x| < 2^p, then (x * m) >> p is x / d for x >= 0, and one
// less than it for x < 0.
#include "ir/passes/passes.h"
#include "ir/passes/ranges.h"

namespace tj::ir {
namespace {

using UnsignedWide = unsigned __int128;

struct Reciprocal {
  Reciprocal(uint64_t divisor, int precision)
      : shift(precision), multiplier((UnsignedWide{1} << shift) / divisor + 1) {}
  bool is_exact(uint64_t divisor, uint64_t largest) const {
    return (multiplier * divisor - (UnsignedWide{1} << shift)) * largest < UnsignedWide{1} << shift;
  }

  int shift;
  UnsignedWide multiplier;
};

// The cheapest that works: with a product that fits 64 bits, with no shift after mul.high, or with a multiplier that
// fits 63 bits. The last resort is exact for any dividend.
Reciprocal choose_reciprocal(uint64_t divisor, uint64_t largest) {
  const int width = std::bit_width(divisor);
  const int small_shift = width + static_cast<int>(std::bit_width(largest));
  if (largest < (uint64_t{1} << 31) && small_shift < 64) return {divisor, small_shift};
  for (const int shift : {64, 62 + width}) {
    if (const Reciprocal reciprocal(divisor, shift); reciprocal.is_exact(divisor, largest)) return reciprocal;
  }
  return {divisor, 63 + width};
}

uint64_t magnitude(int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; }

// Division by 0 never runs, by 1 or -1 folds, and by INT64_MIN is not worth a case.
std::optional<int64_t> reducible_divisor(const Graph& graph, Op op, std::span<const Ref> operands) {
  if (op != Op::Div && op != Op::Mod) return std::nullopt;
  const std::optional<int64_t> divisor = graph.int_constant(operands[1]);
  return divisor && magnitude(*divisor) > 1 && *divisor != INT64_MIN ? divisor : std::nullopt;
}

class Divider final : public RangeRewriter {
 public:
  using RangeRewriter::RangeRewriter;

 private:
  std::optional<Ref> rewrite(const Draft& draft, Ref /*self*/) override {
    const std::optional<int64_t> divisor = reducible_divisor(graph_, draft.instr.op, draft.operands());
    if (!divisor) return std::nullopt;
    const Ref dividend = draft.refs[0];
    const auto positive = static_cast<int64_t>(magnitude(*divisor));
    const std::optional<int> power = exact_log2(positive);
    Ref result = power ? shift_towards_zero(dividend, *power) : multiply_by_reciprocal(dividend, positive);
    if (draft.instr.op == Op::Mod) {
      result = emit(Op::Sub, {dividend, emit(Op::Mul, result, positive)});
    } else if (*divisor < 0) {
      result = emit(Op::Mul, result, -1);
    }
    facts_.narrow_to(result, folder_.result_range(draft));
    return result;
  }

  Ref shift_towards_zero(Ref dividend, int count) {
    const Ref bias = emit(Op::Shr, count == 1 ? dividend : emit(Op::Sar, dividend, 63), 64 - count);
    return emit(Op::Sar, emit(Op::Add, {dividend, bias}), count);
  }

  Ref multiply_by_reciprocal(Ref dividend, int64_t divisor) {
    const Range range = folder_.range(dividend);
    const Reciprocal reciprocal = choose_reciprocal(divisor, std::max(magnitude(range.min), magnitude(range.max)));
    const auto multiplier = static_cast<int64_t>(reciprocal.multiplier);
    Ref product = emit(reciprocal.shift < 64 ? Op::Mul : Op::MulHigh, dividend, multiplier);
    // mul.high took a multiplier of 64 bits for 2^64 less than it is.
    if (multiplier < 0) product = emit(Op::Add, {product, dividend});
    const Ref rounded_down = emit(Op::Sar, product, reciprocal.shift % 64);
    return emit(Op::Sub, {rounded_down, emit(Op::Sar, dividend, 63)});
  }
};

bool has_reducible_division(const Graph& graph) {
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    for (const Ref ref : graph.block(id).instrs) {
      if (reducible_divisor(graph, graph[ref].op, graph.operands(ref))) return true;
    }
  }
  return false;
}

}  // namespace

bool divide(Graph& graph) {
  if (!has_reducible_division(graph)) return false;
  const Cfg cfg(graph);
  Divider(graph, cfg).run();
  return true;
}

}  // namespace tj::ir
