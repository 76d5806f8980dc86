#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

const std::string kTwoPointers = "%p = load.i64 [frame] alias 2\n%q = load.i64 [frame+8] alias 2\n";

bool loads_again(const std::string& between, std::string_view alias = "4") {
  const std::string text =
      with("%a = load.i64 [%p+8] alias {}\n{}\n%b = load.i64 [%p+8] alias {}\nexit 0 [%a, %b]", alias, between, alias);
  return after(kTwoPointers + text, cse).find("[%2, %2]") == std::string::npos;
}

TEST_CASE("a load repeats only after a write that may reach it", "[ir][cse]") {
  CHECK_FALSE(loads_again("store.i64 [%q+8], 1 alias 8"));
  CHECK(loads_again("store.i64 [%q+16], 1 alias 4"));
  CHECK_FALSE(loads_again("store.i64 [%p+16], 1 alias 4"));
  CHECK(loads_again("store.u8 [%p+15], 1 alias 4"));
  CHECK_FALSE(loads_again("call @f alias all", "0"));
  CHECK(loads_again("", "all"));

  const std::string slow_path =
      "branch.eq %q, 0 -> b1, b2\nb1 cold:\ncall @f alias {}\njump -> b3\nb2:\njump -> b3\nb3:";
  CHECK_FALSE(loads_again(with(slow_path, "8")));
  CHECK(loads_again(with(slow_path, "12")));

  const std::string loop = "jump -> b1\nb1:\nbranch.eq %q, 0 -> b2, b3\nb2:\ncall @f alias {}\njump -> b1\nb3:";
  CHECK_FALSE(loads_again(with(loop, "8")));
  CHECK(loads_again(with(loop, "4")));
}

TEST_CASE("a store gives its value to loads, and is not repeated", "[ir][cse]") {
  CHECK(after(kTwoPointers + R"(
    store.i64 [%p], %q alias 4
    %f = load.f64 [%p] alias 4
    %b = load.u8 [%p] alias 4
    store.f64 [%p], %f alias 4
    store.u32 [%p+8], 262 alias 4
    %t = load.u8 [%p+8] alias 4
    %w = load.i64 [%p+8] alias 4
    exit 0 [%f, %b, %t, %w])",
              cse) == ir(kTwoPointers + R"(
    store.i64 [%p], %q alias 4
    %f = as_float %q
    %b = and %q, 255
    store.u32 [%p+8], 262 alias 4
    %w = load.i64 [%p+8] alias 4
    exit 0 [%f, %b, 6, %w])"));
}

TEST_CASE("a test vanishes if a dominating one implies it", "[ir][cse]") {
  const std::string text = kTwoPointers + "guard.lt %p, %q exit 0\n{}\nreturn";
  CHECK(after(with(text, "guard.ge %q, %p exit 1"), cse) == ir(with(text, "")));
  CHECK(after(with(text, "guard.below %p, %q exit 1"), cse) == ir(with(text, "guard.below %p, %q exit 1")));
  CHECK(after(with(text, "guard.eq %p, %q exit 1"), cse) == ir(kTwoPointers + "guard.lt %p, %q exit 0\nexit 1"));
  CHECK(after(with(text, "branch.gt %p, %q -> b1, b2\nb1:\nexit 1\nb2:"), cse) == ir(with(text, "jump -> b2\nb2:")));
}

TEST_CASE("a value is a constant just where a test has shown it", "[ir][cse]") {
  const std::string text = kTwoPointers + R"(
      branch.eq %p, 4 -> b1, b2
    b1:
      {}
      guard.ne %q, 0 exit 0 [%p]
      exit 1 [{}]
    b2:
      release %p, %q exit 0 [%p]
      exit 2 [%p])";
  CHECK(after(with(text, "retain %p, %q", "%p"), cse) == ir(with(text, "", "4")));
}

TEST_CASE("a peeled iteration leaves its loop without invariant work", "[ir][cse]") {
  const std::string text = kTwoPointers + R"(
      %tag = load.u8 [%p+8] alias 4
      guard.eq %tag, 4 exit 0
      jump -> b1
    b1:
      {}
      store.i64 [%q], {} alias 8
      jump -> b1)";
  CHECK(after(with(text, "%t = phi %tag, %u\nguard.eq %t, 4 exit 1\n%u = load.u8 [%p+8] alias 4", "%t"), cse) ==
        ir(with(text, "", "4")));
}

TEST_CASE("phis that are trivial only as a cycle vanish", "[ir][cse]") {
  const std::string text = kTwoPointers + "jump -> b1\nb1:\n{}\nstore.i64 [frame], {} alias 2\njump -> b1";
  CHECK(after(with(text, "%a = phi %p, %b\n%b = phi %p, %a", "%a"), cse) == ir(with(text, "", "%p")));
  const std::string swaps = with(text, "%a = phi %p, %b\n%b = phi %q, %a", "%a");
  CHECK(after(swaps, cse) == ir(swaps));
}

}  // namespace
}  // namespace tj::ir::test
