#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

std::string loop_after(std::string_view before, std::string_view body) {
  return with(R"(
      %p = load.i64 [frame] alias 2
      %n = load.i64 [frame+8] alias 2
      {}
      jump -> b1
    b1:
      %i = phi 0, %next
      %tag = phi %n, 4
      branch.lt %i, %n -> b2, b9
    b2:
      {}
      store.i64 [%p], %i alias 8
      %next = add %i, 1
      jump -> b1
    b9:
      exit 2)",
              before, body);
}

const std::string kCheckpoint = "\ncheckpoint exit 0 [%n]";

void stays_in_loop(std::string_view before, std::string_view body) {
  CHECK(after(loop_after(before, body), hoist) == ir(loop_after(before, body)));
}

TEST_CASE("an invariant guard moves to the checkpoint, with the loads around it", "[ir][hoist]") {
  const std::string code = "%t = load.u8 [%p+8] alias 4\nguard.eq %t, 7 exit {}\n%a = load.i64 [%p+16] alias 4";
  CHECK(after(loop_after(kCheckpoint, with(code, "1")), hoist) == ir(loop_after(with(code, "0") + kCheckpoint, "")));
  CHECK(after(loop_after("", with(code, "1")), hoist) ==
        ir(loop_after("%t = load.u8 [%p+8] alias 4", "guard.eq %t, 7 exit 1\n%a = load.i64 [%p+16] alias 4")));
}

TEST_CASE("a load stays if the loop writes it or need not run it", "[ir][hoist]") {
  stays_in_loop(kCheckpoint, "%a = load.i64 [%p+16] alias 8");
  stays_in_loop(kCheckpoint, "%a = load.u8 [4096] alias all");
  stays_in_loop(kCheckpoint,
                "branch.eq %i, 3 -> b3, b4\nb3:\n%a = load.i64 [%p] alias 4\njump -> b5\nb4:\njump -> b5\nb5:");
}

TEST_CASE("a load passes only the tests that cannot be protecting it", "[ir][hoist]") {
  const std::string load = "\n%a = load.i64 [%p+80] alias 4";
  const std::string element = "%e = add %p, %i\n%t = load.u8 [%e] alias 4\nguard.eq %t, 5 exit 1";
  CHECK(after(loop_after("", element + load), hoist) == ir(loop_after(load, element)));
  stays_in_loop(kCheckpoint, "%count = load.u32 [%p+24] alias 8\nguard.above %count, 5 exit 1" + load);
  stays_in_loop(
      "", "%e = add %n, %i\nstore.i64 [%e], %p alias 8\n%t = load.u8 [%e+8] alias 16\nguard.eq %t, 7 exit 1" + load);
  stays_in_loop(kCheckpoint, "guard.eq %tag, 7 exit 1" + load);
  stays_in_loop(kCheckpoint, "guard.eq %i, 5 exit 1" + load);
  stays_in_loop("", "guard.ne %n, 0 exit 1\n%a = mod %p, %n");
}

TEST_CASE("a test against an address protects what follows, and one against a large number does not", "[ir][hoist]") {
  const std::string load = "\n%a = load.i64 [%p+80] alias 4";
  const std::string element = "%e = add %p, %i\n%t = load.i64 [%e] alias 4\nguard.eq %t, ";
  stays_in_loop("", element + "request(0x7000000) exit 1" + load);
  CHECK(after(loop_after("", element + "0x7000000 exit 1" + load), hoist) ==
        ir(loop_after(load, element + "0x7000000 exit 1")));
}

TEST_CASE("a guard that only the first iteration can fail moves", "[ir][hoist]") {
  CHECK(after(loop_after(kCheckpoint, "guard.eq %tag, 4 exit 1"), hoist) ==
        ir(loop_after("guard.eq %n, 4 exit 0" + kCheckpoint, "")));
  stays_in_loop(kCheckpoint, "guard.eq %tag, 5 exit 1");
}

TEST_CASE("only guards leave a loop with a hot call", "[ir][hoist]") {
  const std::string rest = "\n%b = mul %p, %n\ncall @f %b alias 8";
  const std::string check = "%a = load.u8 [%p+8] alias 4\nguard.eq %a, 7 exit {}";
  CHECK(after(loop_after(kCheckpoint, with(check, "1") + rest), hoist) ==
        ir(loop_after(with(check, "0") + kCheckpoint, rest)));
}

}  // namespace
}  // namespace tj::ir::test
