// Operands, moves, arithmetic and comparisons. A node has kScratch for one operand that no instruction can encode.
#include <algorithm>

#include "jit/backend/x64/emitter.h"
#include "jit/backend/x64/reach.h"

namespace tj::jit {
namespace {

using asmjit::Imm;
using ir::Cond;
using ir::Op;
using ir::Width;
using Kind = Location::Kind;

// The rounding modes of roundsd, with the inexact exception suppressed.
constexpr int kRoundDown = 9, kRoundUp = 10;

Inst integer_inst(Op op) {
  switch (op) {
    case Op::Add:
    case Op::AddChecked: return Inst::kIdAdd;
    case Op::Sub:
    case Op::SubChecked: return Inst::kIdSub;
    case Op::And: return Inst::kIdAnd;
    case Op::Or: return Inst::kIdOr;
    case Op::Xor: return Inst::kIdXor;
    default: return Inst::kIdImul;
  }
}

// Without and with AVX.
std::pair<Inst, Inst> float_insts(Op op) {
  switch (op) {
    case Op::FAdd: return {Inst::kIdAddsd, Inst::kIdVaddsd};
    case Op::FSub: return {Inst::kIdSubsd, Inst::kIdVsubsd};
    case Op::FMul: return {Inst::kIdMulsd, Inst::kIdVmulsd};
    default: return {Inst::kIdDivsd, Inst::kIdVdivsd};
  }
}

// Without and with BMI2.
std::pair<Inst, Inst> shift_insts(Op op) {
  if (op == Op::Shl) return {Inst::kIdShl, Inst::kIdShlx};
  return op == Op::Sar ? std::pair(Inst::kIdSar, Inst::kIdSarx) : std::pair(Inst::kIdShr, Inst::kIdShrx);
}

int64_t truncate(int64_t value, uint32_t bytes) {
  const uint32_t unused_bits = 64 - 8 * bytes;
  return (value << unused_bits) >> unused_bits;
}

x86::Mem stack_slot(Location slot, uint32_t bytes = 8) { return x86::ptr(x86::rsp, slot.index, bytes); }

}  // namespace

Register Emitter::register_of(const Operand& operand) const {
  return operand.kind == Operand::Kind::Value ? register_at(location(operand.use)) : kNoRegister;
}

bool Emitter::addresses_with(const Operand& operand, Register reg) const {
  return operand.kind == Operand::Kind::Memory &&
         (register_at(location(operand.use)) == reg ||
          (operand.index_use != kNoUse && register_at(location(operand.index_use)) == reg));
}

x86::Mem Emitter::memory(const Operand& operand, uint32_t bytes) {
  if (operand.kind == Operand::Kind::Absolute) return as_.memory_at(operand.number, bytes);
  const Location base = location(operand.use);
  const bool in_frame = base.kind == Kind::FrameAddress;
  const x86::Gp base_register = general(in_frame ? kRootFrame : base.index);
  const auto displacement = static_cast<int32_t>(operand.number + (in_frame ? base.index : 0));
  if (operand.index_use == kNoUse) return x86::ptr(base_register, displacement, bytes);
  return x86::ptr(base_register, general(location(operand.index_use).index), operand.scale, displacement, bytes);
}

x86::Mem Emitter::float_constant(Location constant) {
  constant_labels_.resize(graph_.instr_count());
  Label& label = constant_labels_[constant.index];
  if (!label) {
    label = as_.new_label();
    constants_.push_back({static_cast<uint32_t>(constant.index)});
  }
  return as_.memory_at(label, 8);
}

// A register or memory, never an immediate.
asmjit::Operand Emitter::source(Location from, uint32_t bytes, Flags flags) {
  if (from.kind == Kind::General) return general(from.index, bytes);
  if (from.kind == Kind::Float) return x86::xmm(from.index);
  if (from.kind == Kind::Stack) return stack_slot(from, bytes);
  if (from == Location{Kind::FrameAddress, 0}) return general(kRootFrame, bytes);
  if (from.kind == Kind::Constant && graph_[{static_cast<uint32_t>(from.index)}].type == ir::Type::Float) {
    return float_constant(from);
  }
  load(kScratch, from, flags);
  return general(kScratch, bytes);
}

asmjit::Operand Emitter::source(const Operand& operand, uint32_t bytes) {
  if (operand.kind == Operand::Kind::Value) return source(location(operand.use), bytes);
  if (operand.is_memory()) return memory(operand, bytes);
  if (const int64_t number = truncate(operand.number, bytes); fits_int32(number)) return Imm(number);
  as_.load_integer(kScratch, operand.number);
  return general(kScratch);
}

asmjit::Operand Emitter::register_or_memory(const Operand& operand) {
  if (!operand.is_immediate()) return source(operand);
  as_.load_integer(kScratch, operand.number);
  return general(kScratch);
}

asmjit::Operand Emitter::register_or_immediate(const Operand& operand, uint32_t bytes) {
  if (operand.kind != Operand::Kind::Value || location(operand.use).kind != Kind::Stack) return source(operand, bytes);
  load(kScratch, operand);
  return general(kScratch, bytes);
}

void Emitter::move(Location to, Location from, Flags flags) {
  if (to.kind != Kind::Stack) return load(register_at(to), from, flags);
  if (from.kind != Kind::Constant) return store(stack_slot(to), source(from, 8));
  const int64_t bits = graph_[{static_cast<uint32_t>(from.index)}].imm;
  store(stack_slot(to), source(Operand{.kind = Operand::Kind::Immediate, .number = bits}));
}

void Emitter::store(const x86::Mem& to, const asmjit::Operand& from) {
  as_.emit(x86::Reg::isXmm(from) ? vector_inst(Inst::kIdMovsd, Inst::kIdVmovsd) : Inst::kIdMov, to, from);
}

void Emitter::load(Register to, Location from, Flags flags) {
  if (register_at(from) == to) return;
  if (to >= kXmm0) return load_sse(to, from);
  if (from.kind == Kind::Constant) {
    as_.load_integer(to, graph_[{static_cast<uint32_t>(from.index)}].imm, flags);
  } else if (from.kind == Kind::FrameAddress && from.index != 0) {
    as_.emit(Inst::kIdLea, general(to), x86::ptr(general(kRootFrame), from.index));
  } else {
    const Inst inst = from.kind == Kind::Float ? vector_inst(Inst::kIdMovq, Inst::kIdVmovq) : Inst::kIdMov;
    as_.emit(inst, general(to), source(from, 8));
  }
}

void Emitter::load_sse(Register to, Location from) {
  if (from.kind == Kind::Constant && graph_[{static_cast<uint32_t>(from.index)}].imm == 0) {
    return emit_vector(Inst::kIdXorps, Inst::kIdVxorps, to, sse(to));
  }
  const asmjit::Operand value = from.kind == Kind::Constant ? float_constant(from) : source(from, 8);
  Inst inst = vector_inst(Inst::kIdMovsd, Inst::kIdVmovsd);
  if (from.kind == Kind::Float) inst = vector_inst(Inst::kIdMovaps, Inst::kIdVmovaps);
  if (x86::Reg::isGp(value)) inst = vector_inst(Inst::kIdMovq, Inst::kIdVmovq);
  as_.emit(inst, sse(to), value);
}

void Emitter::load(Register to, const Operand& from) {
  if (from.kind == Operand::Kind::Value) return load(to, location(from.use));
  if (from.is_immediate()) return as_.load_integer(to, from.number);
  if (to < kXmm0) return as_.emit(Inst::kIdMov, general(to), memory(from, 8));
  as_.emit(vector_inst(Inst::kIdMovsd, Inst::kIdVmovsd), sse(to), memory(from, 8));
}

// In place, in either encoding.
void Emitter::emit_vector(Inst plain, Inst with_avx, Register to, const asmjit::Operand& from,
                          const asmjit::Operand& mode) {
  if (options_.cpu.has_three_operand_floats) return as_.emit(with_avx, sse(to), sse(to), from, mode);
  as_.emit(plain, sse(to), from, mode);
}

void Emitter::emit_move() {
  const uint32_t bytes = size_of(pattern_->width);
  if (bytes == 8) return load(result_, pattern_->first);
  const asmjit::Operand from = source(pattern_->first, bytes);
  if (pattern_->width == Width::I32) return as_.emit(Inst::kIdMovsxd, general(result_), from);
  as_.emit(bytes == 4 ? Inst::kIdMov : Inst::kIdMovzx, general(result_, 4), from);
}

void Emitter::emit_store() {
  const uint32_t bytes = size_of(pattern_->width);
  store(memory(pattern_->first, bytes), register_or_immediate(pattern_->second, bytes));
}

void Emitter::emit_update() {
  const uint32_t bytes = size_of(pattern_->width);
  as_.emit(integer_inst(pattern_->op), memory(pattern_->first, bytes), register_or_immediate(pattern_->second, bytes));
}

void Emitter::emit_address() { as_.emit(Inst::kIdLea, general(result_), memory(pattern_->first, 0)); }

void Emitter::emit_binary() {
  const Op op = pattern_->op;
  const bool is_checked = node_->snapshot != ir::kNoSnapshot;
  if (is_checked) count_down_to_stress_exit();
  if (emit_three_address()) {
    if (is_checked) as_.jump_if(CondCode::kO, exit_stub());
    return;
  }
  const Operand* left = &pattern_->first;
  const Operand* right = &pattern_->second;
  // Selection keeps the result apart from the second operand unless the op commutes.
  if (register_of(*left) != result_ && (register_of(*right) == result_ || addresses_with(*right, result_))) {
    std::swap(left, right);
  }
  const bool in_place = register_of(*left) == result_;
  const uint32_t bytes = op == Op::And && right->is_immediate() && fits_uint32(right->number) ? 4 : 8;
  load(result_, *left);
  const Inst inst = integer_inst(op);
  const asmjit::Operand operand = inst == Inst::kIdImul ? register_or_memory(*right) : source(*right, bytes);
  as_.emit(inst, general(result_, bytes), operand);
  if (!is_checked) return;

  const Location* const snapshot =
      allocation_.snapshot_locations.data() + allocation_.nodes[position_].first_snapshot_location;
  const size_t values = graph_.snapshot_values(node_->snapshot).size();
  if (!in_place || std::count(snapshot, snapshot + values, in_register(result_)) == 0) {
    return as_.jump_if(CondCode::kO, exit_stub());
  }
  stubs_.push_back({as_.new_label(), position_, op == Op::AddChecked ? Inst::kIdSub : Inst::kIdAdd, operand});
  as_.jump_if(CondCode::kO, stubs_.back().label);
}

bool Emitter::emit_three_address() {
  const Op op = pattern_->op;
  const Operand& right = pattern_->second;
  const bool has_immediate = right.is_immediate() && fits_int32(right.number) && right.number != INT32_MIN;
  if ((op == Op::Mul || op == Op::MulChecked) && has_immediate) {
    as_.emit(Inst::kIdImul, general(result_), register_or_memory(pattern_->first), Imm(right.number));
    return true;
  }
  const Register base = register_of(pattern_->first);
  const Register index = register_of(right);
  if (base == kNoRegister || base == result_ || index == result_) return false;
  if ((op == Op::Add || op == Op::Sub) && has_immediate) {
    const auto displacement = static_cast<int32_t>(op == Op::Add ? right.number : -right.number);
    as_.emit(Inst::kIdLea, general(result_), x86::ptr(general(base), displacement));
    return true;
  }
  if (op != Op::Add || index == kNoRegister) return false;
  as_.emit(Inst::kIdLea, general(result_), x86::ptr(general(base), general(index)));
  return true;
}

void Emitter::emit_shift() {
  const auto [plain, with_bmi2] = shift_insts(pattern_->op);
  const Register count = register_of(pattern_->second);
  if (count != kNoRegister && options_.cpu.shifts_by_any_register) {
    return as_.emit(with_bmi2, general(result_), source(pattern_->first), general(count));
  }
  load(result_, pattern_->first);
  if (count == kNoRegister) return as_.emit(plain, general(result_), Imm(pattern_->second.number));
  if (count == kRcx) return as_.emit(plain, general(result_), x86::cl);
  // The count must be in cl. Whatever rcx holds, the result included, waits in kScratch.
  load(kScratch, in_register(kRcx));
  load(kRcx, in_register(count));
  as_.emit(plain, general(result_ == kRcx ? kScratch : result_), x86::cl);
  load(kRcx, in_register(kScratch));
}

void Emitter::emit_wide() {
  asmjit::Operand operand = register_or_memory(pattern_->first);
  if (pattern_->op == Op::MulHigh) return as_.emit(Inst::kIdImul, operand);
  if (register_of(pattern_->first) == kRdx) {
    load(kScratch, pattern_->first);
    operand = general(kScratch);
  }
  as_.emit(Inst::kIdCqo);
  as_.emit(Inst::kIdIdiv, operand);
}

void Emitter::emit_float_binary() {
  const auto [plain, with_avx] = float_insts(pattern_->op);
  const Operand* left = &pattern_->first;
  const Operand* right = &pattern_->second;
  if (options_.cpu.has_three_operand_floats) return as_.emit(with_avx, sse(result_), source(*left), source(*right));
  if (register_of(*right) == result_) std::swap(left, right);
  load(result_, *left);
  as_.emit(plain, sse(result_), source(*right));
}

// These keep the upper half of their destination, so they work in place and wait for no older value there.
void Emitter::emit_float_unary() {
  load(result_, pattern_->first);
  if (pattern_->op == Op::FSqrt) return emit_vector(Inst::kIdSqrtsd, Inst::kIdVsqrtsd, result_, sse(result_));
  if (pattern_->op == Op::FAbs) {
    if (!magnitude_mask_) magnitude_mask_ = as_.new_label();
    return emit_vector(Inst::kIdAndps, Inst::kIdVandps, result_, as_.memory_at(magnitude_mask_, 16));
  }
  const Imm mode(pattern_->op == Op::FFloor ? kRoundDown : kRoundUp);
  emit_vector(Inst::kIdRoundsd, Inst::kIdVroundsd, result_, sse(result_), mode);
}

void Emitter::emit_int_to_float() {
  emit_vector(Inst::kIdXorps, Inst::kIdVxorps, result_,
              sse(result_));  // or it would wait for the register's last value
  emit_vector(Inst::kIdCvtsi2sd, Inst::kIdVcvtsi2sd, result_, register_or_memory(pattern_->first));
}

void Emitter::emit_float_to_int() {
  as_.emit(vector_inst(Inst::kIdCvttsd2si, Inst::kIdVcvttsd2si), general(result_), source(pattern_->first));
}

void Emitter::emit_compare() {
  as_.load_integer(result_, 0);
  as_.emit(x86::Inst::setccFromCond(compare_to_one_flag()), general(result_, 1));
}

void Emitter::emit_select() {
  CondCode condition = compare_to_one_flag();
  Location chosen = location(0);
  Location otherwise = location(1);
  if (register_at(chosen) == result_ || (is_floating(chosen) && register_at(otherwise) != result_)) {
    std::swap(chosen, otherwise);
    condition = x86::negateCond(condition);
  }
  load(result_, otherwise, Flags::Keep);
  as_.emit(x86::Inst::cmovccFromCond(condition), general(result_), source(chosen, 8, Flags::Keep));
}

void Emitter::compare() {
  const Operand& left = pattern_->first;
  const Operand& right = pattern_->second;
  if (pattern_->width == Width::F64) {
    return as_.emit(vector_inst(Inst::kIdUcomisd, Inst::kIdVucomisd), source(left), source(right));
  }
  if (pattern_->cond == Cond::NoBits || pattern_->cond == Cond::AnyBits) return test_bits(left, right);
  const uint32_t bytes = size_of(pattern_->width);
  const asmjit::Operand value = source(left, bytes);
  // Both leave the same flags.
  if (value.isReg() && right.is_immediate() && right.number == 0) return as_.emit(Inst::kIdTest, value, value);
  as_.emit(Inst::kIdCmp, value, source(right, bytes));
}

void Emitter::test_bits(const Operand& value, const Operand& mask) {
  const bool is_second_byte = mask.is_immediate() && mask.number == 0xff00;
  if (const Register reg = register_of(value); is_second_byte && reg <= kRbx) {
    return as_.emit(Inst::kIdTest, x86::gpb_hi(reg), x86::gpb_hi(reg));
  }
  const uint32_t bytes = size_of(pattern_->width);
  const asmjit::Operand left = source(value, bytes);
  const asmjit::Operand right = source(mask, bytes);
  as_.emit(Inst::kIdTest, right.isMem() ? right : left, right.isMem() ? left : right);
}

CondCode Emitter::compare_to_one_flag() {
  compare();
  if (pattern_->width == Width::F64 && pattern_->cond <= Cond::Ne) {
    const Label ordered = as_.new_label();
    as_.jump_if(CondCode::kNP, ordered);
    as_.emit(Inst::kIdTest, x86::rsp, x86::rsp);  // clears the zero flag, which a NaN has set
    as_.bind(ordered);
  }
  return condition_code(pattern_->cond);
}

CondCode Emitter::condition_code(Cond cond) const {
  const bool is_float = pattern_->width == Width::F64;
  switch (cond) {
    case Cond::Eq:
    case Cond::NoBits: return CondCode::kE;
    case Cond::Ne:
    case Cond::AnyBits: return CondCode::kNE;
    case Cond::Lt: return CondCode::kL;
    case Cond::Le: return CondCode::kLE;
    case Cond::Gt: return is_float ? CondCode::kA : CondCode::kG;
    case Cond::Ge: return is_float ? CondCode::kAE : CondCode::kGE;
    case Cond::Below:
    case Cond::NotGe: return CondCode::kB;
    case Cond::BelowEq:
    case Cond::NotGt: return CondCode::kBE;
    case Cond::Above: return CondCode::kA;
    case Cond::AboveEq: return CondCode::kAE;
    default: throw ir::InternalError("selection turns a float's less-than round");
  }
}

}  // namespace tj::jit
