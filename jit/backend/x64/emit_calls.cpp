// Calls, and reference counting with its slow paths.
#include "jit/backend/x64/emitter.h"
#include "jit/backend/x64/machine_state.h"
#include "jit/backend/x64/reach.h"

namespace tj::jit {
namespace {

using asmjit::Imm;
using ir::Op;

constexpr int32_t kCollectorOffset = 4;

}  // namespace

// Gives the register with the payload, which is loaded only if it is counted.
Register Emitter::skip_unless_counted(Label done) {
  if (const Operand& tag = pattern_->first; tag.kind != Operand::Kind::None) {
    // A test of a single byte has the mask shifted down to it.
    const int64_t mask = pattern_->width == ir::Width::U8 ? ir::kCountedTagBits >> 8 : ir::kCountedTagBits;
    test_bits(tag, {.kind = Operand::Kind::Immediate, .number = mask});
    as_.jump_if(CondCode::kZ, done);
  }
  if (const Register payload = register_of(pattern_->second); payload != kNoRegister) return payload;
  load(kScratch, pattern_->second);
  return kScratch;
}

void Emitter::emit_retain() {
  const Label done = as_.new_label();
  as_.emit(Inst::kIdInc, x86::dword_ptr(general(skip_unless_counted(done))));
  as_.bind(done);
}

void Emitter::emit_release() {
  const Label done = as_.new_label();
  const Label slow = as_.new_label();
  const Register payload = skip_unless_counted(done);
  as_.emit(Inst::kIdDec, x86::dword_ptr(general(payload)));
  as_.jump_if(CondCode::kZ, slow);
  if (const int64_t flags = graph_[node_->instr].imm; (flags & ir::kMayLeak) != 0) {
    const x86::Mem collector = x86::dword_ptr(general(payload), kCollectorOffset);
    as_.emit(Inst::kIdTest, collector, Imm(static_cast<int32_t>(options_.collector.may_not_leak)));
    as_.jump_if(CondCode::kZ, slow);
    if ((flags & ir::kMayBeReference) != 0) {
      as_.emit(Inst::kIdCmp, collector, Imm(static_cast<int32_t>(options_.collector.reference)));
      as_.jump_if(CondCode::kE, slow);
    }
  }
  as_.bind(done);
  slow_releases_.push_back({slow, done, position_, payload});
  if (pattern_->op == Op::Release) count_down_to_stress_exit();
}

// Only a region that makes other calls has aligned the stack.
bool Emitter::can_call_directly() const { return selection_.has_calls && allocation_.nodes[position_].kept == 0; }

bool Emitter::keeps_floats() const { return (allocation_.nodes[position_].kept & kSseRegisters) != 0; }

// A quiet release clears the zero flag for an exit.
void Emitter::call_release(Register payload) {
  const bool is_now = pattern_->op == Op::ReleaseNow;
  if (can_call_directly()) {
    load(kRdi, in_register(payload));
    as_.call(is_now ? reinterpret_cast<intptr_t>(routines_.calls.release_now)
                    : reinterpret_cast<intptr_t>(routines_.calls.release_quietly));
    if (pattern_->op == Op::Release) as_.emit(Inst::kIdTest, x86::al, x86::al);
    return;
  }
  load(kScratch, in_register(payload));
  if (is_now)
    return as_.call_keeping_scratch(keeps_floats() ? routines_.release_now_keeping_floats : routines_.release_now);
  as_.call_keeping_scratch(keeps_floats() ? routines_.release_quietly_keeping_floats : routines_.release_quietly);
}

void Emitter::emit_slow_releases() {
  if (!slow_releases_.empty()) as_.comment("slow paths of releases");
  for (const SlowRelease& path : slow_releases_) {
    focus(path.position);
    note_origin();
    as_.bind(path.label);
    call_release(path.payload);
    if (pattern_->op == Op::Release) {
      as_.jump_if(CondCode::kZ, path.resume);
      emit_exit();
    } else {
      as_.jump(path.resume);
    }
  }
}

void Emitter::emit_call() { as_.call(graph_[node_->instr].imm); }

void Emitter::emit_call_aside() {
  calls_aside_.push_back({as_.new_label(), as_.new_label(), position_});
  compare();
  jump_if(pattern_->cond, calls_aside_.back().label);
  if (node_->result) load(result_, location(0));
  as_.bind(calls_aside_.back().resume);
}

// Gives false, having emitted nothing, if one argument's register is needed for an earlier one.
bool Emitter::call_aside_directly(const ir::Instr& instr) {
  const std::span targets = std::span(kAsideArguments).first(instr.operands.count - ir::kFirstAsideArgument);
  RegisterSet overwritten = 0;
  for (size_t number = 0; number < targets.size(); ++number) {
    const Register from = register_at(location(1 + number));
    if (contains(overwritten, from)) return false;
    if (from != targets[number]) overwritten |= only(targets[number]);
  }
  for (size_t number = 0; number < targets.size(); ++number) load(targets[number], location(1 + number));
  as_.call(instr.imm);
  if (pattern_->op == Op::CheckIf) as_.emit(Inst::kIdTest, x86::rax, x86::rax);
  if (node_->result) load(result_, in_register(kRax));
  return true;
}

void Emitter::call_aside_by_routine(const ir::Instr& instr) {
  for (uint8_t number = 0; number < instr.operands.count - ir::kFirstAsideArgument; ++number) {
    const std::optional<int64_t> constant =
        graph_.int_constant(graph_.operand(node_->instr, ir::kFirstAsideArgument + number));
    const x86::Mem place = x86::qword_ptr(x86::rsp, aside_argument_offset(number));
    const Location from = location(1 + number);
    if (constant && fits_int32(*constant)) {
      store(place, Imm(*constant));
    } else if (register_at(from) != kNoRegister) {
      store(place, general(register_at(from)));
    } else {
      load(kScratch, from);
      store(place, general(kScratch));
    }
  }
  as_.load_integer(kScratch, instr.imm);
  as_.call_keeping_scratch(keeps_floats() ? routines_.call_aside_keeping_floats : routines_.call_aside);
  if (node_->result) load(result_, in_register(kScratch));
}

void Emitter::emit_calls_aside() {
  if (!calls_aside_.empty()) as_.comment("calls aside");
  for (const CallAside& path : calls_aside_) {
    focus(path.position);
    note_origin();
    as_.bind(path.label);
    const ir::Instr& instr = graph_[node_->instr];
    if (!can_call_directly() || !call_aside_directly(instr)) call_aside_by_routine(instr);
    if (pattern_->op == Op::CheckIf) {
      as_.jump_if(CondCode::kNZ, path.resume);
      emit_exit();
    } else {
      as_.jump(path.resume);
    }
  }
}

void Emitter::emit_frame_call() {
  const Operand& code = pattern_->second;
  const asmjit::Operand target = code.is_immediate() ? asmjit::Operand() : source(code);
  const Location frame = location(pattern_->first.use);
  const x86::Mem saved_root = x86::qword_ptr(x86::rsp, static_cast<int32_t>(allocation_.slot_count) * kSlotBytes);
  const x86::Gp root = general(kRootFrame);
  const bool is_at_offset = frame.kind == Location::Kind::FrameAddress;

  if (!is_at_offset) {
    as_.emit(Inst::kIdMov, saved_root, root);
    load(kRootFrame, frame);
  } else if (frame.index != 0) {
    as_.emit(Inst::kIdAdd, root, Imm(int32_t{frame.index}));
  }
  if (code.is_immediate()) {
    as_.call(code.number);
  } else {
    as_.emit(Inst::kIdCall, target);
  }
  if (!is_at_offset) {
    as_.emit(Inst::kIdMov, root, saved_root);
  } else if (frame.index != 0) {
    as_.emit(Inst::kIdSub, root, Imm(int32_t{frame.index}));
  }
}

}  // namespace tj::jit
