#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

// An object whose one value, at offset 40, is an int.
std::string make(const std::string& name, const std::string& value) {
  return name + " = allocate @make(0x10) 99, 40\nstore.i64 [" + name + "+40], " + value + " alias 4\nstore.u32 [" +
         name + "+48], 4 alias 4\n";
}

std::string drop(const std::string& name) { return "release 776, " + name + " alias 1 exit 9\n"; }

const std::string kInput = "%n = load.i64 [frame] alias 2\n";
const std::string kRead = "%v = load.i64 [%o+40] alias 4\n";

TEST_CASE("an object that is read and dropped is never allocated", "[ir][escape]") {
  CHECK(after(kInput + make("%o", "%n") + kRead + drop("%o") + "leave %v", escape) == ir(kInput + "leave %n"));
  CHECK(after(kInput + make("%o", "%n") + "retain 776, %o alias 1\n" + drop("%o") + kRead + drop("%o") + "leave %v",
              escape) == ir(kInput + "leave %n"));
}

TEST_CASE("an object is built, with its count, where its address is first needed", "[ir][escape]") {
  const std::string retain = "retain 776, %o alias 1\n";
  CHECK(after(kInput + make("%o", "%n") + kRead + retain + "call @see %o\nleave %v", escape) == ir(kInput + R"(
      %o = allocate @make(0x10) 99, 40
      store.u32 [%o], 2 alias 1
      store.i64 [%o+40], %n alias 4
      store.u32 [%o+48], 4 alias 4
      call @see %o
      leave %n)"));
}

TEST_CASE("an object that escapes before any use stays as it is", "[ir][escape]") {
  const std::string start = kInput + make("%o", "%n");
  const std::string rest = kRead + drop("%o") + "leave %v";
  for (const char* use : {"call @see %o\n", "store.i64 [%n], %o alias 8\n", "store.i64 [%o+56], %o alias 4\n"}) {
    const std::string text = std::string(start).append(use).append(rest);
    CHECK(after(text, escape) == ir(text));
  }
}

TEST_CASE("an exit builds what is sunk", "[ir][escape]") {
  const std::string text = kInput + make("%o", "%n") + "guard.gt %n, 0 exit 0 [%o]\n" + drop("%o") + "return";
  CHECK(after(text, escape) ==
        "b0:\n  %0 = load.i64 [frame] alias 0x2\n"
        "  guard.gt %0, 0 exit 0 [0, 99, %0, 4] allocate(#1, #1) store64(#1, #2, 40) store32(#1, #3, 48) add(#0, #1)\n"
        "  return\n");
}

TEST_CASE("dropping a sunk object releases what it held", "[ir][escape]") {
  const std::string holder = R"(
      %h = allocate @make(0x10) 98, 40
      store.i64 [%h+40], {} alias 4
      store.u32 [%h+48], 776 alias 4
      release 776, %h alias 1 exit 0
      return)";
  CHECK(after(kInput + with(holder, "%n"), escape) == ir(kInput + "release 776, %n flags 3 alias 1 exit 0\nreturn"));
  CHECK(after(kInput + make("%o", "%n") + with(holder, "%o"), escape) == ir(kInput + "return"));
}

TEST_CASE("only the branch that needs an object allocates it", "[ir][escape]") {
  const std::string branch = "branch.eq %n, 0 -> b1, b2\nb1:\n";
  const std::string escapes = "call @see %o\nreturn\nb2:\n";
  CHECK(after(kInput + make("%o", "%n") + branch + escapes + kRead + drop("%o") + "leave %v", escape) ==
        ir(kInput + branch + make("%o", "%n") + escapes + "leave %n"));
}

TEST_CASE("objects of one kind merge at a join as their fields", "[ir][escape]") {
  const std::string diamond =
      kInput + "branch.eq %n, 0 -> b1, b2\nb1:\n{}jump -> b3\nb2:\n{}jump -> b3\nb3:\n{}leave %v";
  CHECK(after(with(diamond, make("%a", "1"), make("%b", "2"), "%o = phi %a, %b\n" + kRead + drop("%o")), escape, dce) ==
        ir(with(diamond, "", "", "%v = phi 1, 2\n")));
  const std::string foreign = with(diamond, make("%a", "1"), "", "%o = phi %a, %n\n" + kRead + drop("%o"));
  CHECK(after(foreign, escape) == ir(foreign));
}

TEST_CASE("an object that each iteration replaces is carried as its fields", "[ir][escape]") {
  const std::string text = kInput + make("%a", "0") + "jump -> b1\nb1:\n%o = phi %a, %b\n" + kRead + drop("%o") +
                           "branch.lt %v, %n -> b2, b3\nb2:\n%w = add %v, 1\n" + make("%b", "%w") +
                           "jump -> b1\nb3:\nleave %v";
  CHECK(after(text, escape, cse, dce) == ir(kInput + R"(
      jump -> b1
    b1:
      %v = phi 0, %w
      branch.lt %v, %n -> b2, b3
    b2:
      %w = add %v, 1
      jump -> b1
    b3:
      leave %v)"));
}

}  // namespace
}  // namespace tj::ir::test
