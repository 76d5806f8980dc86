#include "ir/passes/protection.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/cfg.h"
#include "ir/text/printer.h"

namespace tj::ir {
namespace {

// How many instructions may lie between a test and the value that it is about.
constexpr int kMostSteps = 5;

class ProtectionChecker {
 public:
  ProtectionChecker(const Graph& graph, std::span<const Hazard> hazards)
      : graph_(graph), cfg_(graph), hazards_(graph.instr_count()), tests_(graph.instr_count()) {
    for (const Hazard& hazard : hazards) hazards_[hazard.address.id].push_back(&hazard);
  }

  void run() {
    for (const BlockId block : cfg_.order()) {
      for (const Ref ref : graph_.block(block).instrs) {
        const Op op = graph_[ref].op;
        if (op == Op::Guard || op == Op::Branch) {
          for (const Ref operand : graph_.operands(ref))
            for_terms(operand, kMostSteps, [&](Ref term) { tests_[term.id].push_back(ref); });
        }
        if (has_width(op)) check(ref);
      }
    }
  }

 private:
  // What a load gives says nothing of its address, so the walk stops there.
  template <typename Visit>
  void for_terms(Ref value, int steps, const Visit& visit) const {
    if (graph_.is_floating(value)) return;
    visit(value);
    if (steps == 0 || has(graph_[value].op, kReads | kCalls | kAside)) return;
    for (const Ref operand : graph_.operands(value)) for_terms(operand, steps - 1, visit);
  }

  void check(Ref access) const {
    Ref base = graph_.operand(access, 0);
    if (hazards_[base.id].empty() && graph_[base].op == Op::Add) base = graph_.operand(base, 0);
    const Vector<const Hazard*>& hazards = hazards_[base.id];
    // Each arm of a branch may have tested a load of its own of the same tag.
    Vector<BlockId> tested;
    const auto protects = [&](const Hazard* hazard) { return is_protected(access, *hazard, tested); };
    if (hazards.empty() || std::ranges::any_of(hazards, protects)) return;
    throw InternalError("an access that can trap follows the test that protects it: nothing has tested `" +
                        print(graph_, hazards.back()->witness) + "` before `" + print(graph_, access) + "`");
  }

  bool is_protected(Ref access, const Hazard& hazard, Vector<BlockId>& tested) const {
    const bool is_payload = hazard.kind == Hazard::Kind::Payload;
    // Tests are met in order, so those in the access's own block come before it.
    for_terms(hazard.witness, is_payload ? 0 : kMostSteps, [&](Ref term) {
      for (const Ref test : tests_[term.id]) {
        if (!is_payload || test > hazard.address) tested.push_back(graph_[test].block);
      }
    });
    const BlockId block = graph_[access].block;
    if (std::ranges::any_of(tested, [&](BlockId other) { return cfg_.dominates(other, block); })) return true;
    return !has_untested_path(block, is_payload ? graph_[hazard.address].block : 0, tested);
  }

  bool has_untested_path(BlockId to, BlockId from, std::span<const BlockId> tested) const {
    Vector<uint8_t> is_closed(graph_.block_count());
    for (const BlockId block : tested) is_closed[block] = 1;
    for (Vector<BlockId> open{to}; !open.empty();) {
      const BlockId block = open.back();
      open.pop_back();
      if (std::exchange(is_closed[block], 1) != 0) continue;
      if (block == from) return true;
      for (const BlockId earlier : graph_.block(block).predecessors) {
        if (cfg_.is_reachable(earlier) && !cfg_.dominates(block, earlier)) open.push_back(earlier);
      }
    }
    return false;
  }

  const Graph& graph_;
  const Cfg cfg_;
  Vector<Vector<const Hazard*>> hazards_;  // by address; a tag may have been loaded more than once
  Vector<Vector<Ref>> tests_;              // by the value that they are about
};

}  // namespace

void verify_protection(const Graph& graph, std::span<const Hazard> hazards) { ProtectionChecker(graph, hazards).run(); }

}  // namespace tj::ir
