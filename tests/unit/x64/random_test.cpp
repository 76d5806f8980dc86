#include <cstdlib>
#include <random>

#include "ir/text/printer.h"
#include "tests/unit/catch.h"
#include "tests/unit/x64/reference.h"

namespace tj::jit::testing {
namespace {

using Area = std::array<int64_t, kAreaBytes / 8>;

// One area is among the program's globals, and one in the buffer, where code always reaches it.
Area global_area;
std::array<Counted, 4> counted;
int64_t region_cell;

void fill_memory(Machine& machine, const Playground& playground, uint32_t seed) {
  std::mt19937_64 random(seed);
  for (void* area : {playground.areas[0], playground.areas[1], static_cast<void*>(machine.frame.data())}) {
    for (int64_t& word : *static_cast<Area*>(area)) {
      const uint64_t bits = random();
      word = static_cast<int64_t>(bits % 2 == 0 ? bits : bits >> (bits % 64));
    }
  }
  machine.frame[kAreaBytes / 8] = number(playground.areas[seed % 2]);
  counted = {{{1, 0, false}, {2, kCollector.reference, false}, {1, 0x10, false}, {3, 0x10, true}}};
  region_cell = region_function();
}

std::vector<int64_t> read_memory(const Machine& machine, const Playground& playground) {
  std::vector<int64_t> words(machine.frame.begin(), machine.frame.end());
  for (void* area : playground.areas) {
    for (const int64_t word : *static_cast<Area*>(area)) words.push_back(word);
  }
  for (const Counted& one : counted) words.push_back(one.count);
  return words;
}

void check_seed(uint32_t seed) {
  Machine machine(seed % 3 == 0 ? Machine::Reach::Far : Machine::Reach::Near);
  const Playground playground{{&global_area, machine.buffer.data().data()}, &counted, &region_cell};
  static int32_t countdown;
  const bool stress = seed % 5 < 2;
  machine.options.cpu = feature_sets()[seed % 2];
  machine.options.frame_pointer = seed % 7 == 0;
  machine.options.stress_countdown = stress ? &countdown : nullptr;

  const ir::Arena arena;
  ir::Graph graph = random_graph(seed, 1 + static_cast<int>(seed % 41), playground);
  const ir::Graph original = graph;
  CAPTURE(seed);
  const uint8_t* const code = machine.compile(graph).start;
  for (uint32_t round = 0; round < 6; ++round) {
    countdown = stress ? static_cast<int32_t>(1 + round * round + seed % 4) : 0;
    fill_memory(machine, playground, seed + round);
    const std::optional<Outcome> expected = evaluate(original, machine.frame.data(), countdown);
    if (!expected) continue;
    const std::vector<int64_t> expected_memory = read_memory(machine, playground);
    fill_memory(machine, playground, seed + round);
    if (machine.run(code) != *expected || read_memory(machine, playground) != expected_memory) {
      FAIL("round " << round << " differs:\n" << print(original, ir::Numbering::Ids));
    }
  }
}

TEST_CASE("random graphs run as the evaluator says", "[x64][random]") {
  const char* const wanted = std::getenv("TRACEJIT_TEST_SEEDS");
  const uint32_t seeds = wanted != nullptr ? std::stoul(wanted) : 300;
  for (uint32_t seed = 0; seed < seeds; ++seed) check_seed(seed);
  SUCCEED();
}

}  // namespace
}  // namespace tj::jit::testing
