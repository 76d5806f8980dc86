// The rules for properties, classes and closures, and what other families ask of them.
#pragma once

#include "jit/lower/arrays/arrays.h"

namespace tj::jit {

Rules property_rules();
Rules class_rules();
Rules closure_rules();

// The hooks of the opline's property, if the site has seen some. It guards the object's class.
std::optional<vm::HookedProperty> find_hooks(Lowering& l, const Value& object);

}  // namespace tj::jit
