// A region in SSA form: instructions, blocks and snapshots.
//
// Invariants, which verify() checks: the graph is reducible; block 0 is the entry and has no predecessor; a block
// with several successors is the only predecessor of each; a loop header's first predecessor is its only one from
// outside the loop; a definition dominates its uses, those in snapshots too.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "ir/core/arena.h"
#include "ir/core/ops.h"

namespace tj::ir {

// Names an instruction, and the SSA variable that it defines.
struct Ref {
  uint32_t id = 0;
  explicit operator bool() const { return id != 0; }
  auto operator<=>(const Ref&) const = default;  // NOLINT(modernize-use-nullptr)
};

using BlockId = uint32_t;
inline constexpr BlockId kNoBlock = ~BlockId{0};
using SnapshotId = uint32_t;
inline constexpr SnapshotId kNoSnapshot = ~SnapshotId{0};

// A run of Refs in the graph's pool.
struct RefList {
  uint32_t first = 0;
  uint32_t count = 0;
};

struct Instr {
  Op op = Op::Constant;
  Type type = Type::Void;
  Cond cond = Cond::Eq;
  Width width = Width::I64;
  BlockId block = kNoBlock;
  RefList operands{};
  SnapshotId snapshot = kNoSnapshot;
  uint32_t origin = 0;  // the lowering's number for the source position
  int64_t imm = 0;
  AliasSet alias = kNoMemory;
  const char* name = nullptr;  // for dumps: a callee, or a PHP variable without its $
};

// The values that an exit needs to rebuild the interpreter's state. What it does with them is the lowering's
// business, so passes may replace a value but keep their number and order. Instructions may share a snapshot.
struct Snapshot {
  RefList values;
  // One that escape analysis has made starts with the values of `source`, once the exit has taken these steps.
  SnapshotId source;
  uint32_t first_step = 0;
  uint32_t step_count = 0;
};

// `to` and `from` are places among a snapshot's values.
enum class Rebuild : uint8_t {
  Allocate,  // to = imm(from)
  Add,       // to = from + imm
  Load,      // to = [from + imm]
  Store32,   // [to + imm] = from
  Store64,
  Release,  // of the tag `to` and the payload `from`, ahead of the exit's own
};
inline constexpr std::array<std::string_view, 6> kRebuildNames = {"allocate", "add",     "load",
                                                                  "store32",  "store64", "release"};

struct RebuildStep {
  Rebuild kind;
  uint32_t to;
  uint32_t from;
  int64_t imm;

  bool operator==(const RebuildStep&) const = default;
};

struct Block {
  Vector<Ref> phis;
  Vector<Ref> instrs;  // the last is the terminator
  Vector<BlockId> predecessors;
  Vector<BlockId> successors;
  Vector<uint32_t> cases;  // for a Switch: the index into `successors` for each value of its operand
  bool cold = false;       // rarely runs: is laid out of line, and must not cost the other blocks registers
};

class Graph {
 public:
  Graph();

  // References and spans into the graph hold only until something is added to it.
  Instr& operator[](Ref ref) { return instrs_[ref.id]; }
  const Instr& operator[](Ref ref) const { return instrs_[ref.id]; }
  Block& block(BlockId id) { return blocks_[id]; }
  const Block& block(BlockId id) const { return blocks_[id]; }
  std::span<Ref> refs(RefList list) { return {pool_.data() + list.first, list.count}; }
  std::span<const Ref> refs(RefList list) const { return {pool_.data() + list.first, list.count}; }
  std::span<Ref> operands(Ref ref) { return refs((*this)[ref].operands); }
  std::span<const Ref> operands(Ref ref) const { return refs((*this)[ref].operands); }
  Ref operand(Ref ref, size_t index) const { return pool_[(*this)[ref].operands.first + index]; }
  std::span<Ref> snapshot_values(SnapshotId id) { return refs(snapshots_[id].values); }
  std::span<const Ref> snapshot_values(SnapshotId id) const { return refs(snapshots_[id].values); }

  SnapshotId snapshot_source(SnapshotId id) const { return snapshots_[id].source; }
  std::span<const RebuildStep> rebuild_steps(SnapshotId id) const {
    return {steps_.data() + snapshots_[id].first_step, snapshots_[id].step_count};
  }

  // One more than the largest id. Removed instructions and blocks keep their ids, unreachable from block 0.
  uint32_t instr_count() const { return instrs_.size(); }
  uint32_t block_count() const { return blocks_.size(); }
  uint32_t snapshot_count() const { return snapshots_.size(); }

  BlockId add_block(bool cold = false);
  void add_edge(BlockId from, BlockId to);
  [[gnu::always_inline]] RefList add_refs(std::span<const Ref> refs) {
    if (pool_.capacity() - pool_.size() < refs.size()) [[unlikely]] {
      return add_refs_to_larger_pool(refs);
    }
    const RefList list{static_cast<uint32_t>(pool_.size()), static_cast<uint32_t>(refs.size())};
    for (const Ref ref : refs) pool_.push_back(ref);
    return list;
  }
  SnapshotId add_snapshot(std::span<const Ref> values);
  SnapshotId add_snapshot(std::span<const Ref> values, SnapshotId source, std::span<const RebuildStep> steps);
  // Makes an instruction that is in no block yet.
  Ref add_instr(Instr instr, std::span<const Ref> operands);
  // Puts it at the end of a block, or of its phis.
  void append(BlockId id, Ref ref);

  // Floating values are unique: equal ones have equal Refs. So a number that is known to be an address is one wherever
  // it is used, even if a pass works it out afresh.
  Ref integer(int64_t value) {
    if (static_cast<uint64_t>(value) >= small_integers_.size()) return floating(Op::Constant, Type::Int, value);
    Ref& known = small_integers_[value];
    return known ? known : known = floating(Op::Constant, Type::Int, value);
  }
  Ref real(double value) { return floating(Op::Constant, Type::Float, std::bit_cast<int64_t>(value)); }
  Ref address(Op op, int64_t value);
  Ref frame_address(int64_t offset) { return floating(Op::FrameAddress, Type::Int, offset); }

  bool is_floating(Ref ref) const { return has((*this)[ref].op, kFloating); }
  [[gnu::always_inline]] std::optional<int64_t> int_constant(Ref ref) const {
    const Instr& instr = (*this)[ref];
    if (!is_constant(instr.op) || instr.type != Type::Int) return std::nullopt;
    return instr.imm;
  }
  std::optional<double> float_constant(Ref ref) const {
    const Instr& instr = (*this)[ref];
    if (instr.op != Op::Constant || instr.type != Type::Float) return std::nullopt;
    return std::bit_cast<double>(instr.imm);
  }

 private:
  RefList add_refs_to_larger_pool(std::span<const Ref> refs);
  Ref floating(Op op, Type type, int64_t imm);
  Ref& floating_slot(Op op, Type type, int64_t imm);

  Vector<Instr> instrs_;
  Vector<Block> blocks_;
  Vector<Snapshot> snapshots_;
  Vector<RebuildStep> steps_;
  Vector<Ref> pool_;
  Vector<Ref> floating_table_;  // open addressing, at most half full
  uint32_t floating_count_ = 0;
  std::array<Ref, 16> small_integers_{};  // Most constants are tags.
};

}  // namespace tj::ir
