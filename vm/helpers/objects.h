// Operations on objects, closures and numbers that compiled code calls. See memory.h for what they all promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// For a class with an Instantiation. An allocator leaves the declared properties to its caller.
using ObjectAllocator = Object* (*)(const Class* type);
inline constexpr uint32_t kMostAllocatedProperties = 12;
ObjectAllocator object_allocator(const Class* type);
Object* instantiate(const Class* type);
// For a class with a plain clone.
Object* clone_object(Object* object);

// A public property that has a value and no hooks. One that `changes` has to be declared, without a type. Gives an
// undefined value if the object plainly has no such property that the scope can see, and null if only the engine can
// tell.
const Zval* public_property(const Object* object, const String* name, const Class* scope, uint64_t changes);
// method_exists() and property_exists(). Each gives -1 if only the engine can tell.
int64_t has_method(const Object* object, const String* name);
int64_t class_has_method(String* class_name, const String* name);
int64_t has_property(const Object* object, const String* name);
// Whether `(array) $object` is sure not to have the name as a key.
uint64_t lacks_public_property(const Object* object, const String* name);
// For a typed property that has a value and is no reference yet.
void make_typed_reference(Object* object, uint64_t offset);
// Finds a plain dynamic property, and adds it as null if it is missing. It may decline.
Zval* reserve_property(Object* object, String* name);

// What only a closure that the engine has made can show.
struct ClosureModel {
  const void* handlers = nullptr;
  bool has_seen_variables = false;
  // Up to PHP 8.4 a closure's own table of variables also takes the place of the declaration's.
  bool replaces_declared_variables = false;
};
// Gives a closure over the function that `declare` names in `parent`. `bound_this` may be null.
Object* create_closure(const Function* parent, const Opline* declare, const Class* called_scope, Object* bound_this);
// Gives a function's own table of static variables, and makes one if it has none yet.
const Array* static_variables(Function* function);

// `wanted` may be null.
uint64_t is_instance_of_any(const Class* type, const Class* wanted);
uint64_t is_instance_by_name(const Class* type, String* lowercase_name);

double float_power(double base, double exponent);
double float_modulo(double dividend, double divisor);

}  // namespace tj::vm
