// Folds constants, address arithmetic, loads and masks into the operands of the node in the making.
#include <tuple>
#include <utility>

#include "jit/backend/x64/reach.h"
#include "jit/backend/x64/selector.h"

namespace tj::jit {
namespace {

using ir::Cond;
using ir::Op;
using ir::Ref;
using ir::Width;

constexpr int64_t kMaxScale = 3;

Operand immediate(int64_t number) { return {.kind = Operand::Kind::Immediate, .number = number}; }
bool tests_bits(Cond cond) { return cond == Cond::NoBits || cond == Cond::AnyBits; }

// For operands that are not negative, at a width where their top bit may be set.
Cond to_unsigned(Cond cond) {
  switch (cond) {
    case Cond::Lt: return Cond::Below;
    case Cond::Ge: return Cond::AboveEq;
    case Cond::Le: return Cond::BelowEq;
    case Cond::Gt: return Cond::Above;
    default: return cond;
  }
}

// Whether comparing just the loaded bytes gives the same answer. 16-bit immediates are slow to decode.
bool compares_at(Width width, int64_t constant) {
  switch (width) {
    case Width::U8: return constant >= 0 && constant <= UINT8_MAX;
    case Width::U16: return constant >= 0 && constant <= INT8_MAX;
    case Width::U32: return fits_uint32(constant);
    case Width::I32: return fits_int32(constant);
    default: return true;
  }
}

}  // namespace

// If the op commutes, the second is the one that is more likely to fold.
std::pair<Ref, Ref> Selector::ordered_inputs(Ref ref) const {
  const Ref left = graph_.operand(ref, 0);
  const Ref right = graph_.operand(ref, 1);
  if (!has(graph_[ref].op, ir::kCommutes)) return {left, right};
  // An address's terms must come out alike for all its users, whatever their epochs.
  const bool is_address = folds_into_addresses(ref);
  const auto rank = [&](Ref value) {
    const Op op = graph_[value].op;
    if (ir::is_constant(op)) return is_address && !is_displacement(graph_[value].imm) ? 0 : 4;
    if (op == Op::FrameAddress) return 0;
    if (op == Op::Shl) return 3;
    return !is_address && is_foldable_word(value) ? 2 : 1;
  };
  return rank(left) > rank(right) ? std::pair(right, left) : std::pair(left, right);
}

uint8_t Selector::add_use(Ref value, Need need, Register fixed) {
  usage_[value.id].needed = true;
  result_.program.uses.push_back({value, need, fixed});
  return node_.use_count++;
}

void Selector::read_after_result(const Operand& operand) {
  for (const uint8_t use : {operand.use, operand.index_use}) {
    if (use != kNoUse) result_.program.uses[node_.first_use + use].outlasts_result = true;
  }
}

Operand Selector::held(Ref value, Need need) { return {.kind = Operand::Kind::Value, .use = add_use(value, need)}; }

Operand Selector::value_or_immediate(Ref value) {
  const std::optional<int64_t> constant = graph_.int_constant(value);
  return constant ? immediate(*constant) : held(value, Need::Anywhere);
}

Operand Selector::any_operand(Ref value) {
  if (graph_[value].op == Op::BitsToFloat && is_absorbable(value, Op::BitsToFloat)) {
    if (const Ref bits = graph_.operand(value, 0); is_foldable_word(bits)) return address(bits);
  }
  return is_foldable_word(value) ? address(value) : value_or_immediate(value);
}

// It is read after r14 or rsp has changed, so only a cell at a fixed address folds.
Operand Selector::code_operand(Ref code) {
  if (is_foldable_word(code)) {
    const Ref base = graph_.operand(code, 0);
    const std::optional<int64_t> cell = graph_.int_constant(base);
    if (cell && is_in_reach(place_, static_cast<uint64_t>(*cell) + graph_[code].imm)) return address(code);
  }
  return value_or_immediate(code);
}

// Of a load or a store.
Operand Selector::address(Ref access, int64_t extra_offset) {
  Ref base = graph_.operand(access, 0);
  Ref index;
  int64_t displacement = graph_[access].imm + extra_offset;
  if (folds_into_addresses(base)) {
    std::tie(base, index) = ordered_inputs(base);
    if (const std::optional<int64_t> term = graph_.int_constant(index); term && is_displacement(*term)) {
      displacement += *term;
      index = {};
    }
  }
  if (const std::optional<int64_t> constant = graph_.int_constant(base); constant && !index) {
    const auto absolute = static_cast<int64_t>(static_cast<uint64_t>(*constant) + displacement);
    if (is_in_reach(place_, absolute)) return {.kind = Operand::Kind::Absolute, .number = absolute};
  }
  return indexed(base, index, displacement);
}

Operand Selector::indexed(Ref base, Ref index, int64_t displacement) {
  Operand memory{.kind = Operand::Kind::Memory, .number = displacement};
  memory.use = add_use(base, graph_[base].op == Op::FrameAddress ? Need::Anywhere : Need::InRegister);
  if (!index) return memory;
  const std::optional<int64_t> count = shift_count(index);
  if (is_halved_index(index)) {
    memory.scale = kMaxScale;
  } else if (count && *count <= kMaxScale && usage_[index.id].index_uses == usage_[index.id].uses) {
    memory.scale = *count;
    index = graph_.operand(index, 0);
  }
  memory.index_use = add_use(index, Need::InRegister);
  return memory;
}

bool Selector::folds_into_addresses(Ref value) const {
  const Usage& usage = usage_[value.id];
  return usage.address_uses != 0 && usage.address_uses == usage.uses;
}

// x86 scales by at most 8, and a zval has 16 bytes. If x << 4 is only ever an index, its node makes x + x, which
// takes one instruction and not two, and each address scales that by 8.
bool Selector::is_halved_index(Ref value) const {
  const Usage& usage = usage_[value.id];
  return usage.index_uses == usage.uses && shift_count(value) == kMaxScale + 1;
}

std::optional<int64_t> Selector::shift_count(Ref value) const {
  if (graph_[value].op != Op::Shl) return std::nullopt;
  const std::optional<int64_t> count = graph_.int_constant(graph_.operand(value, 1));
  return count ? std::optional(*count & 63) : std::nullopt;
}

// Whether the node in the making can do this instruction's work in its place.
bool Selector::is_absorbable(Ref value, Op op) const {
  const Usage& usage = usage_[value.id];
  return usage.uses == 1 && usage.epoch == epoch_ && graph_[value].op == op;
}

bool Selector::is_foldable_word(Ref value) const {
  return is_foldable_load(value) && size_of(graph_[value].width) == 8;
}

void Selector::match_comparison(const ir::Instr& instr) {
  Ref left = input(0);
  Ref right = input(1);
  pattern_.cond = instr.cond;
  if (graph_[left].type == ir::Type::Float) return match_float_comparison(left, right);
  if (graph_.int_constant(left) || (graph_.is_floating(left) && !graph_.is_floating(right))) {
    std::swap(left, right);
    pattern_.cond = mirror(pattern_.cond);
  }
  const bool is_equality = pattern_.cond == Cond::Eq || pattern_.cond == Cond::Ne;
  if (is_equality && graph_.int_constant(right) == 0 && is_absorbable(left, Op::And)) {
    pattern_.cond = pattern_.cond == Cond::Eq ? Cond::NoBits : Cond::AnyBits;
    std::tie(left, right) = ordered_inputs(left);
  }
  const std::optional<int64_t> constant = graph_.int_constant(right);
  if (!constant || graph_.is_floating(left)) return match_value_comparison(left, right);
  if (tests_bits(pattern_.cond)) return match_bit_test(left, *constant);
  match_constant_comparison(left, *constant);
}

// After ucomisd, only "above" and "above or equal" are false for a NaN, so the less-than forms are turned round.
void Selector::match_float_comparison(Ref left, Ref right) {
  const Cond cond = pattern_.cond;
  const bool is_less = cond == Cond::Lt || cond == Cond::Le || cond == Cond::NotLt || cond == Cond::NotLe;
  if (is_less || (cond <= Cond::Ne && graph_.is_floating(left))) {
    std::swap(left, right);
    pattern_.cond = mirror(cond);
  }
  pattern_.width = Width::F64;
  pattern_.first = held(left);
  pattern_.second = any_operand(right);
}

void Selector::match_value_comparison(Ref left, Ref right) {
  if (is_foldable_word(left) && graph_.is_floating(right)) {
    pattern_.first = address(left);
    pattern_.second = value_or_immediate(right);
    return;
  }
  if (is_foldable_word(left)) {
    std::swap(left, right);
    pattern_.cond = mirror(pattern_.cond);
  }
  pattern_.first = held(left);
  pattern_.second = any_operand(right);
}

void Selector::match_constant_comparison(Ref left, int64_t right) {
  pattern_.second = immediate(right);
  Width width = Width::I64;
  if (graph_[left].op == Op::And && !usage_[left.id].needed && compares_at(Width::U8, right)) {
    if (const auto [value, mask] = ordered_inputs(left);
        graph_.int_constant(mask) == UINT8_MAX && !graph_.is_floating(value)) {
      // With another user, the load stays where it is.
      const bool folds = is_absorbable(left, Op::And) && is_foldable_load(value);
      pattern_.first = folds ? address(value) : held(value, Need::Anywhere);
      width = Width::U8;
    }
  } else if (graph_[left].op == Op::Load && compares_at(graph_[left].width, right)) {
    width = graph_[left].width;
    if (is_foldable_load(left)) {
      pattern_.first = address(left);
    } else if (size_of(width) < 4) {
      width = Width::U32;
    }
  }
  if (pattern_.first.kind == Operand::Kind::None) pattern_.first = held(left, Need::Anywhere);
  if (width < Width::I32) pattern_.cond = to_unsigned(pattern_.cond);
  pattern_.width = width;
}

// Sets the width and the operands, for a test that reads as few bytes as it can.
void Selector::match_bit_test(Ref left, int64_t mask) {
  const auto bits = static_cast<uint64_t>(mask);
  const int lowest_byte = bits == 0 ? 0 : std::countr_zero(bits) / 8;
  const bool in_one_byte = (bits >> (8 * lowest_byte)) <= UINT8_MAX;
  const int loaded_bytes = is_foldable_load(left) ? size_of(graph_[left].width) : 0;
  if (in_one_byte && lowest_byte < loaded_bytes) {
    pattern_.width = Width::U8;
    pattern_.first = address(left, lowest_byte);
    pattern_.second = immediate(static_cast<int64_t>(bits >> (8 * lowest_byte)));
    return;
  }
  pattern_.width = bits <= UINT8_MAX ? Width::U8 : (fits_uint32(mask) ? Width::U32 : Width::I64);
  pattern_.first = loaded_bytes >= size_of(pattern_.width)
                       ? address(left)
                       : held(left, graph_.is_floating(left) ? Need::InRegister : Need::Anywhere);
  pattern_.second = immediate(mask);
}

}  // namespace tj::jit
