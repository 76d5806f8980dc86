#include "ir/passes/verifier.h"

#include <algorithm>
#include <string>

#include "ir/analysis/cfg.h"
#include "ir/text/printer.h"

namespace tj::ir {
namespace {

constexpr ptrdiff_t kMaxIntArguments = 6;
constexpr ptrdiff_t kMaxFloatArguments = 2;

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), cfg_(graph), places_(graph.instr_count(), kNowhere) {}

  void run() {
    check(graph_.block(0).predecessors.empty(), BlockId{0}, "the entry has a predecessor");
    for (const BlockId id : cfg_.order()) {
      check_contents(id);
      check_edges(id);
    }
    for (const BlockId id : cfg_.order()) {
      for (const Ref phi : graph_.block(id).phis) check_phi(phi);
      for (const Ref ref : graph_.block(id).instrs) check_instruction(ref);
    }
  }

 private:
  static constexpr uint32_t kNowhere = 0;

  static void check(bool holds, BlockId block, const char* problem) {
    if (!holds) throw InternalError(std::string("b").append(std::to_string(block)).append(": ").append(problem));
  }
  void check(bool holds, Ref ref, const char* problem) const {
    if (!holds) check(false, graph_[ref].block, (problem + (" in `" + print(graph_, ref) + "`")).c_str());
  }

  void check_contents(BlockId id) {
    const Block& block = graph_.block(id);
    check(!block.instrs.empty() && has(graph_[block.instrs.back()].op, kTerminator), id, "no terminator");
    uint32_t place = kNowhere;
    for (const Vector<Ref>* list : {&block.phis, &block.instrs}) {
      for (const Ref ref : *list) {
        const Instr& instr = graph_[ref];
        check(!graph_.is_floating(ref), id, "a floating value is in the block");
        check(instr.block == id && places_[ref.id] == kNowhere, ref, "listed twice or in another block");
        check((instr.op == Op::Phi) == (list == &block.phis), ref, "phis and other instructions are mixed");
        check(!has(instr.op, kTerminator) || ref == block.instrs.back(), ref, "a terminator in mid-block");
        places_[ref.id] = ++place;
      }
    }
  }

  void check_edges(BlockId id) const {
    const Block& block = graph_.block(id);
    const Ref last = block.instrs.back();
    const Op op = graph_[last].op;
    const size_t count = block.successors.size();
    if (op == Op::Switch) {
      check(!block.cases.empty(), last, "no cases");
      for (const uint32_t successor : block.cases) check(successor < count, last, "a case without a successor");
    } else {
      check(count == (op == Op::Branch ? 2 : op == Op::Jump ? 1 : 0), last, "wrong number of successors");
    }
    for (const BlockId to : block.successors) {
      const Vector<BlockId>& back = graph_.block(to).predecessors;
      check(std::count(back.begin(), back.end(), id) > 0, last, "a successor does not list the block");
      check(count == 1 || back.size() == 1, last, "a critical edge");
    }
    for (size_t index = 0; index < block.predecessors.size(); ++index) {
      const BlockId from = block.predecessors[index];
      const Vector<BlockId>& forth = graph_.block(from).successors;
      check(std::count(forth.begin(), forth.end(), id) == 1, id, "a predecessor does not list the block once");
      if (!cfg_.is_loop_header(id) || (index > 0 && !cfg_.is_reachable(from))) continue;
      const bool from_outside = cfg_.is_reachable(from) && !cfg_.dominates(id, from);
      check(from_outside == (index == 0), id, "a loop must be entered by its header's first edge alone");
    }
  }

  void check_use(Ref user, Ref value, BlockId block, uint32_t place) const {
    check(value && value.id < graph_.instr_count(), user, "a missing value");
    if (graph_.is_floating(value)) return;
    const Instr& definition = graph_[value];
    check(definition.type != Type::Void, user, "use of an instruction without a result");
    check(places_[value.id] != kNowhere, user, "use of a value that is in no reachable block");
    check(definition.block == block ? places_[value.id] < place : cfg_.dominates(definition.block, block), user,
          "a definition does not dominate its use");
  }

