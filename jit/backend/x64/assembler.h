// Assembles code for a given place. asmjit encodes the instructions; jumps and padding are left as gaps
// between them and filled in at the end, so that every jump that can be short is, forward ones too.
//
// Only asmjit's operand types are included here: its emitter's header is slow to compile.
#pragma once

#include <asmjit/x86/x86operand.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "jit/backend/code_buffer.h"
#include "jit/backend/regalloc/registers.h"

namespace tj::jit {

namespace x86 = asmjit::x86;
using x86::CondCode;
using Inst = x86::Inst::Id;

inline constexpr int32_t kStackAlignment = 16;  // at a call

inline x86::Gp general(Register reg, uint32_t bytes = 8) {
  if (bytes == 8) return x86::gpq(reg);
  if (bytes == 4) return x86::gpd(reg);
  return bytes == 2 ? x86::Gp(x86::gpw(reg)) : x86::Gp(x86::gpb(reg));
}
inline x86::Xmm sse(Register reg) { return x86::xmm(reg - kXmm0); }
inline int64_t address_of(const void* pointer) { return reinterpret_cast<intptr_t>(pointer); }

struct Label {
  uint32_t id = 0;
  explicit operator bool() const { return id != 0; }
};

// Faults throw ir::InternalError.
class Assembler {
 public:
  enum class Flags : uint8_t { MayChange, Keep };

  Assembler(CodePlace place, std::string* listing);
  ~Assembler();
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  void emit(asmjit::InstId inst, const asmjit::Operand& first = {}, const asmjit::Operand& second = {},
            const asmjit::Operand& third = {}, const asmjit::Operand& fourth = {});
  void load_integer(Register reg, int64_t value, Flags flags = Flags::MayChange);
  // Operands relative to rip. The address must be in reach.
  x86::Mem memory_at(int64_t address, uint32_t bytes);
  x86::Mem memory_at(Label label, uint32_t bytes);

  Label new_label();
  void bind(Label label);
  void jump(Label label);
  void jump_if(CondCode condition, Label label);
  // These go through kScratch if the address is out of reach.
  void call(int64_t address);
  void jump(int64_t address);
  // For a routine that takes an argument in kScratch.
  void call_keeping_scratch(const void* routine);

  void align(uint8_t bytes);
  void embed(uint64_t bits);
  void embed_address(Label label);
  void comment(std::string_view text);

  // The code holds as long as the Assembler does.
  std::span<const uint8_t> finish();
  // After finish().
  uint32_t offset_of(Label label) const;

 private:
  struct Workspace;

  // A point between instructions.
  struct Mark {
    uint32_t raw_offset;  // as if all gaps were empty
    uint32_t gaps_before;
  };
  struct Gap {
    enum class Kind : uint8_t { Jump, ConditionalJump, Padding };
    uint32_t raw_offset;
    Label target;
    Kind kind;
    uint8_t bytes;
    uint8_t detail;  // the condition, or the alignment
  };
  struct Target {
    Label label;  // if there is none, the address counts
    int64_t address;
  };
  struct Patch {
    Mark field;
    uint8_t bytes_to_end;  // from the field to the end of its instruction; 0 for a 64-bit absolute address
    Target target;
  };

  Mark here() const;
  uint32_t offset_of(Mark mark) const;
  void encode(asmjit::InstId inst, const asmjit::Operand& first, const asmjit::Operand& second,
              const asmjit::Operand& third, const asmjit::Operand& fourth);
  void emit_relative(asmjit::InstId inst, std::array<asmjit::Operand, 4> operands);
  x86::Mem memory_at(Target target, uint32_t bytes);
  void transfer(uint8_t opcode, Inst inst, int64_t address);
  void add_gap(Gap::Kind kind, Label target, uint8_t bytes, uint8_t detail);
  bool shorten_jumps();
  void sum_gaps(bool exact_padding);
  void fill_gap(const Gap& gap, uint32_t offset, uint8_t* code) const;
  void apply(const Patch& patch, uint8_t* code) const;
  void list(std::string_view mnemonic, Target target);
  void list_encoded(const Target* relative);
  static std::string name_of(Target target);

  CodePlace place_;
  std::string* listing_;
  const std::unique_ptr<Workspace> work_;
};

}  // namespace tj::jit
