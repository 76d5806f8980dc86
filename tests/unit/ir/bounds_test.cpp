#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

struct Shape {
  std::string_view step = "%next = add %i, 1";
  std::string_view test = "lt %next, %limit";
  std::string_view size = "u32";
};

std::string indexing_loop(std::string_view before, std::string_view body, Shape shape = {},
                          std::string_view after = "") {
  return with(R"(
      %first = load.i64 [frame] alias 2
      %limit = load.i64 [frame+8] alias 2
      %offset = load.i64 [frame+16] alias 2
      %size = load.{} [frame+24] alias 2
      {}
      checkpoint exit 0 [%first]
      jump -> b1
    b1:
      %i = phi %first, %next
      {}
      {}
      branch.{} -> b8, b9
    b8:
      jump -> b1
    b9:
      {}
      leave %next)",
              shape.size, before, body, shape.step, shape.test, after);
}

const std::string kCheck = "guard.below %i, %size exit 1\n";
const std::string kEntered = "guard.lt %first, %limit exit 0 [%first]\n";
const std::string kEnds = kEntered + "guard.ge %first, 0 exit 0 [%first]\nguard.le %limit, %size exit 0 [%first]";
const std::string kPoll = "%flag = load.u8 [4096] alias all\nguard.eq %flag, 0 exit 2 [%i]\n";

std::string checked_ahead(const std::string& text) { return after(text, check_bounds_ahead); }

void keeps_its_checks(std::string_view body, Shape shape = {}) {
  CHECK(checked_ahead(indexing_loop("", body, shape)) == ir(indexing_loop("", body, shape)));
}

TEST_CASE("a counter's bounds check becomes a test of each end", "[ir][bounds]") {
  CHECK(checked_ahead(indexing_loop("", kCheck)) == ir(indexing_loop(kEnds, "")));

  const Shape down{.step = "%next = sub %i, 1", .test = "le %limit, %next"};
  CHECK(checked_ahead(indexing_loop("", kCheck, down)) == ir(indexing_loop(R"(
      guard.ge %first, %limit exit 0 [%first]
      %end = add.checked %limit, -1 exit 0 [%first]
      guard.lt %first, %size exit 0 [%first]
      guard.ge %end, -1 exit 0 [%first])",
                                                                           "", down)));
}

TEST_CASE("an index with an offset is checked for overflow only at the ends", "[ir][bounds]") {
  CHECK(checked_ahead(indexing_loop("", "%at = add.checked %offset, %i exit 1\nguard.below %at, %size exit 1")) ==
        ir(indexing_loop(kEntered + R"(
      %low = add.checked %first, %offset exit 0 [%first]
      %high = add.checked %limit, %offset exit 0 [%first]
      guard.ge %low, 0 exit 0 [%first]
      guard.le %high, %size exit 0 [%first])",
                         "%at = add %offset, %i")));
}

TEST_CASE("a check stays if the loop may not meet it at both ends", "[ir][bounds]") {
  keeps_its_checks(kCheck, {.step = "%next = add %i, 2"});
  keeps_its_checks(kCheck, {.test = "gt %next, %limit"});
  keeps_its_checks(kCheck, {.test = "lt %next, %i"});
  keeps_its_checks("branch.eq %i, 3 -> b3, b4\nb3:\n" + kCheck + "jump -> b5\nb4:\njump -> b5\nb5:");
  keeps_its_checks(kCheck + "branch.eq %i, 3 -> b3, b4\nb3:\nleave 0\nb4:");
  keeps_its_checks(kCheck + "call @f %i alias 8");
}

TEST_CASE("a check stays unless it is of the counter against an invariant", "[ir][bounds]") {
  keeps_its_checks("%now = load.u32 [frame+32] alias 4\nguard.below %i, %now exit 1");
  keeps_its_checks("%at = sub %offset, %i\nguard.below %at, %size exit 1");
  keeps_its_checks("%at = add %i, %i\nguard.below %at, %size exit 1");
}

TEST_CASE("the poll of a loop that an array bounds moves to its end", "[ir][bounds]") {
  CHECK(checked_ahead(indexing_loop("", kCheck + kPoll)) == ir(indexing_loop(kEnds, "", {}, kPoll)));
  CHECK(checked_ahead(indexing_loop("", kCheck + kPoll, {.size = "i64"})) ==
        ir(indexing_loop(kEnds, kPoll, {.size = "i64"})));
  const std::string then_store = kPoll + "store.i64 [frame+32], %i alias 4";
  CHECK(checked_ahead(indexing_loop("", kCheck + then_store)) == ir(indexing_loop(kEnds, then_store)));
  keeps_its_checks(kPoll);
}

}  // namespace
}  // namespace tj::ir::test
