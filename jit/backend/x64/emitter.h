// Turns allocated nodes into machine code: hot blocks, cold blocks, slow paths, exit stubs, then data.
// emitter.cpp has layout, control flow and exits; emit_values.cpp has moves and arithmetic; emit_calls.cpp has calls
// and reference counting.
#pragma once

#include "jit/backend/regalloc/allocation.h"
#include "jit/backend/x64/assembler.h"
#include "jit/backend/x64/selection.h"

namespace tj::jit {

class Emitter {
 public:
  Emitter(const Selection& selection, const Allocation& allocation, CodePlace place, const Routines& routines,
          const BackendOptions& options);
  std::optional<Assembly> run();

 private:
  using Flags = Assembler::Flags;
  using Rule = void (Emitter::*)();
  static constexpr size_t kFormCount = static_cast<size_t>(Form::TailCall) + 1;
  static constexpr std::array<Rule, kFormCount> make_rules();

  struct ExitStub {
    Label label;
    uint32_t position;
    Inst undo = Inst::kIdNone;  // applied to the result's register
    asmjit::Operand undo_operand{};
  };
  struct SlowRelease {
    Label label;
    Label resume;
    uint32_t position;
    Register payload;
  };
  struct CallAside {
    Label label;
    Label resume;
    uint32_t position;
  };

  struct JumpTable {
    Label label;
    ir::BlockId block;
  };
  // A number that becomes known once the code is laid out.
  struct Pending {
    Label label;
    uint32_t number;
  };

  void lay_out_blocks();
  void emit_block(ir::BlockId block);
  bool wants_alignment(ir::BlockId block) const;
  void focus(uint32_t position);
  void note_origin();
  void emit_prologue();
  void emit_epilogue();
  void emit_exit_stubs();
  void emit_data();
  MachineCode describe(const uint8_t* start, uint32_t size) const;

  void emit_guard();
  void emit_stack_guard();
  void emit_branch();
  void emit_jump();
  void emit_switch();
  void emit_exit();
  void emit_leave();
  void emit_return();
  void emit_tail_call();
  void jump_to(ir::BlockId block);
  void jump_if(ir::Cond cond, Label target);
  Label exit_stub();
  void count_down_to_stress_exit();

  Location location(uint8_t use) const { return allocation_.uses[node_->first_use + use]; }
  Register register_of(const Operand& operand) const;
  bool addresses_with(const Operand& operand, Register reg) const;
  x86::Mem memory(const Operand& operand, uint32_t bytes);
  x86::Mem float_constant(Location constant);
  asmjit::Operand source(Location from, uint32_t bytes, Flags flags = Flags::MayChange);
  asmjit::Operand source(const Operand& operand, uint32_t bytes = 8);
  asmjit::Operand register_or_memory(const Operand& operand);
  asmjit::Operand register_or_immediate(const Operand& operand, uint32_t bytes);
  void move(Location to, Location from, Flags flags = Flags::MayChange);
  void load(Register to, Location from, Flags flags = Flags::MayChange);
  void load(Register to, const Operand& from);
  void load_sse(Register to, Location from);
  void store(const x86::Mem& to, const asmjit::Operand& from);
  Inst vector_inst(Inst plain, Inst with_avx) const { return options_.cpu.has_three_operand_floats ? with_avx : plain; }
  void emit_vector(Inst plain, Inst with_avx, Register to, const asmjit::Operand& from,
                   const asmjit::Operand& mode = {});

  void emit_move();
  void emit_store();
  void emit_update();
  void emit_address();
  void emit_binary();
  bool emit_three_address();
  void emit_shift();
  void emit_wide();
  void emit_float_binary();
  void emit_float_unary();
  void emit_int_to_float();
  void emit_float_to_int();
  void emit_compare();
  void emit_select();
  void compare();
  void test_bits(const Operand& value, const Operand& mask);
  CondCode compare_to_one_flag();
  CondCode condition_code(ir::Cond cond) const;

  void emit_retain();
  void emit_release();
  Register skip_unless_counted(Label done);
  void emit_slow_releases();
  void emit_call();
  void emit_call_aside();
  void emit_calls_aside();
  bool can_call_directly() const;
  bool keeps_floats() const;
  void call_release(Register payload);
  bool call_aside_directly(const ir::Instr& instr);
  void call_aside_by_routine(const ir::Instr& instr);
  void emit_frame_call();

  const Selection& selection_;
  const Program& program_;
  const ir::Graph& graph_;
  const Allocation& allocation_;
  CodePlace place_;
  const Routines& routines_;
  const BackendOptions& options_;
  Assembler as_;
  int32_t reserved_bytes_ = 0;  // of the native frame, without a saved rbp

  ir::Vector<ir::BlockId> layout_;
  ir::Vector<ir::BlockId> destinations_;  // by BlockId: the first block from there on that has code
  ir::Vector<Label> block_labels_;
  ir::Vector<uint32_t> last_stubs_;  // by SnapshotId: an index into stubs_, plus 1
  ir::Vector<ExitStub> stubs_;
  ir::Vector<SlowRelease> slow_releases_;
  ir::Vector<CallAside> calls_aside_;
  ir::Vector<JumpTable> jump_tables_;
  ir::Vector<Label> constant_labels_;  // by Ref
  ir::Vector<ir::Ref> constants_;
  Label magnitude_mask_;
  ir::Vector<Pending> exits_;    // return addresses, with positions
  ir::Vector<Pending> origins_;  // where the origin or the block changes, with positions

  // What is being emitted.
  ir::BlockId block_ = 0;
  ir::BlockId next_block_ = ir::kNoBlock;
  uint32_t position_ = 0;
  const Node* node_ = nullptr;
  const Pattern* pattern_ = nullptr;
  Register result_ = kNoRegister;
};

}  // namespace tj::jit
