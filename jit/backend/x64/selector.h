// The state of instruction selection. It walks backwards, so it meets a value's users first, and an instruction
// that they have all folded in, or that nobody needs, gets no node.
// selection.cpp has the walk, and selection_rules.cpp the rule for each op. operands.cpp has addresses, folded loads
// and comparisons.
#pragma once

#include "jit/backend/x64/selection.h"

namespace tj::jit {

class Selector {
 public:
  Selector(ir::Graph& graph, const ir::Cfg& cfg, CodePlace place, const BackendOptions& options);
  Selection run();

 private:
  // Displacements up to this leave room for a frame offset and for folded constants.
  static constexpr int64_t kMaxDisplacement = 1 << 28;
  static constexpr bool is_displacement(int64_t number) {
    return -kMaxDisplacement <= number && number <= kMaxDisplacement;
  }

  struct Usage {
    uint32_t uses = 0;  // a snapshot counts once, however many instructions share it
    uint32_t address_uses = 0;
    uint32_t index_uses = 0;
    uint32_t epoch = 0;  // equal for two instructions of one block with no write between them
    bool needed = false;
  };

  using Rule = void (Selector::*)(const ir::Instr&);
  static constexpr std::array<Rule, ir::kOpCount> make_rules();
  static Rule rule_for(ir::Op op);

  void split_large_displacements(ir::BlockId block);
  void count_uses(ir::BlockId block);
  void count_index_uses(ir::BlockId block);
  void mark_cold_blocks();
  void select_block(ir::BlockId block);
  void select(ir::Ref ref, Rule rule);
  void classify_values();

  void select_copy(const ir::Instr& instr);
  void select_add(const ir::Instr& instr);
  void select_and(const ir::Instr& instr);
  void select_multiply(const ir::Instr& instr);
  void select_binary(const ir::Instr& instr);
  void select_shift(const ir::Instr& instr);
  void select_wide(const ir::Instr& instr);
  void select_float_binary(const ir::Instr& instr);
  void select_float_unary(const ir::Instr& instr);
  void select_conversion(const ir::Instr& instr);
  void select_load(const ir::Instr& instr);
  void select_store(const ir::Instr& instr);
  bool select_update(const ir::Instr& store);
  void select_compare(const ir::Instr& instr);
  void select_choice(const ir::Instr& instr);
  void select_test(const ir::Instr& instr);
  void select_stack_guard(const ir::Instr& instr);
  void select_counting(const ir::Instr& instr);
  void select_call(const ir::Instr& instr);
  void select_call_aside(const ir::Instr& instr);
  void select_frame_call(const ir::Instr& instr);
  void select_terminator(const ir::Instr& instr);

  ir::Ref input(size_t index) const { return graph_.operand(node_.instr, index); }
  std::pair<ir::Ref, ir::Ref> ordered_inputs(ir::Ref ref) const;
  uint8_t add_use(ir::Ref value, Need need, Register fixed = kNoRegister);
  void read_after_result(const Operand& operand);
  Operand held(ir::Ref value, Need need = Need::InRegister);
  Operand value_or_immediate(ir::Ref value);
  Operand any_operand(ir::Ref value);
  Operand code_operand(ir::Ref code);
  Operand address(ir::Ref access, int64_t extra_offset = 0);
  Operand indexed(ir::Ref base, ir::Ref index, int64_t displacement);
  bool folds_into_addresses(ir::Ref value) const;
  bool is_halved_index(ir::Ref value) const;
  std::optional<int64_t> shift_count(ir::Ref value) const;
  bool is_absorbable(ir::Ref value, ir::Op op) const;
  bool is_foldable_load(ir::Ref value) const { return is_absorbable(value, ir::Op::Load); }
  bool is_foldable_word(ir::Ref value) const;
  void match_comparison(const ir::Instr& instr);
  void match_float_comparison(ir::Ref left, ir::Ref right);
  void match_value_comparison(ir::Ref left, ir::Ref right);
  void match_constant_comparison(ir::Ref left, int64_t right);
  void match_bit_test(ir::Ref left, int64_t mask);

  ir::Graph& graph_;
  const ir::Cfg& cfg_;
  CodePlace place_;
  const BackendOptions& options_;
  Selection result_;
  ir::Vector<Usage> usage_;  // by Ref
  ir::Vector<uint8_t> counted_snapshots_;
  uint32_t epoch_ = 0;
  Node node_{};  // the one in the making
  Pattern pattern_;
};

}  // namespace tj::jit
