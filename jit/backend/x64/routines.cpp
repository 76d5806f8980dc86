#include "jit/backend/routines.h"

#include <elf.h>

#include <algorithm>
#include <cstddef>

#include "ir/core/ops.h"
#include "jit/backend/unwinding.h"
#include "jit/backend/x64/assembler.h"
#include "jit/backend/x64/machine_state.h"

namespace tj::jit {
namespace {

using asmjit::Imm;
using x86::r11, x86::r14, x86::rax, x86::rbp, x86::rdi, x86::rdx, x86::rsi, x86::rsp;

constexpr int32_t kWord = 8;
constexpr std::array<Register, 6> kSavedByEnter = {kRbp, kRbx, kR12, kR13, kRootFrame, kR15};

// The psABI's number for a general register.
constexpr uint8_t dwarf_number(Register reg) {
  constexpr std::array<uint8_t, 16> kNumbers = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  return kNumbers[reg];
}

class RoutineWriter {
 public:
  explicit RoutineWriter(Assembler& assembler) : as_(assembler), back_in_enter_(as_.new_label()) {}

  Label enter() {
    const Label start = begin();
    for (const Register reg : kSavedByEnter) {
      as_.emit(Inst::kIdPush, general(reg));
      if (reg == kRbp) as_.emit(Inst::kIdMov, rbp, rsp);
    }
    as_.emit(Inst::kIdPush, rax);  // aligns the stack
    as_.emit(Inst::kIdMov, r14, rdi);
    as_.emit(Inst::kIdCall, rsi);
    as_.bind(back_in_enter_);
    as_.emit(Inst::kIdPop, rdx);
    for (auto reg = kSavedByEnter.rbegin(); reg != kSavedByEnter.rend(); ++reg) as_.emit(Inst::kIdPop, general(*reg));
    as_.emit(Inst::kIdRet);
    return start;
  }

  Label uncompiled(int64_t call_uncompiled) {
    const Label start = begin();
    const Label has_run = as_.new_label();
    as_.emit(Inst::kIdMov, rsi, x86::qword_ptr(rsp));
    call_with_frame(call_uncompiled);
    as_.emit(Inst::kIdTest, rax, rax);
    as_.jump_if(CondCode::kZ, has_run);
    as_.emit(Inst::kIdJmp, rax);
    as_.bind(has_run);
    as_.emit(Inst::kIdRet);
    return start;
  }

  Label leave(int64_t finish_call) {
    const Label start = begin();
    const Label called_by_region = as_.new_label();
    as_.emit(Inst::kIdLea, r11, as_.memory_at(back_in_enter_, 0));
    as_.emit(Inst::kIdCmp, x86::qword_ptr(rsp), r11);
    as_.jump_if(CondCode::kNE, called_by_region);
    as_.emit(Inst::kIdRet);
    as_.bind(called_by_region);
    as_.emit(Inst::kIdMov, rsi, rax);
    call_with_frame(finish_call);
    as_.load_integer(kRax, 0);
    as_.emit(Inst::kIdRet);
    return start;
  }

  // The stub's call has already pushed MachineState::return_address.
  Label exit(int64_t take_exit, Label leave) {
    constexpr int32_t kRegisterBytes = offsetof(MachineState, return_address);
    constexpr int32_t kStateBytes = sizeof(MachineState);
    static_assert(kRegisterBytes == kRegisterCount * kWord && kStateBytes == kRegisterBytes + kWord);
    const Label start = begin();
    as_.emit(Inst::kIdSub, rsp, Imm(kRegisterBytes));
    for (const Register reg : Each{kGeneralRegisters & ~only(kRsp)}) {
      as_.emit(Inst::kIdMov, x86::qword_ptr(rsp, reg * kWord), general(reg));
    }
    for (const Register reg : Each{kSseRegisters}) as_.emit(Inst::kIdMovsd, x86::qword_ptr(rsp, reg * kWord), sse(reg));
    as_.emit(Inst::kIdLea, x86::rbx, x86::ptr(rsp, kStateBytes));
    as_.emit(Inst::kIdMov, x86::qword_ptr(rsp, kRsp * kWord), x86::rbx);
    as_.emit(Inst::kIdMov, rdi, rsp);
    as_.emit(Inst::kIdAnd, rsp, Imm(-kStackAlignment));
    as_.call(take_exit);
    as_.emit(Inst::kIdLea, rsp, x86::ptr(x86::rbx, rdx, 0, -kWord));
    // This is the caller's rbp if the region keeps a frame pointer. If not, nobody relies on rbp.
    as_.emit(Inst::kIdPop, rbp);
    // A return, not a jump, so that the stub's call is matched and the processor predicts the returns after it.
    as_.emit(Inst::kIdLea, r11, as_.memory_at(leave, 0));
    as_.emit(Inst::kIdPush, r11);
    as_.emit(Inst::kIdRet);
    return start;
  }