  void check_phi(Ref phi) const {
    const Instr& instr = graph_[phi];
    const Vector<BlockId>& predecessors = graph_.block(instr.block).predecessors;
    check(instr.type == Type::Int || instr.type == Type::Float, phi, "wrong result type");
    check(instr.snapshot == kNoSnapshot, phi, "a needless snapshot");
    check(!predecessors.empty() && instr.operands.count == predecessors.size(), phi, "not one input for each edge");
    for (size_t index = 0; index < predecessors.size(); ++index) {
      if (!cfg_.is_reachable(predecessors[index])) continue;
      check_use(phi, graph_.operand(phi, index), predecessors[index], UINT32_MAX);
      check(graph_[graph_.operand(phi, index)].type == instr.type, phi, "wrong operand type");
    }
  }

  void check_instruction(Ref ref) const {
    const Instr& instr = graph_[ref];
    for (const Ref operand : graph_.operands(ref)) check_use(ref, operand, instr.block, places_[ref.id]);
    if (has(instr.op, kMayExit)) {
      check(instr.snapshot < graph_.snapshot_count(), ref, "no snapshot");
      for (const Ref value : graph_.snapshot_values(instr.snapshot))
        check_use(ref, value, instr.block, places_[ref.id]);
    } else {
      check(instr.snapshot == kNoSnapshot, ref, "a needless snapshot");
    }
    const Type result = instr.op == Op::Load ? type_of(instr.width) : info(instr.op).result;
    check(instr.type != Type::Any && (result == Type::Any || result == instr.type), ref, "wrong result type");
    has(instr.op, kVariadic) ? check_arguments(ref) : check_operands(ref);
  }

  void check_arguments(Ref call) const {
    const std::span<const Ref> arguments = graph_.operands(call);
    const ptrdiff_t floats =
        std::count_if(arguments.begin(), arguments.end(), [&](Ref ref) { return graph_[ref].type == Type::Float; });
    if (has(graph_[call].op, kAside)) {
      check(floats == 0 && graph_[call].type != Type::Float, call, "wrong operand type");
      return check(arguments.size() - kFirstAsideArgument <= kMaxAsideArguments, call, "wrong number of operands");
    }
    check(floats <= kMaxFloatArguments && std::ssize(arguments) - floats <= kMaxIntArguments, call,
          "too many arguments");
  }

  void check_operands(Ref ref) const {
    const Instr& instr = graph_[ref];
    const auto& expected = info(instr.op).operands;
    const auto type = [&](size_t index) { return graph_[graph_.operand(ref, index)].type; };
    const size_t count = std::find(expected.begin(), expected.end(), Type::Void) - expected.begin();
    check(instr.operands.count == count, ref, "wrong number of operands");
    for (size_t index = 0; index < count; ++index) {
      check(expected[index] == Type::Any || expected[index] == type(index), ref, "wrong operand type");
    }
    if (has(instr.op, kCompares)) {
      check(type(0) == type(1), ref, "comparison of different types");
      check(applies_to(instr.cond, type(0)), ref, "the condition is not for this type");
    }
    if (has_width(instr.op)) check(instr.imm == static_cast<int32_t>(instr.imm), ref, "the offset exceeds 32 bits");
    if (instr.op == Op::Store) check(type(1) == type_of(instr.width), ref, "the value does not suit the width");
  }

  const Graph& graph_;
  const Cfg cfg_;
  Vector<uint32_t> places_;  // of each instruction in its block, from 1
};

}  // namespace

void verify(const Graph& graph) { Verifier(graph).run(); }

void verify_lifetimes(const Graph& graph, Lifetime shortest) {
  for (Ref ref{1}; ref.id < graph.instr_count(); ++ref.id) {
    if (has(graph[ref].op, kAddress) && graph[ref].op > address_op(shortest))
      throw InternalError("code holds no address that ends before it does: " + print(graph, ref));
  }
}

}  // namespace tj::ir
