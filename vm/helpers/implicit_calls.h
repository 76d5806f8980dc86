// Calls that an opline makes on its way: to the methods of an Iterator or an ArrayAccess, to a hook, to __get or __set,
// into a generator.
//
// The engine makes them from C, as *top* frames, and compiled code builds the same frames. After an exit from inside
// one there is no C code to return to, so the rest of the opline is done here.
#pragma once

#include <cstdint>
#include <optional>

#include "vm/layout/handles.h"

namespace tj::vm {

// The room for the result, which lies on the VM stack just below the frame of a method.
inline constexpr int32_t kImplicitResultBytes = 16;

struct ImplicitCall {
  // Runs the frame from `rest` (null if it has returned or yielded), and then the rest of the opline that called it.
  // Gives the caller's next opline.
  const Opline* finish(const Opline* rest) const;

  Frame* frame;  // a generator's may be gone once it has run
  Frame* caller;
  const Opline* opline;
  const Function* method;  // null for a generator
};

// The innermost one from the current frame up to, but not including, `root`.
std::optional<ImplicitCall> implicit_call_below(const Frame* root);

// The methods behind `$object[...]` and count(). Each is null unless the engine calls just that, with nothing between.
struct ElementMethods {
  const Function* get;
  const Function* exists;
  const Function* set;
  const Function* unset;
};
ElementMethods element_methods(const Class* type);
const Function* count_method(const Class* type);
// A constant key as an object gets it: "1" is compiled to 1, with the text beside it.
const Zval* key_as_written(const Zval* constant);

// Whether the engine holds the object for this opline's call with a count that is in no frame. The cycle collector
// then takes the object for alive while a fiber is suspended in the call, so compiled code holds it in the same way.
bool holds_object_unseen(const Opline* opline, const Function* method);

// The magic method that an opline calls for a property which its object lacks; null if there is none.
const Function* magic_method_for(const Opline* opline, const Class* type);
// Whether the scope finds no such property, so that only a magic method can answer for it.
bool lacks_property(const Object* object, const String* name, const Class* scope);
// A magic method is not called again for the same property while it runs. This marks it as running, and gives the word
// that has the mark. It gives null if the object has another method or has the property, or the method is running.
uint32_t* mark_magic_access(Object* object, String* name, const Class* scope, const Opline* opline,
                            const Function* method);
uint32_t magic_mark_of(const Opline* opline);

}  // namespace tj::vm
