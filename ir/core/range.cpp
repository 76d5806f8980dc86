#include "ir/core/range.h"

#include <algorithm>

namespace tj::ir {
namespace {

using Wide = __int128;

// Bounds of a result before it wraps.
struct Exact {
  Wide min;
  Wide max;
  bool fits() const { return INT64_MIN <= min && max <= INT64_MAX; }
};

Exact product(const Range& left, const Range& right) {
  const auto [min, max] = std::minmax(
      {Wide{left.min} * right.min, Wide{left.min} * right.max, Wide{left.max} * right.min, Wide{left.max} * right.max});
  return {min, max};
}

Exact exact_result(Op op, const Range& left, const Range& right) {
  if (op == Op::Add || op == Op::AddChecked) return {Wide{left.min} + right.min, Wide{left.max} + right.max};
  if (op == Op::Sub || op == Op::SubChecked) return {Wide{left.min} - right.max, Wide{left.max} - right.min};
  return product(left, right);
}

Range wrapped(const Exact& exact) { return exact.fits() ? Range::between(exact.min, exact.max) : Range{}; }

Range clamped(const Exact& exact) {
  return Range::between(std::clamp<Wide>(exact.min, INT64_MIN, INT64_MAX),
                        std::clamp<Wide>(exact.max, INT64_MIN, INT64_MAX));
}

Range with_bits(uint64_t bits) { return Range::between(INT64_MIN, INT64_MAX, bits); }

Range shifted(Op op, const Range& value, Range count) {
  if (count.min < 0 || count.max > 63) count = Range::between(0, 63);
  if (op == Op::Shl) {
    if (count.max == 63) return {};
    const Range range = wrapped(product(value, {int64_t{1} << count.min, int64_t{1} << count.max}));
    return count.is_constant() ? intersect(range, with_bits(value.bits << count.min)) : range;
  }
  if (op == Op::Shr && value.min < 0) return with_bits(~uint64_t{0} >> count.min);
  return Range::between(std::min(value.min >> count.min, value.min >> count.max),
                        std::max(value.max >> count.min, value.max >> count.max));
}

Range masked(const Range& left, const Range& right) {
  const int64_t max = std::min(left.min >= 0 ? left.max : INT64_MAX, right.min >= 0 ? right.max : INT64_MAX);
  return Range::between(INT64_MIN, max, left.bits & right.bits);
}

Range quotient(const Range& dividend, const Range& divisor) {
  if (divisor.min <= 0) return {};
  return Range::between(std::min(dividend.min / divisor.min, dividend.min / divisor.max),
                        std::max(dividend.max / divisor.min, dividend.max / divisor.max));
}

// It has the dividend's sign, and is nearer to 0 than the divisor.
Range remainder(const Range& dividend, const Range& divisor) {
  const auto limit = static_cast<int64_t>(std::max({-Wide{divisor.min}, Wide{divisor.max}, Wide{1}}) - 1);
  return Range::between(std::clamp<int64_t>(dividend.min, -limit, 0), std::clamp<int64_t>(dividend.max, 0, limit));
}

Range at_most(const Range& range, Wide max) {
  return max < range.min || max >= range.max ? range : intersect(range, {INT64_MIN, static_cast<int64_t>(max)});
}

Range at_least(const Range& range, Wide min) {
  return min > range.max || min <= range.min ? range : intersect(range, {static_cast<int64_t>(min), INT64_MAX});
}

}  // namespace

Range Range::between(int64_t min, int64_t max, uint64_t bits) {
  if (min >= 0) bits &= (uint64_t{1} << std::bit_width(static_cast<uint64_t>(max) & INT64_MAX)) - 1;
  if (static_cast<int64_t>(bits) >= 0) {
    min = std::max<int64_t>(min, 0);
    max = std::min(max, static_cast<int64_t>(bits));
  }
  return min == max ? exactly(min) : Range{min, max, bits};
}

Range unite(const Range& left, const Range& right) {
  return {std::min(left.min, right.min), std::max(left.max, right.max), left.bits | right.bits};
}

Range intersect(const Range& left, const Range& right) {
  const Range both =
      Range::between(std::max(left.min, right.min), std::min(left.max, right.max), left.bits & right.bits);
  return both.min <= both.max ? both : left;
}

Range range_of(const Instr& instr, std::span<const Range> operands) {
  switch (instr.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return wrapped(exact_result(instr.op, operands[0], operands[1]));
    case Op::AddChecked:
    case Op::SubChecked:
    case Op::MulChecked: return clamped(exact_result(instr.op, operands[0], operands[1]));
    case Op::And: return masked(operands[0], operands[1]);
    case Op::Or:
    case Op::Xor: return with_bits(operands[0].bits | operands[1].bits);
    case Op::Shl:
    case Op::Sar:
    case Op::Shr: return shifted(instr.op, operands[0], operands[1]);
    case Op::Div: return quotient(operands[0], operands[1]);
    case Op::Mod: return remainder(operands[0], operands[1]);
    case Op::Compare: return {0, 1, 1};
    case Op::Select: return unite(operands[2], operands[3]);
    case Op::Load: return range_of(instr.width);
    default: return {};
  }
}

bool may_overflow(Op op, const Range& left, const Range& right) { return !exact_result(op, left, right).fits(); }

Range narrow(const Range& left, Cond cond, const Range& right) {
  switch (cond) {
    case Cond::Eq: return intersect(left, right);
    case Cond::Ne:
      if (!right.is_constant()) return left;
      if (left.min == right.min) return at_least(left, Wide{left.min} + 1);
      return left.max == right.min ? at_most(left, Wide{left.max} - 1) : left;
    case Cond::Lt: return at_most(left, Wide{right.max} - 1);
    case Cond::Le: return at_most(left, right.max);
    case Cond::Gt: return at_least(left, Wide{right.min} + 1);
    case Cond::Ge: return at_least(left, right.min);
    // Without a sign, negative numbers are the largest.
    case Cond::Below: return right.min < 0 ? left : narrow(at_least(left, 0), Cond::Lt, right);
    case Cond::BelowEq: return right.min < 0 ? left : narrow(at_least(left, 0), Cond::Le, right);
    case Cond::Above: return left.min < 0 ? left : narrow(left, Cond::Gt, at_least(right, 0));
    case Cond::AboveEq: return left.min < 0 ? left : narrow(left, Cond::Ge, right);
    case Cond::NoBits: return right.is_constant() ? intersect(left, with_bits(~right.bits)) : left;
    default: return left;
  }
}

}  // namespace tj::ir
