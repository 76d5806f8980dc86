// Looking at live values, for the recorder. Nothing here changes one.
#pragma once

#include <cstdint>

#include "vm/bytecode.h"

namespace tj::vm {

Type type_of(const Zval* value);
// What a reference or an indirect value points at; any other value itself.
const Zval* target_of(const Zval* value);
int64_t long_of(const Zval* value);
const Class* class_of(const Zval* object);
// Of a slot that FETCH_CLASS filled.
const Class* fetched_class(const Zval* slot);
const Zval* property_at(const Object* object, uint32_t offset);
const Object* object_of(const Zval* value);

enum class ArrayKind : uint8_t { Empty, Packed, Hash };
ArrayKind array_kind(const Zval* array);
bool is_shared(const Zval* array);
// The undefined value if there is none, or if the key is no int or string.
const Zval* element_at(const Zval* array, const Zval* key);
// The element at a foreach's position, which may be a hole; null past the end.
const Zval* iterated_element(const Zval* iterator);
bool iterated_key_is_string(const Zval* iterator);

const Function* closure_function(const Zval* closure);
// The captured variable that a BIND_STATIC reads; null before the function has its own.
const Zval* static_variable(const Function* function, const Instr& bind);

}  // namespace tj::vm
