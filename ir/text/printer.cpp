#include "ir/text/printer.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "ir/analysis/cfg.h"

namespace tj::ir {
namespace {

std::string hex(uint64_t value) {
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "0x%" PRIx64, value);
  return text.data();
}

// Large positive numbers are mostly masks.
std::string integer_text(int64_t value) { return value >= INT32_MAX ? hex(value) : std::to_string(value); }

// Reads back exactly, and never looks like an integer.
std::string float_text(double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.15g", value);
  if (std::strtod(digits.data(), nullptr) != value) std::snprintf(digits.data(), digits.size(), "%.17g", value);
  std::string text = digits.data();
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

// Prints ids as they are, or numbered in the order in which they are first asked for.
class Numbers {
 public:
  Numbers(Numbering numbering, size_t count) : numbers_(numbering == Numbering::Ids ? 0 : count, kNone) {}
  uint32_t operator()(uint32_t id) {
    if (id >= numbers_.size()) return id;
    if (numbers_[id] == kNone) numbers_[id] = next_++;
    return numbers_[id];
  }

 private:
  static constexpr uint32_t kNone = ~uint32_t{0};
  Vector<uint32_t> numbers_;
  uint32_t next_ = 0;
};

class Printer {
 public:
  Printer(const Graph& graph, Numbering numbering)
      : graph_(graph), values_(numbering, graph.instr_count()), blocks_(numbering, graph.block_count()) {}

  std::string whole_graph() {
    const Cfg cfg(graph_);
    for (const BlockId id : cfg.order()) {
      blocks_(id);
      for (const Ref phi : graph_.block(id).phis) values_(phi.id);
      for (const Ref ref : graph_.block(id).instrs) {
        if (graph_[ref].type != Type::Void) values_(ref.id);
      }
    }
    std::string text;
    for (const BlockId id : cfg.order()) {
      const Block& block = graph_.block(id);
      text += label(id) + (block.cold ? " cold" : "");
      if (block.predecessors.size() > 1) text += " <-" + labels(block.predecessors);
      text += ":\n";
      for (const Ref phi : block.phis) text += "  " + instruction(phi) + "\n";
      for (const Ref ref : block.instrs) text += "  " + instruction(ref) + "\n";
    }
    return text;
  }

  std::string instruction(Ref ref) {
    const Instr& instr = graph_[ref];
    if (graph_.is_floating(ref)) return value(ref);
    std::string text = instr.type == Type::Void ? "" : value(ref) + " = ";
    text += mnemonic(instr) + arguments(instr);
    if (instr.alias != kNoMemory) text += instr.alias == kAllMemory ? " alias all" : " alias " + hex(instr.alias);
    if (instr.snapshot != kNoSnapshot) {
      text += (instr.op == Op::Exit ? " " : " exit ") + snapshot(instr.snapshot);
    }
    if (has(instr.op, kTerminator) && instr.block < graph_.block_count()) text += targets(graph_.block(instr.block));
    if (instr.name != nullptr && !has(instr.op, kCalls | kAside)) text += std::string(" $") + instr.name;
    return text;
  }

 private:
  static std::string mnemonic(const Instr& instr) {
    std::string text(info(instr.op).text);
    if (has(instr.op, kCompares)) return text.append(".").append(kCondNames[static_cast<size_t>(instr.cond)]);
    if (has_width(instr.op)) return text.append(".").append(kWidthNames[static_cast<size_t>(instr.width)]);
    if (info(instr.op).result == Type::Any && instr.type == Type::Float) text += ".f64";
    return text;
  }

  std::string arguments(const Instr& instr) {
    const std::span<const Ref> operands = graph_.refs(instr.operands);
    std::string text;
    if (has_width(instr.op) && !operands.empty()) {
      text = " [" + value(operands[0]) + (instr.imm > 0 ? "+" : "");
      if (instr.imm != 0) text += std::to_string(instr.imm);
      return text + (operands.size() > 1 ? "], " : "]") + values(operands.subspan(1));
    }
    const bool calls = has(instr.op, kCalls | kAside);
    if (calls && (instr.name != nullptr || instr.imm != 0)) {
      text = std::string(" @") + (instr.name != nullptr ? instr.name : "");
      if (instr.imm != 0) text += "(" + hex(instr.imm) + ")";
    }
    if (!operands.empty()) text += " " + values(operands);
    if (!calls && instr.imm != 0) text += " flags " + std::to_string(instr.imm);
    return text;
  }

  std::string snapshot(SnapshotId id) {
    if (id >= graph_.snapshot_count()) return std::to_string(id);
    std::string text = std::to_string(graph_.snapshot_source(id)) + " [" + values(graph_.snapshot_values(id)) + "]";
    for (const RebuildStep& step : graph_.rebuild_steps(id)) {
      text.append(" ").append(kRebuildNames[static_cast<size_t>(step.kind)]);
      text += "(#" + std::to_string(step.to) + ", #" + std::to_string(step.from);
      text += step.imm != 0 && step.kind != Rebuild::Allocate ? ", " + integer_text(step.imm) + ")" : ")";
    }
    return text;
  }

  std::string targets(const Block& block) {
    std::string text = block.successors.empty() ? "" : " ->" + labels(block.successors);
    for (size_t i = 0; i < block.cases.size(); ++i)
      text += (i == 0 ? " cases " : ", ") + std::to_string(block.cases[i]);
    return text;
  }

  std::string value(Ref ref) {
    if (!ref || ref.id >= graph_.instr_count()) return "<none>";
    const Instr& instr = graph_[ref];
    if (has(instr.op, kAddress)) return std::string(info(instr.op).text) + "(" + hex(instr.imm) + ")";
    if (const auto integer = graph_.int_constant(ref)) return integer_text(*integer);
    if (const auto real = graph_.float_constant(ref)) return float_text(*real);
    if (instr.op == Op::FrameAddress) return instr.imm == 0 ? "frame" : "frame(" + std::to_string(instr.imm) + ")";
    return std::string("%").append(std::to_string(values_(ref.id)));
  }

  std::string values(std::span<const Ref> refs) {
    std::string text;
    for (const Ref ref : refs) text.append(text.empty() ? "" : ", ").append(value(ref));
    return text;
  }

  std::string label(BlockId block) { return std::string("b").append(std::to_string(blocks_(block))); }

  std::string labels(std::span<const BlockId> blocks) {
    std::string text;
    for (const BlockId block : blocks) text.append(text.empty() ? " " : ", ").append(label(block));
    return text;
  }

  const Graph& graph_;
  Numbers values_;
  Numbers blocks_;
};

}  // namespace

std::string print(const Graph& graph, Numbering numbering) { return Printer(graph, numbering).whole_graph(); }

std::string print(const Graph& graph, Ref instr) { return Printer(graph, Numbering::Ids).instruction(instr); }

}  // namespace tj::ir
