// Runs an allocation on names instead of values, to a fixed point. It shares nothing with the allocator, not even
// liveness.
//
// A join keeps a name in a place only if all its predecessors agree. That also removes a loop's names from the
// previous iteration, since the path into the loop has none of them. States only ever lose names, so a check that
// fails early would fail at the fixed point too.
#include <algorithm>

#include "jit/backend/regalloc/allocation.h"

namespace tj::jit {
namespace {

using ir::BlockId;
using ir::Ref;

// A Ref's id, or a frame offset with kFrameName.
using Name = uint64_t;
constexpr Name kGarbage = 0;
constexpr Name kFrameName = Name{1} << 32;
using Places = ir::Vector<Name>;  // by place_number

class Checker {
 public:
  Checker(const Program& program, const Allocation& allocation)
      : program_(program),
        graph_(program.graph),
        allocation_(allocation),
        entries_(graph_.block_count()),
        changed_(graph_.block_count()) {}

  void run() {
    entries_[0].resize(kRegisterCount + allocation_.slot_count, kGarbage);
    changed_[0] = true;
    for (bool again = true; again;) {
      again = false;
      for (const BlockId block : program_.cfg.order()) {
        if (!changed_[block]) continue;
        changed_[block] = false;
        again = true;
        run_block(block);
      }
    }
  }

 private:
  void run_block(BlockId block) {
    places_ = entries_[block];
    for (position_ = program_.blocks[block].begin; position_ < program_.blocks[block].end; ++position_) {
      for (const Move move : allocation_.moves_before(position_)) run_move(move);
      places_[kScratch] = places_[kSseScratch] = kGarbage;
      run_node(program_.nodes[position_], allocation_.nodes[position_]);
    }
    --position_;
    for (const BlockId successor : graph_.block(block).successors) {
      if (program_.is_join(successor)) run_phis(block, successor);
      flow_into(successor);
    }
  }

  void run_move(Move move) {
    expect(move.to.kind != Location::Kind::Stack || move.from.kind != Location::Kind::Stack, "a move between slots");
    const Name name = read(move.from);
    if (is_floating(move.from)) places_[kScratch] = kGarbage;
    place(move.to) = name;
  }

  void run_node(const Node& node, const NodeAllocation& placed) {
    const std::span<const Use> uses = program_.uses_of(node);
    RegisterSet operands = 0;
    for (size_t index = 0; index < uses.size(); ++index) {
      const Use& use = uses[index];
      const Location location = allocation_.uses[node.first_use + index];
      const Register reg = register_at(location);
      expect(read(location) == name_of(use.value), "an operand is not in its place");
      expect(reg == kNoRegister ? use.need == Need::Anywhere : contains(program_.registers_for(use.value), reg),
             "an operand is in the wrong kind of place");
      expect(use.need != Need::Fixed || reg == use.fixed, "an operand is not in its fixed register");
      if (reg == kNoRegister) continue;
      expect(!use.outlasts_result || reg != placed.result, "the result overwrites an operand");
      operands |= only(reg);
    }
    const RegisterSet lost = node.calls_aside ? kCallerSaved & ~placed.kept : node.clobbers;
    for (const Register reg : Each{lost}) places_[reg] = kGarbage;

    // An exit sees the result's register overwritten, unless the node restores it.
    if (node.result) {
      expect(contains(program_.registers_for(node.result), placed.result), "the result is in the wrong kind of place");
      expect(node.fixed_result == kNoRegister || node.fixed_result == placed.result, "the result's register is fixed");
      if (!node.restores_operands || !contains(operands, placed.result)) places_[placed.result] = kGarbage;
    }
    if (node.snapshot != ir::kNoSnapshot) {
      uint32_t index = placed.first_snapshot_location;
      for (const Ref value : graph_.snapshot_values(node.snapshot)) {
        expect(read(allocation_.snapshot_locations[index++]) == name_of(value), "a snapshot value is not in its place");
      }
    }
    if (node.result) places_[placed.result] = name_of(node.result);
  }

  void run_phis(BlockId from, BlockId join) {
    const size_t edge = program_.edge_index(from, join);
    const ir::Vector<Ref>& phis = graph_.block(join).phis;
    for (const Ref phi : phis) {
      const Location location = allocation_.phis[phi.id];
      if (location.kind == Location::Kind::None) continue;
      expect(read(location) == name_of(graph_.operand(phi, edge)), "a phi's input is not in the phi's place");
    }
    for (const Ref phi : phis) {
      if (allocation_.phis[phi.id].kind != Location::Kind::None) place(allocation_.phis[phi.id]) = name_of(phi);
    }
  }

  void flow_into(BlockId block) {
    Places& entry = entries_[block];
    if (entry.empty()) {
      entry = places_;
      changed_[block] = true;
    }
    for (size_t index = 0; index < entry.size(); ++index) {
      if (entry[index] == kGarbage || entry[index] == places_[index]) continue;
      entry[index] = kGarbage;
      changed_[block] = true;
    }
  }

  Name name_of(Ref value) const {
    const ir::Instr& instr = graph_[value];
    return instr.op == ir::Op::FrameAddress ? kFrameName | static_cast<uint32_t>(instr.imm) : value.id;
  }

  Name read(Location location) {
    if (location.kind == Location::Kind::FrameAddress) return kFrameName | static_cast<uint32_t>(location.index);
    if (location.kind != Location::Kind::Constant) return place(location);
    const Ref constant{static_cast<uint32_t>(location.index)};
    expect(constant.id < graph_.instr_count() && ir::is_constant(graph_[constant].op), "no such constant");
    return constant.id;
  }

  Name& place(Location location) {
    const bool exists =
        location.kind == Location::Kind::Stack
            ? location.index >= 0 && place_number(location) < places_.size()
            : contains(program_.allocatable | only(kScratch) | only(kSseScratch), register_at(location));
    expect(exists, "no such place");
    return places_[place_number(location)];
  }

  void expect(bool holds, const char* fault) const {
    if (holds) return;
    throw ir::InternalError("register allocation at %" + std::to_string(program_.nodes[position_].instr.id) + ": " +
                            fault);
  }

  const Program& program_;
  const ir::Graph& graph_;
  const Allocation& allocation_;
  ir::Vector<Places> entries_;  // by BlockId; empty until the block is reached
  ir::Vector<bool> changed_;
  Places places_;
  uint32_t position_ = 0;
};

}  // namespace

void check_allocation(const Program& program, const Allocation& allocation) { Checker(program, allocation).run(); }

}  // namespace tj::jit
