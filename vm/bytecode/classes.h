// What classes and functions declare. Nothing here autoloads, warns or runs PHP code.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "vm/bytecode/bytecode.h"

namespace tj::vm {

// Whether the pointer means the same in later requests, until opcache restarts.
bool outlives_request(const Class* type);
bool outlives_request(const Function* function);
bool oplines_outlive_request(const Function* function);

// Whether its name means another in this request, as after a deploy.
bool is_superseded(const Class* type);
bool is_superseded(const Function* function);
bool is_builtin(const Class* type);
const String* class_name(const Class* type);
const Class* parent_of(const Class* type);
bool is_final(const Class* type);
bool is_enum(const Class* type);
bool is_instance(const Class* type, const Class* of);
TypeRule rule_of_declaration(const void* declaration, const Class* scope);
// False also where only the engine can tell.
bool accepts_class(const TypeRule& rule, const Class* type);

bool has_standard_handlers(const Class* type);
// Only an object shows which handlers a built-in class gives its instances. Until one has, the class's members are
// left to the engine.
void learn_handlers(const Object* object);
bool knows_handlers(const Class* type);

// A declared property that code in some scope reads straight from the object.
struct Property {
  const void* declaration;
  uint32_t offset;
  TypeRule type;
  bool is_readonly;
  bool is_writable;  // the scope may write it, or initialise it if it is readonly
  // Every subclass has it at this offset, with these rules...
  bool holds_for_subclasses;
  bool unless_hooked;  // ...if it has no hooks
};
std::optional<Property> find_property(const Class* type, const String* name, const Class* scope);
// Whether the object itself holds it, if it has it at all, so that no magic method or lazy state has a say.
bool is_plain_dynamic_property(const Class* type, const String* name);
bool has_hooks(const Class* type);

// A property with hooks, as some code sees it on $this or on another object.
struct HookedProperty {
  const Function* get;  // each is null if the access goes to the backing value instead
  const Function* set;
  std::optional<Property> backing;
  bool is_writable;
};
std::optional<HookedProperty> find_hooked_property(const Class* type, const String* name, const Code& code,
                                                   bool is_on_this);

// The method that a call from `scope` reaches; null if that is an error, or takes __call or a special handler.
const Function* find_method(const Class* type, const String* lowercase_name, const Class* scope);
// For compiled code. Also null for a very long name.
const Function* find_method_in_any_case(const Class* type, const String* name, const Class* scope);
const Function* find_static_method(const Class* type, const String* lowercase_name, const Class* scope);
// Whether a call from `scope` reaches it on every instance of that scope.
bool cannot_be_overridden(const Function* method, const Class* scope);

// How `new` makes an object that has only the standard handlers.
struct Instantiation {
  const Function* constructor;  // may be null
  uint32_t property_count;
  const Zval* defaults;
  bool has_final_defaults;  // else they have constant expressions, and Binding::Kind::Defaults gives them
  bool has_destructor;
};
std::optional<Instantiation> find_instantiation(const Class* type, const Class* scope);
// Its objects have no destructor, and their declared properties can hold only numbers, bools and null.
bool holds_only_scalars(const Class* type);
// The word beside a property's tag.
uint32_t property_flags(const Zval* value);
const Function* constructor_of(const Class* type);
// The scope may clone it, and cloning runs no PHP code.
bool has_plain_clone(const Class* type);

struct FunctionFacts {
  std::string_view name;
  const Class* scope;
  const Opline* opcodes;  // null for a built-in
  bool is_static;
  bool is_private;
  bool is_generator;
  // Calling it does nothing else first: it is no trampoline, not deprecated, and so on.
  bool is_ordinary;
  bool takes_references;
  const void* handler;  // of a built-in
};
FunctionFacts describe(const Function* function);
const Opline* opcodes_of(const Function* function);  // null for a built-in
const Class* scope_of(const Function* function);
bool is_closure(const Function* function);
uint32_t frame_bytes(const Function* function, uint32_t argument_count);
// The argument is counted from 1.
bool takes_by_reference(const Function* function, uint32_t argument);
// The built-in behind a frameless call.
const Function* frameless_function(const Instr& call);

}  // namespace tj::vm
