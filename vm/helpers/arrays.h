// Array operations that compiled code calls. See memory.h for what they all promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// A missing element is Layout::undefined. A *name* is a hashed string that is no integer; a *symbol* is any string.
const Zval* find_index(const Array* array, int64_t index);
const Zval* find_name(const Array* array, const String* name);
const Zval* find_symbol(const Array* array, const String* symbol);
// Any string, as it is: for the tables of switch, match and in_array().
const Zval* find_string(const Array* array, const String* string);

// Takes the name's ASCII letters to be small. Null for a very long one.
const Zval* find_in_any_case(const Array* table, const String* name);
// in_array() without `strict`. Gives -1 on meeting an element that is no string.
int64_t contains_equal_string(const Array* array, const String* needle);

// For an array that is not shared. These add a null element where there is none, and may decline.
Zval* reserve_index(Array* array, int64_t index);
Zval* reserve_name(Array* array, String* name);
Zval* reserve_symbol(Array* array, String* symbol);
Zval* reserve_next(Array* array);
// For a new array; these never decline.
Zval* first_index(Array* array, int64_t index);
Zval* first_symbol(Array* array, String* symbol);
// The element's value is the caller's to release.
void remove_element(Array* array, Zval* element);

// Does what zend_array_dup() does. The sampler knows it by its frame.
[[gnu::noinline]] Array* copy_array(const Array* array);
// Gives up one count on a shared array for a copy. May decline.
Array* separate_array(Array* array);
Array* new_array(uint64_t capacity);
Array* new_packed_array(uint64_t capacity);
Array* new_hash_array(uint64_t capacity);
// The values stay the caller's.
Array* list_of(const Zval* values, uint64_t count);
Array* list_of_one(uint64_t tag, uint64_t payload);

// `[..., ...$source]`. Gives the literal, which may have been replaced. Declines if a counted value would be replaced.
Array* spread_array(Array* literal, Array* source);

// The first position from this one on that is no hole.
uint64_t skip_holes(const Array* array, uint64_t position);

// Makes the global variable a reference, as `global` does, and gives its place. It may decline.
Zval* bind_global(String* name);
// Makes the value at `place` a reference, if it is none, and gives the reference with one more count.
void* share_reference(Zval* place);

}  // namespace tj::vm
