// Tags and payloads in IR: the cheapest test for a set of types, and conversions between representations.
//
// Rule: a payload is a Float just if its value can only be a float; any other is an Int with the same bits. So a value
// that is narrowed or widened has to pass through here, or a float would be added up as an integer.
#pragma once

#include "ir/core/builder.h"
#include "jit/frames/value.h"

namespace tj::jit {

// One type, counting the two bools as one.
constexpr bool is_one_kind(vm::TypeSet types) { return std::has_single_bit(types) || types == vm::kBool; }

// The tag that every value of these types has, or none.
ir::Ref fixed_tag(ir::Builder& b, vm::TypeSet types);

// Holds if a value that is known to be of `value.types` is of `wanted`.
ir::Condition has_types(ir::Builder& b, const Value& value, unsigned wanted);

// The same value, once something has shown it to be of `types`.
Value narrowed(ir::Builder& b, Value value, unsigned types);

// The payload as a value of `types`, which include the value's own, holds it.
ir::Ref payload_as(ir::Builder& b, const Value& value, vm::TypeSet types);
constexpr ir::Width payload_width(vm::TypeSet types) { return types == vm::kDouble ? ir::Width::F64 : ir::Width::I64; }

bool may_be_counted(const ir::Graph& graph, const Value& value);

}  // namespace tj::jit
