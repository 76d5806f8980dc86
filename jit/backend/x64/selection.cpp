#include <algorithm>
#include <utility>

#include "jit/backend/x64/selector.h"

namespace tj::jit {
namespace {

using ir::BlockId;
using ir::Instr;
using ir::Op;
using ir::Ref;

bool is_access(Op op) { return op == Op::Load || op == Op::Store; }
bool is_counting(Op op) { return op >= Op::Retain && op <= Op::ReleaseNow; }

}  // namespace

Selector::Selector(ir::Graph& graph, const ir::Cfg& cfg, CodePlace place, const BackendOptions& options)
    : graph_(graph),
      cfg_(cfg),
      place_(place),
      options_(options),
      result_{.program = {.graph = graph, .cfg = cfg}},
      counted_snapshots_(graph.snapshot_count()) {}

Selection Selector::run() {
  Program& program = result_.program;
  if (options_.frame_pointer) program.allocatable &= ~only(kRbp);
  size_t instr_count = 0;
  for (const BlockId block : cfg_.order()) {
    split_large_displacements(block);
    instr_count += graph_.block(block).instrs.size();
  }
  usage_.resize(graph_.instr_count());
  for (const BlockId block : cfg_.order()) count_uses(block);
  for (const BlockId block : cfg_.order()) count_index_uses(block);
  program.blocks.resize(graph_.block_count());
  mark_cold_blocks();

  program.nodes.reserve(instr_count);
  program.uses.reserve(2 * instr_count);
  result_.patterns.reserve(instr_count);
  for (auto block = cfg_.order().rbegin(); block != cfg_.order().rend(); ++block) select_block(*block);
  std::ranges::reverse(program.nodes);
  std::ranges::reverse(result_.patterns);
  const uint32_t total = program.nodes.size();
  for (NodeRange& range : program.blocks) range = {total - range.end, total - range.begin, range.cold};
  classify_values();
  return std::move(result_);
}

void Selector::split_large_displacements(BlockId block) {
  ir::Vector<Ref>& instrs = graph_.block(block).instrs;
  for (size_t index = 0; index < instrs.size(); ++index) {
    const Ref access = instrs[index];
    if (!is_access(graph_[access].op) || is_displacement(graph_[access].imm)) continue;
    const std::array terms = {graph_.operand(access, 0), graph_.integer(graph_[access].imm)};
    const Ref sum = graph_.add_instr(
        {.op = Op::Add, .type = ir::Type::Int, .block = block, .origin = graph_[access].origin}, terms);
    graph_.operands(access)[0] = sum;
    graph_[access].imm = 0;
    instrs.insert(instrs.begin() + index++, sum);
  }
}

void Selector::count_uses(BlockId block) {
  const auto pin = [&](std::span<const Ref> values) {
    for (const Ref value : values) {
      ++usage_[value.id].uses;
      usage_[value.id].needed = true;
    }
  };
  for (const Ref phi : graph_.block(block).phis) pin(graph_.operands(phi));
  ++epoch_;
  for (const Ref ref : graph_.block(block).instrs) {
    const Instr& instr = graph_[ref];
    usage_[ref.id].epoch = epoch_;
    if (has(instr.op, ir::kWrites)) ++epoch_;
    for (const Ref operand : graph_.operands(ref)) ++usage_[operand.id].uses;
    if (is_access(instr.op)) {
      // A sum that was hoisted out of a loop stays there, where it takes one register and not two.
      const Ref base = graph_.operand(ref, 0);
      const BlockId home = graph_[base].block;
      if (graph_[base].op == Op::Add && cfg_.innermost_loop(home) == cfg_.innermost_loop(block)) {
        ++usage_[base.id].address_uses;
      }
    }
    if (has(instr.op, ir::kMayExit) && instr.op != Op::Checkpoint) {
      ir::require(instr.snapshot != ir::kNoSnapshot, "an instruction that may exit has a snapshot");
      if (std::exchange(counted_snapshots_[instr.snapshot], 1) == 0) pin(graph_.snapshot_values(instr.snapshot));
    }
  }
}

void Selector::count_index_uses(BlockId block) {
  for (const Ref ref : graph_.block(block).instrs) {
    if (!folds_into_addresses(ref)) continue;
    const auto [base, index] = ordered_inputs(ref);
    ++usage_[index.id].index_uses;
  }
}

// A block that only cold blocks lead to is cold as well, unless it starts a loop.
void Selector::mark_cold_blocks() {
  ir::Vector<NodeRange>& blocks = result_.program.blocks;
  for (const BlockId id : cfg_.order().subspan(1)) {
    const ir::Block& block = graph_.block(id);
    blocks[id].cold =
        block.cold || std::ranges::all_of(block.predecessors, [&](BlockId from) { return blocks[from].cold; });
  }
}

void Selector::select_block(BlockId block) {
  Program& program = result_.program;
  program.blocks[block].begin = program.nodes.size();
  const ir::Vector<Ref>& instrs = graph_.block(block).instrs;
  ir::require(!instrs.empty() && has(graph_[instrs.back()].op, ir::kTerminator), "a block ends in a terminator");
  for (auto ref = instrs.rbegin(); ref != instrs.rend(); ++ref) {
    const Op op = graph_[*ref].op;
    if (op == Op::Checkpoint) continue;
    if (!usage_[ref->id].needed && !has(op, ir::kWrites | ir::kMayExit | ir::kTerminator)) continue;
    if (is_counting(op)) {
      const std::optional<int64_t> tag = graph_.int_constant(graph_.operand(*ref, 0));
      if (tag && (*tag & ir::kCountedTagBits) == 0) continue;
    }
    select(*ref, rule_for(op));
  }
  if (!program.is_join(block)) {
    for (const Ref phi : graph_.block(block).phis) {
      if (usage_[phi.id].needed) select(phi, &Selector::select_copy);
    }
  }
  program.blocks[block].end = program.nodes.size();
}

void Selector::select(Ref ref, Rule rule) {
  ir::require(rule != nullptr, "every op in a block has a selection rule");
  const Instr& instr = graph_[ref];
  node_ = {.instr = ref,
           .result = instr.type == ir::Type::Void ? Ref{} : ref,
           .snapshot = has(instr.op, ir::kMayExit) ? instr.snapshot : ir::kNoSnapshot,
           .first_use = static_cast<uint32_t>(result_.program.uses.size())};
  pattern_ = {.op = instr.op};
  epoch_ = usage_[ref.id].epoch;
  (this->*rule)(instr);
  result_.program.nodes.push_back(node_);
  result_.patterns.push_back(pattern_);
}

void Selector::classify_values() {
  ir::Vector<ValueClass>& classes = result_.program.classes;
  classes.resize(graph_.instr_count(), ValueClass::Floating);
  for (Ref ref{1}; ref.id < graph_.instr_count(); ++ref.id) {
    if (graph_.is_floating(ref)) continue;
    classes[ref.id] = graph_[ref].type == ir::Type::Float ? ValueClass::Sse : ValueClass::General;
  }
}

Selection select_instructions(ir::Graph& graph, const ir::Cfg& cfg, CodePlace place, const BackendOptions& options) {
  return Selector(graph, cfg, place, options).run();
}

}  // namespace tj::jit
