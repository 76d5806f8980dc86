#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

std::string block(const std::string& code) {
  return "%p = load.i64 [frame] alias 2\n%q = load.i64 [frame+8] alias 2\n" + code + "\nreturn";
}

TEST_CASE("a retain and a release cancel unless the count matters between them", "[ir][refcounts]") {
  const std::string pair = "retain 776, %p alias 1\n{}\nrelease 776, %p alias 1 exit 0";
  for (const char* between : {"", "store.i64 [%q], %p alias 4", "retain 776, %q alias 1"}) {
    CHECK(after(block(with(pair, between)), cancel_refcounts) == ir(block(between)));
  }
  for (const char* between :
       {"guard.eq %q, 0 exit 1", "%n = load.u32 [%q] alias 1", "release.quiet 262, %q alias 1", "call @f"}) {
    CHECK(after(block(with(pair, between)), cancel_refcounts) == ir(block(with(pair, between))));
  }
}

TEST_CASE("a release that may be the news of a cycle stays", "[ir][refcounts]") {
  const std::string pair = "\nretain 776, %p alias 1\nrelease 776, %p flags 1 alias 1 exit 0";
  const std::string to_frame = "store.i64 [frame+16], %p alias 2";
  const std::string to_itself = "store.i64 [%p+40], %p alias 4";
  CHECK(after(block(to_frame + pair), cancel_refcounts) == ir(block(to_frame)));
  CHECK(after(block(to_itself + pair), cancel_refcounts) == ir(block(to_itself + pair)));
}

TEST_CASE("a release stays if the count is then left with a temporary", "[ir][refcounts]") {
  const std::string retain = "retain 776, %p flags 4 alias 1\n";
  const std::string telling = retain + "release 776, %p flags 1 alias 1 exit 0";
  CHECK(after(block(telling), cancel_refcounts) == ir(block(telling)));
  CHECK(after(block(retain + "release 776, %p alias 1 exit 0"), cancel_refcounts) == ir(block("")));
}

TEST_CASE("an overwritten store is dead unless something may see it", "[ir][dead_stores]") {
  const std::string first = "store.u32 [%p+4], 1 alias 4\n";
  const std::string second = "\nstore.i64 [%p], 2 alias 4";
  const auto survives = [&](const std::string& rest) {
    const std::string result = after(block(first + rest), remove_dead_stores);
    CHECK((result == ir(block(rest)) || result == ir(block(first + rest))));
    return result != ir(block(rest));
  };
  CHECK_FALSE(survives(second));
  CHECK(survives("store.u8 [%p+4], 2 alias 4"));
  CHECK_FALSE(survives("%a = load.i64 [%q] alias 8" + second));
  CHECK_FALSE(survives("%a = load.i64 [%p+8] alias 4" + second));
  CHECK(survives("%a = load.i64 [%q] alias 4" + second));
  CHECK(survives("guard.eq %q, 0 exit 0" + second));
  CHECK(survives("call @f" + second));
}

}  // namespace
}  // namespace tj::ir::test
