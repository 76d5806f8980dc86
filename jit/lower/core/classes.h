// What the rules know, guard and look up about the classes of objects.
#pragma once

#include "jit/lower/core/lowering.h"

namespace tj::jit {

Ref class_of(Lowering& l, const Value& object);
Ref called_class(Lowering& l);
// The one class that the site has seen.
const vm::Class* only_class(Lowering& l);
// The object's exact class, if that is known or was always the same.
const vm::Class* expect_class(Lowering& l, const Value& object);
// The class that an operand of the opline names, guarded if that can vary.
const vm::Class* named_class(Lowering& l, const vm::Operand& operand);
// Whether it is `static`.
bool names_called_class(Lowering& l, const vm::Operand& operand);
// The class, if the operand is `static` or has been fetched.
Ref varying_class(Lowering& l, const vm::Operand& operand);
// Guards that a value passes a declared type unchanged, or gives the float for an int.
Value check_type(Lowering& l, Value value, const vm::TypeRule& rule, bool site_has_its_class = false);

}  // namespace tj::jit
