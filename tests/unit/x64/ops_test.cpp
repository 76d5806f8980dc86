// Every op and condition on edge values, with each operand as a constant, in a register and in memory.
#include <cmath>

#include "ir/text/printer.h"
#include "tests/unit/catch.h"
#include "tests/unit/x64/reference.h"

namespace tj::jit::testing {
namespace {

using ir::Cond;
using ir::Op;
using ir::Ref;
using ir::Type;

enum class Supply : uint8_t { Constant, Register, Memory };

std::vector<int64_t> edge_values(Type type) {
  if (type == Type::Int) return {0, 1, -1, 64, 255, INT32_MIN, 0x80000000, INT64_MAX, INT64_MIN};
  std::vector<int64_t> values;
  for (const double value : {0.0, -0.0, 1.5, -2.5, 0x1p63, -HUGE_VAL, std::nan("")}) {
    values.push_back(std::bit_cast<int64_t>(value));
  }
  return values;
}

// Applies the op to the frame's first two words, or to constants that are equal to them.
ir::Graph graph_for(ir::Instr instr, Type type, const int64_t* words, std::array<Supply, 2> supplies) {
  ir::Graph graph;
  const auto add = [&](ir::BlockId block, ir::Instr added, const std::vector<Ref>& operands) {
    const Ref ref = graph.add_instr(added, operands);
    graph.append(block, ref);
    return ref;
  };
  std::vector<Ref> operands;
  std::vector<Ref> kept;  // a second use keeps a load from being folded
  for (int index = 0; index < (info(instr.op).operands[1] == Type::Void ? 1 : 2); ++index) {
    if (supplies[index] == Supply::Constant) {
      operands.push_back(type == Type::Int ? graph.integer(words[index])
                                           : graph.real(std::bit_cast<double>(words[index])));
      continue;
    }
    const ir::Width width = type == Type::Int ? ir::Width::I64 : ir::Width::F64;
    operands.push_back(add(0, {.op = Op::Load, .type = type, .width = width}, {graph.frame_address(8 * index)}));
    if (supplies[index] == Supply::Register) kept.push_back(operands.back());
  }
  if (instr.op == Op::Select) operands.insert(operands.end(), {graph.integer(0), graph.integer(INT64_MAX)});
  instr.type = info(instr.op).result;
  if (has(instr.op, ir::kMayExit)) instr.snapshot = graph.add_snapshot(kept);
  const Ref result = add(0, instr, operands);
  if (instr.op == Op::Branch) {
    for (const ir::BlockId block : {graph.add_block(), graph.add_block()}) {
      graph.add_edge(0, block);
      add(block, {.op = Op::Exit, .snapshot = graph.add_snapshot(kept)}, {});
    }
    return graph;
  }
  // A checked op's operands die in it, so it works in place and must undo that.
  if (has(instr.op, ir::kMayExit)) kept.clear();
  if (instr.type != Type::Void) kept.push_back(result);
  add(0, {.op = Op::Exit, .snapshot = graph.add_snapshot(kept)}, {});
  return graph;
}

void check_op(Machine& machine, ir::Instr instr, Type type) {
  const auto check_values = [&](std::array<Supply, 2> supplies) {
    const ir::Arena arena;
    ir::Graph graph = graph_for(instr, type, machine.frame.data(), supplies);
    if (machine.run(machine.compile(graph).start) == evaluate(graph, machine.frame.data())) return;
    FAIL(machine.frame[0] << ", " << machine.frame[1] << " in\n" << print(graph, ir::Numbering::Ids));
  };
  using enum Supply;
  for (const int64_t a : edge_values(type)) {
    for (const int64_t b : edge_values(type)) {
      if (has(instr.op, ir::kMayTrap) && (b == 0 || (a == INT64_MIN && b == -1))) continue;
      machine.frame = {a, b};
      check_values({Register, Register});
      check_values({Register, Constant});
      check_values({Constant, Memory});
      check_values({Memory, Constant});
    }
  }
}

TEST_CASE("arithmetic is right on edge values", "[x64]") {
  Machine machine;
  machine.options.cpu = feature_sets()[GENERATE(0, 1)];
  for (auto code = static_cast<int>(Op::Add); code <= static_cast<int>(Op::FloatToBits); ++code) {
    const auto op = static_cast<Op>(code);
    check_op(machine, {.op = op}, info(op).operands[0]);
  }
  SUCCEED();
}

TEST_CASE("conditions are right on edge values", "[x64]") {
  const Type type = GENERATE(Type::Int, Type::Float);
  Machine machine;
  machine.options.cpu = feature_sets()[type == Type::Float ? GENERATE(0, 1) : 0];
  for (size_t code = 0; code < ir::kCondNames.size(); ++code) {
    const auto cond = static_cast<Cond>(code);
    if (!applies_to(cond, type)) continue;
    for (const Op op : {Op::Compare, Op::Select, Op::Guard, Op::Branch})
      check_op(machine, {.op = op, .cond = cond}, type);
  }
  SUCCEED();
}

}  // namespace
}  // namespace tj::jit::testing
