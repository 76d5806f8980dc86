#include "ir/text/parser.h"
#include "jit/backend/regalloc/parallel_move.h"
#include "jit/backend/x64/selection.h"
#include "tests/unit/catch.h"

namespace tj::jit {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Allocated {
  explicit Allocated(std::string_view text) : graph(ir::parse(text)) {}

  void check() const { check_allocation(selection.program, allocation); }

  ir::Arena arena;
  ir::Graph graph;
  ir::Cfg cfg{graph};
  CodeBuffer buffer{4096, 0, nullptr};
  Selection selection = select_instructions(graph, cfg, buffer.place(), {});
  Allocation allocation = allocate_registers(selection.program);
};

constexpr std::string_view kSwappingLoop = R"(
  %n = load.i64 [frame] $n
  jump -> b1
b1:
  %a = phi 1, %b
  %b = phi 2, %a
  call @f(4096) %a
  guard.lt %b, %n exit 0 [%a, %n]
  jump -> b1
)";

TEST_CASE("values that outlive a call get callee-saved registers", "[regalloc]") {
  const Allocated loop(kSwappingLoop);
  loop.check();
  CHECK(loop.allocation.slot_count == 0);
  CHECK_THAT(print_allocation(loop.selection.program, loop.allocation), ContainsSubstring("($n):rbx = load"));
}

TEST_CASE("values whose lives do not overlap share a slot", "[regalloc]") {
  const Allocated calls(R"(
    %a = load.i64 [frame]
    call.region frame, 4096
    store.i64 [frame], %a
    %b = load.i64 [frame+8]
    call.region frame, 4096
    leave %b
  )");
  CHECK(calls.allocation.slot_count == 1);
}

TEST_CASE("the checker rejects a corrupted allocation", "[regalloc]") {
  Allocated loop(kSwappingLoop);
  Allocation& allocation = loop.allocation;
  SECTION("an operand") {
    allocation.uses[0] = in_register(kRdx);
    CHECK_THROWS_WITH(loop.check(), ContainsSubstring("an operand"));
  }
  SECTION("a snapshot value in a register that the call has clobbered") {
    allocation.snapshot_locations[0] = in_register(kRdi);
    CHECK_THROWS_WITH(loop.check(), ContainsSubstring("a snapshot value"));
  }
  SECTION("a move missing on the back edge") {
    --allocation.nodes.back().move_count;
    CHECK_THROWS_WITH(loop.check(), ContainsSubstring("a phi's input"));
  }
  SECTION("a value lost only on the second way round") {
    allocation.moves.push_back({in_register(kRbx), in_register(kRax)});
    ++allocation.nodes.back().move_count;
    CHECK_THROWS_WITH(loop.check(), ContainsSubstring("an operand"));
  }
}

TEST_CASE("a parallel move handles cycles through registers and slots", "[regalloc]") {
  const ir::Arena arena;
  const std::array places = {in_register(kRax), in_register(kXmm0), Location{Location::Kind::Stack, 0},
                             Location{Location::Kind::Stack, 8}};
  for (uint32_t sources = 0; sources < 256; ++sources) {
    const auto source_of = [&](size_t index) { return places[(sources >> (2 * index)) % 4]; };
    ParallelMove parallel;
    for (size_t index = 0; index < places.size(); ++index) parallel.add(places[index], source_of(index));
    ir::Vector<Move> sequence;
    parallel.flush(sequence);
    std::array<Location, kRegisterCount + 2> origins;
    for (const Location place : places) origins[place_number(place)] = place;
    for (const Move move : sequence) origins[place_number(move.to)] = origins[place_number(move.from)];
    for (size_t index = 0; index < places.size(); ++index) {
      REQUIRE(origins[place_number(places[index])] == source_of(index));
    }
  }
}

}  // namespace
}  // namespace tj::jit
