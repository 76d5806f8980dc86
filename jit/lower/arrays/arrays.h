// The rules for arrays, and what other families ask of them.
#pragma once

#include "jit/lower/scalars/scalars.h"

namespace tj::jit {

Rules element_read_rules();
Rules element_write_rules();
Rules array_literal_rules();
Rules iteration_rules();
Rules global_rules();

// None of these commits, unless it says so.

// element_reads.cpp
inline constexpr vm::TypeSet kKeys = vm::kLong | vm::kString;
// The element's address, which holds an undefined value if there is none.
Ref find_element(Lowering& l, Ref array, const Value& key, bool may_be_missing);
// The same for a string that is taken as it is, even if it spells an integer.
Ref find_name(Lowering& l, Ref array, const vm::String* name, bool may_be_missing);
// For an array of a kind that the site has recorded, unless `is_any_kind`.
Condition has_element(Lowering& l, Ref array, const Value& key, bool is_any_kind = false);
// A constant key that is sure not to be an integer's text.
const vm::String* constant_name(Lowering& l, const Value& key);
Value null_if_undefined(Lowering& l, Value value);
Ref packed_element(Lowering& l, Ref array, Ref index);
Condition is_packed(Lowering& l, Ref array);

// element_writes.cpp
inline constexpr Effects kChangesArray = writes(alias::kArrays | ir::kRefcounts);
// Lowers the opline.
bool fetch_element_for_writing(Lowering& l, const vm::Instr& in);
// Reads the key, if there is one. Gives false if it is of a type that the engine has to convert.
bool read_key(Lowering& l, const vm::Instr& in, Value& key);
// For an array that is not shared. A new element is null...
Ref reserve_element(Lowering& l, Ref array, const Value& key);
// ...but this one holds anything until it is stored to, and making it commits.
Place append_element(Lowering& l, Ref array);
void set_size(Lowering& l, Ref array, Ref used, Ref count);

// array_literals.cpp
// Commits, and takes the values with their counts.
Value make_list_of(Lowering& l, std::span<const Value> values);

// fixed_arrays.cpp
Place fixed_array_element(Lowering& l, const Value& object, const Value& index);
bool assign_fixed_array_element(Lowering& l, const vm::Instr& in, const Value& index);

}  // namespace tj::jit
