#include <sstream>

#include "ir/text/parser.h"
#include "tests/unit/catch.h"
#include "tests/unit/x64/machine.h"

namespace tj::jit::testing {
namespace {

using std::to_string;

TEST_CASE("20 ints and 20 floats survive each kind of call", "[x64][calls]") {
  Machine machine(GENERATE(Machine::Reach::Near, Machine::Reach::Far));
  machine.options.frame_pointer = GENERATE(false, true);
  Counted counted{};
  const std::string value = " " + to_string(kCountedTag) + ", " + to_string(number(&counted));
  for (const std::string& call : {
           "call @f(" + to_string(integer_function()) + ") %i0, %i1, %i2, %i3, %i4, %i5",
           "%opline = call.handler @h(" + to_string(handler_function()) + ") frame(400), %i0",
           "call.region frame(400), " + to_string(region_function()),
           "release.quiet" + value,
           "release.now" + value,
           "release" + value + " exit 1",
       }) {
    std::ostringstream text;
    std::ostringstream snapshot;
    std::vector<uint64_t> expected;
    for (int index = 0; index < 20; ++index) {
      text << "%i" << index << " = load.i64 [frame+" << 16 * index << "]\n";
      text << "%f" << index << " = load.f64 [frame+" << 16 * index + 8 << "]\n";
      snapshot << (index == 0 ? "" : ", ") << "%i" << index << ", %f" << index;
      expected.push_back(machine.frame[2 * index] = 1000 + index);
      expected.push_back(machine.frame[2 * index + 1] = std::bit_cast<int64_t>(index + 0.5));
    }
    text << call << "\nexit 0 [" << snapshot.str() << "]\n";
    counted.count = 1;
    CAPTURE(call);
    CHECK(machine.run(text.str()).values == expected);
  }
}

TEST_CASE("a called region has one outcome, however it ends", "[x64][calls]") {
  Machine machine(GENERATE(Machine::Reach::Near, Machine::Reach::Far));
  machine.options.frame_pointer = GENERATE(false, true);
  const auto callee_frame = static_cast<uint64_t>(number(&machine.frame[12]));
  const auto calls_made = [&](const void* callee) {
    machine.frame[0] = 5;
    const Outcome outcome = machine.run("%a = load.i64 [frame]\ncall.region frame(96), " + to_string(number(callee)) +
                                        "\n%b = load.i64 [frame]\n%sum = add %a, %b\nleave %sum");
    CHECK(outcome.opline == 10);
    return outcome.calls;
  };
  const auto region = [&](const std::string& text) { return machine.compile(text).start; };
  using Calls = std::vector<uint64_t>;
  const std::string with_frame = "call.region frame, " + to_string(region_function()) + "\n";

  CHECK(calls_made(region("return")).empty());
  CHECK(calls_made(region("leave 64")) == Calls{callee_frame, 64});
  CHECK(calls_made(region("exit 0")) == Calls{callee_frame, static_cast<uint64_t>(kExitOpline)});
  CHECK(calls_made(region(with_frame + "exit 0")) == Calls{callee_frame, static_cast<uint64_t>(kExitOpline)});
  const int64_t leaving = number(region("leave 32"));
  CHECK(calls_made(region(with_frame + "tail_call " + to_string(leaving))) == Calls{callee_frame, 32});
  machine.frame[13] = leaving;
  CHECK(calls_made(region("%code = load.i64 [frame+8]\n" + with_frame + "tail_call %code")) == Calls{callee_frame, 32});
  CHECK(calls_made(machine.routines.uncompiled) == Calls{callee_frame});
  machine.code_for_uncompiled = region("leave 96");
  CHECK(calls_made(machine.routines.uncompiled) == Calls{callee_frame, callee_frame, 96});
}

TEST_CASE("enter gives null after a return and the opline after a leave", "[x64][calls]") {
  Machine machine;
  CHECK(machine.run("return") == Outcome{});
  CHECK(machine.run("leave 64") == Outcome{.opline = 64});
}

TEST_CASE("the buffer is near its neighbour, refuses what does not fit, and is used again", "[x64][buffer]") {
  Machine machine;
  CHECK(std::abs(number(machine.buffer.next()) - integer_function()) < INT32_MAX);
  const size_t used = machine.buffer.used();
  const uint8_t* const start = machine.compile("leave 1").start;
  machine.buffer.append(std::vector<uint8_t>(machine.buffer.room()));
  const ir::Arena arena;
  ir::Graph graph = ir::parse("return");
  CHECK_FALSE(generate_code(graph, machine.buffer.place(), machine.routines, machine.options));
  machine.buffer.reuse(used, machine.buffer.capacity());
  CHECK(machine.compile("leave 2").start == start);
  CHECK(machine.run(start).opline == 2);
}

}  // namespace
}  // namespace tj::jit::testing
