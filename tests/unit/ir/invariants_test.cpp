#include "ir/core/builder.h"
#include "ir/passes/protection.h"
#include "ir/passes/verifier.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "tests/unit/catch.h"

namespace tj::ir {
namespace {

Ref named(const Graph& graph, std::string_view name) {
  Ref ref{1};
  while (graph[ref].name == nullptr || graph[ref].name != name) ++ref.id;
  return ref;
}

void check_payload(const std::string& before, const std::string& rest) {
  const Arena arena;
  const Graph graph = parse("%tag = load.u32 [frame+8] $tag\n" + before + "\n%p = load.i64 [frame] $p\n" + rest);
  const Hazard hazard{Hazard::Kind::Payload, named(graph, "p"), named(graph, "tag")};
  verify_protection(graph, {&hazard, 1});
}

TEST_CASE("lasting code holds no address of the request", "[ir][addresses]") {
  const Arena arena;
  CHECK_NOTHROW(verify_lifetimes(parse("store.i64 [process(0x100)], shared(0x200)\nreturn"), Lifetime::Process));
  CHECK_THROWS_WITH(verify_lifetimes(parse("leave request(0x300)"), Lifetime::Process),
                    Catch::Matchers::EndsWith("request(0x300)"));
}

TEST_CASE("an address keeps its lifetime through folding", "[ir][addresses]") {
  const Arena arena;
  Graph graph;
  Builder b(graph);
  const Ref address = b.address(Lifetime::Shared, reinterpret_cast<const void*>(0x1000));
  CHECK(print(graph, b.binary(Op::Add, address, 16)) == "shared(0x1010)");
  const Ref offset = b.binary(Op::Sub, b.load(Width::I64, graph.frame_address(0), 0, kNoMemory), address);
  CHECK(print(graph, graph.operand(b.compare({Cond::Eq, offset, b.integer(32)}), 1)) == "shared(0x1020)");
  CHECK(b.integer(0x1000) == address);
}

TEST_CASE("a payload is used only after a test of its tag, on every path", "[ir][protection]") {
  const std::string test = "%type = and %tag, 255\nguard.eq %type, 6 exit 0";
  const std::string use = "\n%length = load.i64 [%p+16]\nreturn";
  const auto on_arms = [&](const std::string& first, const std::string& second) {
    return "branch.eq %p, 0 -> b1, b2\nb1:\n" + first + "\njump -> b3\nb2:\n" + second + "\njump -> b3\nb3:" + use;
  };
  CHECK_NOTHROW(check_payload("", test + use));
  CHECK_NOTHROW(check_payload("", on_arms(test, "guard.eq %tag, 262 exit 0")));
  CHECK_THROWS_AS(check_payload("", use), InternalError);
  CHECK_THROWS_AS(check_payload(test, use), InternalError);
  CHECK_THROWS_AS(check_payload("", on_arms(test, "")), InternalError);
}

}  // namespace
}  // namespace tj::ir
