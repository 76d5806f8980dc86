// Looking at live values, for the recorder. Nothing here changes one.
#pragma once

#include <cstdint>

#include "vm/bytecode/bytecode.h"

namespace tj::vm {

// Whether a string or an array stays where it is when the request ends.
bool outlives_request(const String* string);
bool payload_outlives_request(const Zval* value);

Type type_of(const Zval* value);
// What a reference or an indirect value points at; any other value itself.
const Zval* target_of(const Zval* value);
int64_t long_of(const Zval* value);
const Class* class_of(const Zval* object);
// Of a slot that FETCH_CLASS filled.
const Class* fetched_class(const Zval* slot);
const Zval* property_at(const Object* object, uint32_t offset);
// The undefined value if there is none.
const Zval* dynamic_property(const Object* object, const String* name);
const Object* object_of(const Zval* value);

enum class ArrayKind : uint8_t { Empty, Packed, Hash };
ArrayKind array_kind(const Zval* array);
bool is_shared(const Zval* array);
// The undefined value if there is none, or if the key is no int or string.
const Zval* element_at(const Zval* array, const Zval* key);
// Of a foreach over an array.
uint32_t iterated_position(const Zval* temporary);
// May be a hole; null past the end.
const Zval* element_at_position(const Zval* array, uint32_t position);
bool has_string_key(const Zval* array, uint32_t position);

// The captured variable that a BIND_STATIC reads; null before the function has its own.
const Zval* static_variable(const Function* function, const Instr& bind);

}  // namespace tj::vm
