// Operations on objects, closures and numbers that compiled code calls. See memory.h for what they all promise.
#pragma once

#include <cstdint>

#include "vm/handles.h"

namespace tj::vm {

// For a class with an Instantiation. The first leaves the declared properties to its caller.
Object* allocate_object(const Class* type, uint64_t bytes);
Object* instantiate(const Class* type);
// For a class with a plain clone.
Object* clone_object(Object* object);

// Gives a closure over the function that `declare` names in `parent`. `bound_this` may be null.
Object* create_closure(const Function* parent, const Opline* declare, const Class* called_scope, Object* bound_this);
// A function's table of static variables; null until it has its own.
const Array* static_variables(const Function* function);

uint64_t is_instance_by_name(const Class* type, String* lowercase_name);

double float_power(double base, double exponent);
double float_modulo(double dividend, double divisor);

}  // namespace tj::vm
