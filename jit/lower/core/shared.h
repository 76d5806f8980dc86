// Small steps that rules of several families take. Only reference_to() commits.
#pragma once

#include "jit/lower/core/lowering.h"

namespace tj::jit {

Ref to_float(Lowering& l, const Value& number);
// Converting NaN may warn.
void guard_against_nan(Lowering& l, const Value& value);
// Makes the place a reference, which cannot be undone. Gives the reference.
Value reference_to(Lowering& l, const Place& place, const Seen& seen);
// What op1 holds or points at, for an opline that works on a part of an object.
Value read_container(Lowering& l, const vm::Instr& in);
// Guards that no extension observes the function. Declines if one has been seen to.
bool expect_unobserved(Lowering& l, Ref function);
// For the fetches that read or write according to the callee. Both are false if that is not known.
bool fetches_argument_by_value(Lowering& l);
bool fetches_argument_by_reference(Lowering& l);

}  // namespace tj::jit
