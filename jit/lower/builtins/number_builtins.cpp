// The built-ins on numbers that have a form of their own.
#include "jit/lower/builtins/builtins.h"
#include "jit/lower/builtins/forms.h"
#include "vm/helpers/objects.h"

namespace tj::jit {
namespace {

Value rounded(Lowering& l, Op op, const Value& number) {
  return l.can_round() ? l.real(l.b.unary(op, to_float(l, number))) : Value{};
}

// Which of two equal floats it gives (0.0 or -0.0), and what NaN does, depends on the version and on the call's form.
Value extreme(Lowering& l, Cond better, Arguments arguments) {
  Value best = arguments[0];
  for (const Value& next : arguments.subspan(1)) {
    if (best.is(vm::kLong) && next.is(vm::kLong)) {
      best = l.integer(l.b.select({better, next.payload, best.payload}, next.payload, best.payload));
    } else if (best.is(vm::kDouble) && next.is(vm::kDouble)) {
      const Ref old = best.payload;
      best = l.real(l.choose(
          {better, next.payload, old}, [&] { return next.payload; },
          [&] {
            l.guard({Cond::Eq, old, old});
            l.when({ir::negate(better, ir::Type::Float), old, next.payload}, [&] {
              l.guard({Cond::Eq, l.b.unary(Op::FloatToBits, old), l.b.unary(Op::FloatToBits, next.payload)});
            });
            return old;
          }));
    } else {
      return {};
    }
  }
  return best;
}

}  // namespace

Value square_root(Lowering& l, Arguments arguments) { return l.real(l.b.unary(Op::FSqrt, to_float(l, arguments[0]))); }
Value round_down(Lowering& l, Arguments arguments) { return rounded(l, Op::FFloor, arguments[0]); }
Value round_up(Lowering& l, Arguments arguments) { return rounded(l, Op::FCeil, arguments[0]); }
Value least(Lowering& l, Arguments arguments) { return extreme(l, Cond::Lt, arguments); }
Value greatest(Lowering& l, Arguments arguments) { return extreme(l, Cond::Gt, arguments); }

Value absolute(Lowering& l, Arguments arguments) {
  const Value& number = arguments[0];
  return l.choose(
      has_types(l.b, number, vm::kLong),
      [&] {
        const Ref negated = l.b.checked(Op::SubChecked, l.b.integer(0), number.payload, l.exit_before());
        return l.integer(l.b.select(l.is(number.payload, Cond::Lt, 0), negated, number.payload));
      },
      [&] { return l.real(l.b.unary(Op::FAbs, narrowed(l.b, number, vm::kDouble).payload)); });
}

Value integer_quotient(Lowering& l, Arguments arguments) {
  guard_divisor(l, arguments[1].payload);
  return l.integer(l.b.binary(Op::Div, arguments[0].payload, arguments[1].payload));
}

Value float_remainder(Lowering& l, Arguments arguments) {
  const Ref dividend = to_float(l, arguments[0]);
  return l.real(l.call(TJ_HELPER(vm::float_modulo), reads(ir::kNoMemory), dividend, to_float(l, arguments[1])));
}

}  // namespace tj::jit
