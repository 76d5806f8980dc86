#include <algorithm>
#include <cstdlib>
#include <random>

#include "ir/core/builder.h"
#include "ir/passes/passes.h"
#include "ir/passes/pipeline.h"
#include "ir/text/printer.h"
#include "tests/unit/catch.h"
#include "tests/unit/ir/evaluator.h"
#include "tests/unit/ir/generator.h"

namespace tj::ir::test {
namespace {

constexpr uint64_t kMemoriesPerGraph = 6;

// TRACEJIT_IR_SEEDS asks for a longer search.
uint64_t seed_count() {
  const char* text = std::getenv("TRACEJIT_IR_SEEDS");
  return text != nullptr ? std::strtoull(text, nullptr, 10) : 300;
}

Graph graph_for(uint64_t seed, Folding folding) { return random_graph(seed, 5 + seed % 40, folding); }

// A hoisted guard may exit at a checkpoint that the original passed.
bool behaves_alike(const Graph& original, const Graph& changed, uint64_t seed) {
  for (uint64_t index = 0; index < kMemoriesPerGraph; ++index) {
    const std::vector<uint8_t> memory = random_memory(seed * kMemoriesPerGraph + index);
    const Run expected = evaluate(original, memory);
    if (expected.made_nan) continue;
    const Outcome actual = evaluate(changed, memory).outcome;
    if (actual != expected.outcome && std::ranges::count(expected.checkpoints, actual) == 0) return false;
  }
  return true;
}

void check_passes(uint64_t seed, Folding folding, uint32_t disabled) {
  const Arena arena;
  const Graph original = graph_for(seed, Folding::Off);
  Graph graph = graph_for(seed, folding);
  try {
    optimise(graph, {.disabled = disabled, .verify = true, .is_lukewarm = disabled == 0 && seed % 3 == 0});
    if (!behaves_alike(original, graph, seed)) throw std::runtime_error("another outcome");
  } catch (const std::exception& error) {
    FAIL(error.what() << " for seed " << seed << " with passes " << disabled << " off\n"
                      << print(original, Numbering::Ids) << "became\n"
                      << print(graph, Numbering::Ids));
  }
}

TEST_CASE("folding on emit keeps what random programs do", "[ir][property]") {
  for (uint64_t seed = 0; seed < seed_count(); ++seed) check_passes(seed, Folding::OnEmit, ~uint32_t{0});
}

TEST_CASE("each pass alone keeps what random programs do", "[ir][property]") {
  for (uint64_t seed = 0; seed < seed_count(); ++seed) {
    check_passes(seed, Folding::Off, ~(uint32_t{1} << seed % pass_names().size()));
  }
}

TEST_CASE("the pipeline keeps what random programs do", "[ir][property]") {
  for (uint64_t seed = 0; seed < seed_count(); ++seed)
    check_passes(seed, seed % 2 == 0 ? Folding::Off : Folding::OnEmit, 0);
}

// The dividend is the first word of memory, shifted right to give it a range.
int64_t reduced(Op op, int64_t word, Op shift, int count, int64_t divisor) {
  const Arena arena;
  Graph graph;
  Builder builder(graph);
  const Ref dividend = builder.binary(shift, builder.load(Width::I64, graph.frame_address(0), 0, 2), count);
  builder.emit({.op = Op::Leave}, {builder.binary(op, dividend, divisor)});
  divide(graph);
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof word>>(word);
  return evaluate(graph, {bytes.begin(), bytes.end()}).outcome.values[0];
}

TEST_CASE("divide agrees with C++ around the largest multiples", "[ir][divide][property]") {
  std::mt19937_64 random(1);
  for (uint64_t round = 0; round < 2 * seed_count(); ++round) {
    const int divisor_bits = random() % 63;
    int64_t divisor = round % 2 == 0 ? (int64_t{1} << divisor_bits) + random() % 3 - 1 : random() >> 1 >> divisor_bits;
    if (divisor < 2) divisor = INT64_MAX;
    if (round % 5 == 0) divisor = -divisor;
    const int count = std::array{0, 0, 1, 31, 32, 33, 48}[random() % 7];
    const bool is_signed = count == 0 || random() % 2 == 0;
    const int64_t max = INT64_MAX >> (is_signed ? count : count - 1);
    const int64_t min = is_signed ? -max - 1 : 0;
    const int64_t top = max - max % divisor;
    const int64_t bottom = min - min % divisor;
    for (int64_t dividend : {min, max, top, top - 1, bottom, bottom + 1, int64_t{0}, int64_t{-1}, divisor}) {
      dividend = std::clamp(dividend, min, max);
      const Op shift = is_signed ? Op::Sar : Op::Shr;
      if (reduced(Op::Div, dividend << count, shift, count, divisor) != dividend / divisor ||
          reduced(Op::Mod, dividend << count, shift, count, divisor) != dividend % divisor) {
        FAIL(dividend << " by " << divisor << " with a shift of " << count);
      }
    }
  }
}

}  // namespace
}  // namespace tj::ir::test
