#include "tests/unit/catch.h"
#include "tests/unit/ir/pass_text.h"

namespace tj::ir::test {
namespace {

// The code defines %r from some inputs. cse is the pass that folds; dce drops the inputs that are not used.
std::string program(std::string_view code) {
  return with(R"(
    %x = load.i64 [frame] alias 2
    %y = load.i64 [frame+8] alias 2
    %byte = load.u8 [frame+16] alias 2
    %f = load.f64 [frame+24] alias 2
    {}
    exit 9 [%r])",
              code);
}

void folds(std::string_view code, std::string_view expected) {
  CHECK(after(program(code), cse, dce) == after(program(expected), dce));
}

void gives(std::string_view code, std::string_view value) {
  std::string expected = program("");
  expected.replace(expected.find("%r"), 2, value);
  CHECK(after(program(code), cse, dce) == after(expected, dce));
}

void stays(std::string_view code) { folds(code, code); }

TEST_CASE("constants fold, but not past an overflow or a trap", "[ir][fold]") {
  gives("%r = add.checked 2, 3 exit 0", "5");
  stays("%a = add.checked 9223372036854775807, 9223372036854775807 exit 0\n%r = add %x, %y");
  gives("%r = shl 1, 65", "2");
  gives("%r = mod -7, 2", "-1");
  stays("%r = div -9223372036854775808, -1");
  gives("%r = to_float 3", "3.0");
  gives("%r = to_int 1e30", "-9223372036854775808");
}

TEST_CASE("a float that was an int is zero if that is", "[ir][fold]") {
  folds("%a = to_float %x\n%r = cmp.ne %a, 0.0", "%r = cmp.ne %x, 0");
  stays("%a = to_float %x\n%r = cmp.eq %a, 9007199254740992.0");
}

TEST_CASE("sums and addresses collect their constants", "[ir][fold]") {
  folds("%a = add 3, %x\n%r = sub %a, 1", "%r = add %x, 2");
  gives("%r = add frame(16), 8", "frame(24)");
  folds("%a = add %x, 16\n%r = load.i64 [%a+8]", "%r = load.i64 [%x+24]");
  stays("%a = add %x, 0x7fffffff\n%r = load.i64 [%a+8]");
  stays("%a = add.checked %x, 1 exit 0\n%r = add.checked %a, 1 exit 0");
}

TEST_CASE("products and quotients get cheaper only where that is exact", "[ir][fold]") {
  folds("%r = mul %x, 16", "%r = shl %x, 4");
  stays("%r = mul.checked %x, 16 exit 0");
  folds("%r = mul.checked %byte, 16 exit 0", "%r = shl %byte, 4");
  folds("%r = mod %byte, 8", "%r = and %byte, 7");
  stays("%r = mod %x, 8");
  folds("%r = fdiv %f, 0.5", "%r = fadd %f, %f");
  stays("%r = fdiv %f, 3.0");
  stays("%r = fdiv %f, 5e-324");
  stays("%r = fadd %f, 0.0");
  gives("%a = as_int %f\n%r = as_float %a", "%f");
}

TEST_CASE("a test of a bool's tag takes on the comparison", "[ir][fold]") {
  folds("%c = cmp.lt %x, %y\n%t = add %c, 2\n%r = cmp.eq %t, 2", "%r = cmp.ge %x, %y");
  folds("%c = cmp.lt %f, 1.0\n%t = add %c, 2\n%r = select.ne %t, 3, %x, %y", "%r = select.not_lt %f, 1.0, %x, %y");
  folds("%c = cmp.lt 1, %x\n%r = xor %c, 1", "%r = cmp.le %x, 1");
  folds("%a = add %x, 2\n%r = cmp.eq %a, 3", "%r = cmp.eq %x, 1");
  stays("%a = add %x, 2\n%r = cmp.lt %a, 3");
  folds("%a = mod %x, 2\n%r = cmp.eq %a, 0", "%r = cmp.no_bits %x, 1");
  stays("%a = mod %x, 2\n%r = cmp.eq %a, 1");
}

TEST_CASE("ranges and bits decide conditions", "[ir][fold]") {
  gives("%r = cmp.below %byte, 256", "1");
  stays("%r = cmp.below %byte, 255");
  gives("%r = cmp.le %x, %x", "1");
  stays("%r = cmp.le %f, %f");
  gives("%r = and %byte, 255", "%byte");
  gives("%a = shl %byte, 8\n%b = xor %a, 262\n%r = and %b, 255", "6");
  stays("%a = shl %byte, 7\n%b = xor %a, 262\n%r = and %b, 255");
  gives("%c = cmp.lt %x, %y\n%t = add %c, 2\nrelease %t, %x exit 0\n%r = cmp.no_bits %t, 0xff00", "1");
  stays("%r = select.lt %x, %y, 1, 776\nrelease %r, %x exit 0");
}

}  // namespace
}  // namespace tj::ir::test