  Label release(int64_t function, RegisterSet saved) {
    const Label start = begin();
    const int32_t bytes = std::popcount(saved) * kWord;
    as_.emit(Inst::kIdPush, rbp);
    as_.emit(Inst::kIdMov, rbp, rsp);
    as_.emit(Inst::kIdSub, rsp, Imm(bytes));
    as_.emit(Inst::kIdAnd, rsp, Imm(-kStackAlignment));
    transfer_registers(saved, Direction::Save);
    as_.emit(Inst::kIdMov, rdi, r11);
    as_.call(function);
    as_.emit(Inst::kIdTest, x86::al, x86::al);
    transfer_registers(saved, Direction::Restore);
    as_.emit(Inst::kIdLeave);
    as_.emit(Inst::kIdRet);
    return start;
  }

  // The function comes in r11 and its result goes there. The flags say whether that is 0.
  Label call_aside(RegisterSet saved) {
    const Label start = begin();
    as_.emit(Inst::kIdPush, rbp);
    as_.emit(Inst::kIdMov, rbp, rsp);
    as_.emit(Inst::kIdSub, rsp, Imm((std::popcount(saved) + kAsideArguments.size()) * kWord));
    as_.emit(Inst::kIdAnd, rsp, Imm(-kStackAlignment));
    transfer_registers(saved, Direction::Save);
    for (int32_t number = 0; number < std::ssize(kAsideArguments); ++number)
      as_.emit(Inst::kIdMov, general(kAsideArguments[number]),
               x86::qword_ptr(rbp, 2 * kWord + aside_argument_offset(number)));
    as_.emit(Inst::kIdCall, r11);
    as_.emit(Inst::kIdMov, r11, rax);
    as_.emit(Inst::kIdTest, rax, rax);
    transfer_registers(saved, Direction::Restore);
    as_.emit(Inst::kIdLeave);
    as_.emit(Inst::kIdRet);
    return start;
  }

 private:
  enum class Direction : uint8_t { Save, Restore };

  Label begin() {
    const Label start = as_.new_label();
    as_.align(16);
    as_.bind(start);
    return start;
  }

  // From where a region has just been called or is about to return.
  void call_with_frame(int64_t function) {
    as_.emit(Inst::kIdPush, rbp);
    as_.emit(Inst::kIdMov, rbp, rsp);
    as_.emit(Inst::kIdMov, rdi, r14);
    as_.call(function);
    as_.emit(Inst::kIdPop, rbp);
  }

  void transfer_registers(RegisterSet set, Direction direction) {
    int32_t offset = 0;
    for (const Register reg : Each{set}) {
      const Inst inst = reg < kXmm0 ? Inst::kIdMov : Inst::kIdMovsd;
      const asmjit::Operand operand = reg < kXmm0 ? asmjit::Operand(general(reg)) : asmjit::Operand(sse(reg));
      const asmjit::Operand slot = x86::qword_ptr(rsp, offset);
      as_.emit(inst, direction == Direction::Save ? slot : operand, direction == Direction::Save ? operand : slot);
      offset += kWord;
    }
  }

