#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

const std::string kValueAndLimit = "%x = load.i64 [frame] alias 2\n%n = load.i64 [frame+8] alias 2\n";

std::string counting_loop(std::string_view first, std::string_view cond, std::string_view body) {
  return kValueAndLimit + with(R"(
      jump -> b1
    b1:
      %i = phi {}, %next
      branch.{} %i, %n -> b2, b3
    b2:
      {}
      jump -> b1
    b3:
      exit 0 [%i])",
                               first, cond, body);
}

TEST_CASE("i < n shows that i + 1 does not overflow", "[ir][ranges]") {
  const std::string step = "%next = add.checked %i, 1 exit 1";
  CHECK(after(counting_loop("%x", "lt", step), ranges) == ir(counting_loop("%x", "lt", "%next = add %i, 1")));
  CHECK(after(counting_loop("%x", "le", step), ranges) == ir(counting_loop("%x", "le", step)));
}

TEST_CASE("a counter from 0 needs no bounds check, unless it may wrap", "[ir][ranges]") {
  const std::string check = "guard.below %i, %n exit 1\n";
  const std::string by_one = "%next = add %i, 1";
  const std::string by_two = "%next = add %i, 2";
  CHECK(after(counting_loop("0", "lt", check + by_one), ranges) == ir(counting_loop("0", "lt", by_one)));
  CHECK(after(counting_loop("-1", "lt", check + by_one), ranges) == ir(counting_loop("-1", "lt", check + by_one)));
  CHECK(after(counting_loop("0", "lt", check + by_two), ranges) == ir(counting_loop("0", "lt", check + by_two)));
}

TEST_CASE("a loop's phi has the range of what comes round", "[ir][ranges]") {
  const std::string body = "%a = {}\n%next = and %a, {}";
  const std::string checked = "mul.checked %i, 1103515245 exit 1";
  CHECK(after(counting_loop("1", "ne", with(body, checked, "0xffffffff")), ranges) ==
        ir(counting_loop("1", "ne", with(body, "mul %i, 1103515245", "0xffffffff"))));
  const std::string wider = counting_loop("1", "ne", with(body, checked, "0xfffffffff"));
  CHECK(after(wider, ranges) == ir(wider));
}

TEST_CASE("a guard bounds what follows it", "[ir][ranges]") {
  const std::string text = kValueAndLimit + "guard.{} %x, 64 exit 0\n{}";
  const std::string masked = "%m = and %x, 63\nleave %m";
  CHECK(after(with(text, "below", masked), ranges) == ir(with(text, "below", "leave %x")));
  CHECK(after(with(text, "lt", masked), ranges) == ir(with(text, "lt", masked)));
}

TEST_CASE("division by a constant is shorter where the dividend is not negative", "[ir][divide]") {
  const std::string text = kValueAndLimit + "guard.ge %x, {} exit 0\n{}\nleave %q";
  const std::string high = "%h = mul.high %x, 0x5555555555555556\n";
  CHECK(after(with(text, "0", "%q = div %x, 3"), divide) ==
        ir(with(text, "0", "%q = mul.high %x, 0x5555555555555556")));
  CHECK(after(with(text, "-1", "%q = div %x, 3"), divide) ==
        ir(with(text, "-1", high + "%s = sar %x, 63\n%q = sub %h, %s")));
  CHECK(after(with(text, "0", "%q = div %x, %n"), divide) == ir(with(text, "0", "%q = div %x, %n")));
}

}  // namespace
}  // namespace tj::ir::test
