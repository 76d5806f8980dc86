#include "tests/unit/catch.h"
#include "tests/unit/x64/machine.h"

namespace tj::jit::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a load folds into its user unless a write lies between", "[x64][selection]") {
  Machine machine;
  CHECK_THAT(machine.listing(R"(
    %tag = load.u32 [frame+88]
    guard.eq %tag, 4 exit 0
    return
  )"),
             ContainsSubstring("cmp dword ptr [r14+0x58], 4\n"));
  CHECK_THAT(machine.listing(R"(
    %tag = load.u32 [frame+88]
    store.u32 [frame+88], 1
    guard.eq %tag, 4 exit 0
    return
  )"),
             ContainsSubstring("mov eax, dword ptr [r14+0x58]\nmov dword ptr [r14+0x58], 1\ncmp eax, 4\n"));
}

TEST_CASE("a masked tag is tested as a byte", "[x64][selection]") {
  CHECK_THAT(Machine().listing(R"(
    %tag = load.u32 [frame+8]
    %type = and %tag, 255
    guard.eq %type, 7 exit 0
    %other = load.u32 [frame+24]
    guard.no_bits %other, 0xff00 exit 0
    return
  )"),
             ContainsSubstring("cmp byte ptr [r14+8], 7\n") && ContainsSubstring("test byte ptr [r14+0x19], "));
}

TEST_CASE("an element's address takes one instruction", "[x64][selection]") {
  CHECK_THAT(Machine().listing(R"(
    %data = load.i64 [frame]
    %i = load.i64 [frame+8]
    %offset = shl %i, 4
    %element = add %data, %offset
    %old = load.i64 [%element]
    %new = add %old, 2
    store.i64 [%element], %new
    store.u32 [%element+8], 4
    return
  )"),
             ContainsSubstring("add qword ptr [rax+rcx*8], 2\nmov dword ptr [rax+rcx*8+8], 4\n"));
}

TEST_CASE("a simple loop has no move, no spill and no frame", "[x64][regalloc]") {
  Machine machine;
  machine.options.cpu = {};
  const std::string loop = R"(
    %n = load.i64 [frame]
    jump -> b1
  b1:
    %i = phi 0, %next
    %sum = phi 0, %more
    %x = phi.f64 1.0, %y
    %more = add.checked %sum, %i exit 0 [%i, %sum, %x]
    %y = fmul %x, 2.0
    %next = add.checked %i, 1 exit 1 [%i, %more, %y]
    branch.lt %next, %n -> b2, b3
  b2:
    jump -> b1
  b3:
    exit 2 [%more, %y]
  )";
  const std::string listing = machine.listing(loop);
  const std::string body = listing.substr(listing.find("align 16"), listing.find("call") - listing.find("align 16"));
  CHECK_THAT(body, !ContainsSubstring("mov") && !ContainsSubstring("lea") && !ContainsSubstring("jmp"));
  CHECK_THAT(listing, !ContainsSubstring("rsp"));
  machine.frame[0] = 10;
  CHECK(machine.run(loop).values == std::vector<uint64_t>{45, std::bit_cast<uint64_t>(1024.0)});
}

TEST_CASE("a call in a cold block leaves the loop's hot path alone", "[x64][regalloc]") {
  const std::string listing = Machine().listing(R"(
    %n = load.i64 [frame]
    %step = load.f64 [frame+8]
    jump -> b1
  b1:
    %i = phi 0, %next
    %x = phi.f64 1.0, %y
    branch.eq %i, 77 -> b2, b3
  b2 cold:
    call.region frame(96), 4096
    jump -> b4
  b3:
    jump -> b4
  b4:
    %y = fadd %x, %step
    %next = add %i, 1
    branch.lt %next, %n -> b5, b6
  b5:
    jump -> b1
  b6:
    exit 0 [%y]
  )");
  const std::string hot = listing.substr(0, listing.find("call"));
  CHECK_THAT(hot, !ContainsSubstring("[rsp") && !ContainsSubstring("movaps") && !ContainsSubstring("jmp"));
}

TEST_CASE("unreachable predecessors are ignored", "[x64]") {
  Machine machine;
  machine.frame[0] = 7;
  const Outcome outcome = machine.run(R"(
    %a = load.i64 [frame]
    jump -> b2
  b1:
    %never = load.i64 [frame+8]
    jump -> b2
  b2 <- b1, b0:
    %b = phi %never, %a
    leave %b
  )");
  CHECK(outcome.opline == 7);
}

TEST_CASE("guards that exit alike share a stub, and near jumps are short", "[x64]") {
  Machine machine;
  const MachineCode& code = machine.compile(R"(
    %a = load.i64 [frame]
    guard.ne %a, 1 exit 0 [%a]
    guard.ne %a, 2 exit 0
    return
  )");
  CHECK(code.exits.size() == 1);
  CHECK(code.size == 3 + 2 * (4 + 2) + 3 + 5);
}

}  // namespace
}  // namespace tj::jit::testing
