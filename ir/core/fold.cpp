// Picks the rules for an op, and has those for floats, conversions and memory.
#include "ir/core/fold.h"

#include <cmath>

namespace tj::ir {
namespace {

int64_t truncate(double value) { return value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN; }

// Only then is the reciprocal exact, so that the product rounds as the quotient does.
bool has_exact_reciprocal(double value) {
  int exponent = 0;
  return std::isnormal(value) && std::isnormal(1 / value) && std::fabs(std::frexp(value, &exponent)) == 0.5;
}

}  // namespace

std::optional<Ref> Folder::fold(Draft& draft) {
  for (Ref& operand : draft.operands()) operand = sharpen(operand);
  const Op op = draft.instr.op;
  if (has(op, kCompares)) return fold_comparison(draft);
  if (has(op, kCommutes) && is_constant(graph_[draft.refs[0]].op)) std::swap(draft.refs[0], draft.refs[1]);
  if (has_width(op)) {
    fold_address(draft);
    return std::nullopt;
  }
  if (counts_references(op) && (range(draft.refs[0]).bits & kCountedTagBits) == 0) return Ref{};
  if (has(op, kFloating | kVariadic | kWrites) || info(op).result == Type::Void) return std::nullopt;
  if (draft.operands().size() == 1) return fold_unary(draft);
  return info(op).result == Type::Float ? fold_float_binary(draft) : fold_integer(draft);
}

void Folder::make_room() {
  constexpr uint32_t kSpare = 64;
  ranges_.resize(graph_.instr_count() + kSpare);
}

Range Folder::computed_range(const Draft& draft) const {
  if (draft.instr.op == Op::Select) return unite(range(draft.refs[2]), range(draft.refs[3]));
  if (draft.operands().size() != 2) return {};
  const std::array ranges = {range(draft.refs[0]), range(draft.refs[1])};
  // Most sums are addresses.
  if (draft.instr.op == Op::Add && ranges[0] == Range{}) return {};
  return range_of(draft.instr, ranges);
}

std::optional<Ref> Folder::become(Draft& draft, Op op, Ref left, Ref right) {
  draft.instr.op = op;
  draft.instr.operands.count = 2;
  if (!has(op, kMayExit)) draft.instr.snapshot = kNoSnapshot;
  draft.refs[0] = left;
  draft.refs[1] = right;
  return fold(draft);
}

std::optional<Ref> Folder::become(Draft& draft, Op op, Ref left, int64_t right) {
  return become(draft, op, left, graph_.integer(right));
}

// There is no rule for x + 0.0: -0.0 + 0.0 is +0.0, and PHP prints the two differently.
std::optional<Ref> Folder::fold_float_binary(Draft& draft) {
  const Op op = draft.instr.op;
  const Ref left = draft.refs[0];
  const std::optional<double> right = graph_.float_constant(draft.refs[1]);
  if (!right) return std::nullopt;
  if (const std::optional<double> constant = graph_.float_constant(left)) {
    switch (op) {
      case Op::FAdd: return graph_.real(*constant + *right);
      case Op::FSub: return graph_.real(*constant - *right);
      case Op::FMul: return graph_.real(*constant * *right);
      case Op::FDiv: return graph_.real(*constant / *right);
      default: return std::nullopt;
    }
  }
  if (op == Op::FMul && *right == 1) return left;
  if (op == Op::FMul && *right == 2) return become(draft, Op::FAdd, left, left);
  if (op == Op::FDiv && has_exact_reciprocal(*right)) return become(draft, Op::FMul, left, graph_.real(1 / *right));
  return std::nullopt;
}

std::optional<Ref> Folder::fold_unary(const Draft& draft) {
  const Op op = draft.instr.op;
  const Ref operand = draft.refs[0];
  const Op inner = graph_[operand].op;
  if ((op == Op::BitsToFloat && inner == Op::FloatToBits) || (op == Op::FloatToBits && inner == Op::BitsToFloat)) {
    return graph_.operand(operand, 0);
  }
  if (!is_constant(inner)) return std::nullopt;
  const int64_t bits = graph_[operand].imm;
  const auto real = std::bit_cast<double>(bits);
  switch (op) {
    case Op::FSqrt: return graph_.real(std::sqrt(real));
    case Op::FAbs: return graph_.real(std::fabs(real));
    case Op::FFloor: return graph_.real(std::floor(real));
    case Op::FCeil: return graph_.real(std::ceil(real));
    case Op::IntToFloat: return graph_.real(static_cast<double>(bits));
    case Op::FloatToInt: return graph_.integer(truncate(real));
    case Op::BitsToFloat: return graph_.real(real);
    case Op::FloatToBits: return graph_.integer(bits);
    default: return std::nullopt;
  }
}

// All accesses to the frame get one base, so that their offsets tell them apart.
void Folder::fold_address(Draft& draft) {
  const Ref base = draft.refs[0];
  std::optional<WithConstant> sum = match(base, Op::Add);
  if (graph_[base].op == Op::FrameAddress && graph_[base].imm != 0) {
    const int64_t offset = graph_[base].imm;
    sum = {graph_.frame_address(0), offset};
  }
  if (int32_t offset = 0; sum && !__builtin_add_overflow(draft.instr.imm, sum->constant, &offset)) {
    draft.refs[0] = sharpen(sum->left);
    draft.instr.imm = offset;
  }
}

}  // namespace tj::ir
