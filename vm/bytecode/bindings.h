// Binding handles: what a name stands for in the current request.
//
// A name binds once in a request and stays bound, but may bind to something else in the next. Compiled code that
// uses what a handle resolved to therefore either ends with the request, or has the handle resolved again in each.
#pragma once

#include <cstdint>
#include <optional>

#include "vm/bytecode/bytecode.h"

namespace tj::vm {

struct Binding {
  enum class Kind : uint8_t {
    Class,           // gives the Class
    Function,        // gives the Function
    Constant,        // gives the Zval
    ClassConstant,   // gives the Zval
    StaticProperty,  // gives the Zval
    Defaults,        // gives a class's default properties, once it can be instantiated
  };

  Kind kind;
  const String* name = nullptr;  // as the engine's table has it
  const void* owner = nullptr;   // the Class of a member

  auto operator<=>(const Binding&) const = default;  // NOLINT(modernize-use-nullptr): it takes the 0 for a pointer

  // Null while the name is unbound, or while using it would make the engine do more than read it.
  const void* resolve() const;
  // Gives what resolve() does, but only if it is the same in every request. It may be asked between requests.
  const void* resolve_for_good() const;
};

// Whether code in `scope` may read the constant.
bool may_read_constant(const Class* type, const String* name, const Class* scope);
// The rule for writing a static property that `scope` may both read and write.
std::optional<TypeRule> find_static_property(const Class* type, const String* name, const Class* scope);

// The class that declares it.
const Class* owner_of_static_property(const Class* type, const String* name);

// These are for a class that varies, and give null if the engine has to do more than look the member up.
// Also null unless the class has the property of `owner`.
const Zval* static_property_in(const Class* type, const String* name, const Class* owner);
const Zval* class_constant_in(const Class* type, const String* name, const Class* scope);
// The class that a string names, if it is loaded.
const Class* loaded_class(String* name);
// defined(), through the opline's slot in its run-time cache.
uint64_t is_defined(void** slot, const String* name);

// What an opline does first to the class that it names. These may run PHP code, and throw.
void load_class(const Zval* name);
void initialise_class(Class* type);

// Fills an empty slot of a run-time cache with the built-in that an unqualified call means, if no function can have
// the qualified name, which has this hash. That spares the cache misses of reading the opline and both its names.
// Gives whether the slot then holds the built-in.
uint64_t assume_builtin(const Function** cache, uint64_t offset, const Function* builtin, uint64_t qualified_hash);
// Resolves an unqualified call in a namespace as the engine does, through the opline's slot in `cache`.
const Function* resolve_namespaced_call(const Opline* init, void** cache);
uint64_t calls_function(const Opline* init, void** cache, const Function* expected);
uint64_t resolve_frameless_choice(const Opline* jump, void** cache);
uint64_t chooses_frameless_call(const Opline* jump, void** cache);
// Resolves an unqualified constant through its slot in `cache`. Gives null if the engine has to resolve it.
const Zval* resolve_unqualified_constant(const Opline* fetch, void** cache);
uint64_t fetches_constant(const Opline* fetch, void** cache, const Zval* expected);

}  // namespace tj::vm
