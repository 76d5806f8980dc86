#include "ir/analysis/cfg.h"
#include "ir/passes/verifier.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "tests/unit/catch.h"

namespace tj::ir {
namespace {

using Catch::Matchers::ContainsSubstring;

void parse_and_verify(std::string_view text) {
  const Arena arena;
  verify(parse(text));
}

TEST_CASE("the text form reads back", "[ir][text]") {
  const std::string text = R"(b0:
  %0 = load.i64 [frame+80] alias 0x2 $n
  %1 = call.pure.f64 @sin(0x7f00) 1.5, -0.0
  call @abort -inf, 1e+100, 0xffffffff, -9223372036854775808 alias all
  jump -> b1
b1 <- b0, b2:
  %2 = phi 0, %3 $i
  branch.lt %2, %0 -> b2, b3
b2:
  %3 = add.checked %2, 1 exit 0 [%2, frame(96)]
  jump -> b1
b3 cold:
  store.f64 [%0-8], %1 alias 0x4
  release 776, %0 flags 1 alias 0x1 exit 1 []
  switch %2 -> b4, b5 cases 0, 1, 1
b4:
  exit 2 [%1]
b5:
  return
)";
  const Arena arena;
  const Graph graph = parse(text);
  verify(graph);
  CHECK(print(graph, Numbering::Normalised) == text);
}

TEST_CASE("the parser says what is wrong and where", "[ir][text]") {
  CHECK_THROWS_WITH(parse_and_verify("\n%a = frob 1"), "line 2: unknown op `frob` in `%a = frob 1`");
  CHECK_THROWS_WITH(parse_and_verify("leave %a"), "%a is never defined");
  CHECK_THROWS_WITH(parse_and_verify("guard 1, 2 exit 0"), ContainsSubstring("expected a condition"));
  CHECK_THROWS_WITH(parse_and_verify("%a = add 1, 2\n%a = add 1, 2"), ContainsSubstring("defined twice"));
}

TEST_CASE("the verifier names the broken invariant", "[ir][verify]") {
  const auto [text, problem] = GENERATE(table<const char*, const char*>({
      {"%a = add 1, 2", "no terminator"},
      {"%a = add 1, 2.0\nreturn", "wrong operand type in `%1 = add 1, 2.0`"},
      {"%a = add %b, 1\n%b = add 1, 1\nreturn", "does not dominate"},
      {"%a = add.checked 1, 1 exit 0 [%a]\nreturn", "does not dominate"},
      {"guard.eq 1, 2\nreturn", "no snapshot"},
      {"guard.below 1.0, 2.0 exit 0\nreturn", "not for this type"},
      {"store.i64 [frame], 1.0\nreturn", "does not suit the width"},
      {"jump -> b1\nb1:\n%a = phi 1, 2\nreturn", "one input for each edge"},
      {"branch.eq 1, 2 -> b1, b2\nb1:\njump -> b2\nb2:\nreturn", "critical edge"},
      {"jump -> b1\nb1 <- b1, b0:\njump -> b1", "first edge alone"},
      {"branch.eq 1, 2 -> b1, b2\nb1:\njump -> b2\nb2:\njump -> b1", "irreducible"},
  }));
  CHECK_THROWS_WITH(parse_and_verify(text), ContainsSubstring(problem));
}

TEST_CASE("loops are contiguous, and hot successors come first", "[ir][cfg]") {
  const Arena arena;
  const Graph graph = parse(R"(
      jump -> b1
    b1:
      branch.eq 1, 2 -> b2, b3
    b2:
      return
    b3:
      jump -> b4
    b4:
      branch.eq 1, 2 -> b5, b6
    b5 cold:
      jump -> b4
    b6:
      branch.eq 1, 2 -> b7, b8
    b7:
      jump -> b1
    b8:
      jump -> b4
    b9:
      jump -> b4)");
  const Cfg cfg(graph);
  CHECK(std::vector(cfg.order().begin(), cfg.order().end()) == std::vector<BlockId>{0, 1, 3, 4, 6, 8, 5, 7, 2});
  REQUIRE(cfg.loops().size() == 2);
  CHECK((cfg.loops()[1].depth == 2 && cfg.loops()[1].begin == 3 && cfg.loops()[1].end == 7));
  CHECK((cfg.innermost_loop(7) == 0 && cfg.innermost_loop(2) == kNoLoop && !cfg.is_reachable(9)));
  CHECK((cfg.immediate_dominator(7) == 6 && cfg.dominates(3, 7) && !cfg.dominates(5, 7) && !cfg.dominates(3, 2)));
}

}  // namespace
}  // namespace tj::ir
