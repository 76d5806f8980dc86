// String operations that compiled code calls. See memory.h for what they all promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// These two may decline. Beside an empty string they give the other, which may be interned.
String* concatenate(String* left, const String* right);
// Uses up the caller's count on `left`, if it has one.
String* append(String* left, const String* right);
// The same for a temporary.
String* extend(String* left, const String* right);
// One of those three, with an int on the right whose text is never made.
using Joiner = String* (*)(String* left, const String* right);
template <Joiner kJoin>
String* join_number(String* left, int64_t number);
// It may decline. The string is a new one, unless it is empty.
String* concatenate_anew(const String* left, const String* right);

// These two give a counted string, or decline.
// Uses up the caller's count on `string`, if it has one. The offset is within the string.
String* replace_byte(String* string, uint64_t offset, uint64_t byte);
// Uses up the parts, but not `last`.
String* join_rope(String* const* parts, uint64_t count, const String* last);

// These give a string that the caller owns, and that may be interned.
String* long_to_string(int64_t number);
String* value_to_string(uint64_t tag, uint64_t payload);            // for null, or a scalar other than NaN
String* substring(String* string, int64_t offset, int64_t length);  // may decline
// It may decline. The four words have a bit for each byte that is to go.
String* trim(String* string, uint64_t ends, uint64_t set0, uint64_t set1, uint64_t set2, uint64_t set3);
inline constexpr uint8_t kTrimStart = 1, kTrimEnd = 2;

// Whether the output goes to a buffer that keeps all of it until it is flushed.
bool is_output_buffered();
// Adds the text to such a buffer, if that has room. Else it gives 0, and has done nothing.
uint64_t buffer_output(const String* text);

uint64_t strings_are_identical(const String* left, const String* right);
uint64_t strings_are_equal(const String* left, const String* right);  // as numbers, if both are
int64_t compare_strings(const String* left, const String* right);     // as numbers, if both are
// Each is a string, an int, a bool or null.
int64_t compare_values(uint64_t left_tag, uint64_t left, uint64_t right_tag, uint64_t right);
// The number that the whole string spells. The first gives INT64_MIN unless that is an int, and the second NaN unless
// it is a float.
int64_t int_spelt_by(const String* string);
double float_spelt_by(const String* string);
int64_t string_to_long(const String* string);
double string_to_double(const String* string);

// The offset is within the string. Gives -1 if the needle is not found.
int64_t find_substring(const String* haystack, const String* needle, uint64_t offset);
// Whether substring() would give this text, which is not empty.
uint64_t substring_is(const String* string, int64_t offset, int64_t length, const String* text);
uint64_t starts_with(const String* string, const String* prefix);
uint64_t ends_with(const String* string, const String* suffix);

}  // namespace tj::vm