  Assembler& as_;
  Label back_in_enter_;
};

}  // namespace

Routines emit_routines(CodeBuffer& buffer, const RuntimeCalls& calls) {
  const auto address = [](auto* function) { return reinterpret_cast<intptr_t>(function); };
  Assembler assembler(buffer.place(), nullptr);
  RoutineWriter write(assembler);
  const Label enter = write.enter();
  const Label uncompiled = write.uncompiled(address(calls.call_uncompiled));
  const Label leave = write.leave(address(calls.finish_call));
  const Label exit = write.exit(address(calls.take_exit), leave);
  const Label quietly = write.release(address(calls.release_quietly), kCallerSaved & kGeneralRegisters);
  const Label now = write.release(address(calls.release_now), kCallerSaved & kGeneralRegisters);
  const Label quietly_keeping_floats = write.release(address(calls.release_quietly), kCallerSaved);
  const Label now_keeping_floats = write.release(address(calls.release_now), kCallerSaved);

  const Label aside = write.call_aside(kCallerSaved & kGeneralRegisters);
  const Label aside_keeping_floats = write.call_aside(kCallerSaved);
  const uint8_t* const start = buffer.append(assembler.finish());
  const auto at = [&](Label label) { return start + assembler.offset_of(label); };
  return {.enter = reinterpret_cast<decltype(Routines::enter)>(address_of(at(enter))),
          .uncompiled = at(uncompiled),
          .leave = at(leave),
          .exit = at(exit),
          .release_quietly = at(quietly),
          .release_now = at(now),
          .release_quietly_keeping_floats = at(quietly_keeping_floats),
          .release_now_keeping_floats = at(now_keeping_floats),
          .call_aside = at(aside),
          .call_aside_keeping_floats = at(aside_keeping_floats),
          .end = buffer.next(),
          .calls = calls};
}

const uint8_t* return_address_of(const MachineState& state) { return state.return_address; }
void* root_frame_of(const MachineState& state) { return reinterpret_cast<void*>(state.general[kRootFrame]); }

const FrameConvention& frame_convention() {
  static constexpr FrameConvention kConvention{.elf_machine = EM_X86_64,
                                               .stack_pointer = dwarf_number(kRsp),
                                               .frame_pointer = dwarf_number(kRbp),
                                               .return_address = 16,
                                               .push_bytes = 1,
                                               .move_bytes = 3};
  return kConvention;
}

std::array<RoutineFrame, 10> frames_of(const Routines& routines) {
  static constexpr std::array kFramePointer = {dwarf_number(kRbp)};
  static constexpr auto kPushedByEnter = [] {
    std::array<uint8_t, kSavedByEnter.size()> numbers{};
    std::ranges::transform(kSavedByEnter, numbers.begin(), dwarf_number);
    return numbers;
  }();
  const auto at = [](const void* address) { return static_cast<const uint8_t*>(address); };
  const auto framed = [&](const char* name, const void* start, const void* end) {
    return RoutineFrame{name, at(start), at(end), dwarf_number(kRbp), 2 * kWord, kFramePointer};
  };
  return {{{"tracejit_enter", reinterpret_cast<const uint8_t*>(routines.enter), at(routines.uncompiled),
            dwarf_number(kRsp), (kSavedByEnter.size() + 2) * kWord, kPushedByEnter},
           framed("tracejit_uncompiled", routines.uncompiled, routines.leave),
           framed("tracejit_leave", routines.leave, routines.exit),
           {"tracejit_exit", at(routines.exit), at(routines.release_quietly), dwarf_number(kRbx), 0, {}},
           framed("tracejit_release_quietly", routines.release_quietly, routines.release_now),
           framed("tracejit_release_now", routines.release_now, routines.release_quietly_keeping_floats),
           framed("tracejit_release_quietly_sse", routines.release_quietly_keeping_floats,
                  routines.release_now_keeping_floats),
           framed("tracejit_release_now_sse", routines.release_now_keeping_floats, routines.call_aside),
           framed("tracejit_call_aside", routines.call_aside, routines.call_aside_keeping_floats),
           framed("tracejit_call_aside_sse", routines.call_aside_keeping_floats, routines.end)}};
}

}  // namespace tj::jit
