#include "ir/passes/pipeline.h"
#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

const std::string kInputs = "%x = load.i64 [frame] alias 2\n%y = load.i64 [frame+8] alias 2\n";

std::string diamond(std::string_view first_arm, std::string_view join) {
  return kInputs + with("branch.lt %x, %y -> b1, b2\nb1{}\njump -> b3\nb2:\njump -> b3\nb3:\n{}", first_arm, join);
}

TEST_CASE("straight-line blocks merge", "[ir][simplify_cfg]") {
  CHECK(after(kInputs + "jump -> b2\nb1:\nleave %a\nb2:\n%a = phi %x\njump -> b1", simplify_cfg) ==
        ir(kInputs + "leave %x"));
}

TEST_CASE("a jump is threaded unless the phi has another use", "[ir][simplify_cfg]") {
  const std::string join = "%a = phi 2, %y\nbranch.eq %a, 3 -> b4, b5\nb4:\nreturn\nb5:\nleave {}";
  CHECK(after(diamond(":", with(join, "%x")), simplify_cfg) == ir(kInputs + R"(
      branch.lt %x, %y -> b1, b2
    b1:
      jump -> b5
    b2:
      branch.eq %y, 3 -> b4, b6
    b4:
      return
    b6:
      jump -> b5
    b5 <- b6, b1:
      leave %x)"));
  CHECK(after(diamond(":", with(join, "%a")), simplify_cfg) == ir(diamond(":", with(join, "%a"))));
}

TEST_CASE("a short hot diamond becomes a select", "[ir][select]") {
  const std::string join = "%r = phi %a, %y\nleave %r";
  CHECK(after(diamond(":\n%a = add %x, 1", join), form_selects, simplify_cfg) ==
        ir(kInputs + "%a = add %x, 1\n%r = select.lt %x, %y, %a, %y\nleave %r"));
  for (const char* arm : {" cold:\n%a = add %x, 1", ":\n%a = load.i64 [%x]", ":\n%a = add.checked %x, 1 exit 0"}) {
    CHECK(after(diamond(arm, join), form_selects) == ir(diamond(arm, join)));
  }
}

TEST_CASE("dce removes a cycle of phis unless a snapshot in use has it", "[ir][dce]") {
  const std::string loop = kInputs + "jump -> b1\nb1:\n{}\nguard.lt %x, %y exit 0 [{}]\njump -> b1";
  const std::string counter = "%i = phi 0, %next\n%next = add %i, 1";
  CHECK(after(with(loop, counter, ""), dce) == ir(with(loop, "", "")));
  CHECK(after(with(loop, counter, "%i"), dce) == ir(with(loop, counter, "%i")));
}

TEST_CASE("checkpoints and unreachable edges go with every pass off", "[ir][pipeline]") {
  const auto nothing = [](Graph& graph) { optimise(graph, {.disabled = ~uint32_t{0}}); };
  CHECK(after("checkpoint exit 0\njump -> b1\nb1:\n%a = phi 1, 2, 3\njump -> b1\nb2:\njump -> b1", nothing) ==
        ir("jump -> b1\nb1:\n%a = phi 1, 2\njump -> b1"));
}

}  // namespace
}  // namespace tj::ir::test
