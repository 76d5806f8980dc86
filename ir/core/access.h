// The bytes that a load or store touches, in a form that shows when two accesses are apart.
#pragma once

#include "ir/core/graph.h"

namespace tj::ir {

struct Address {
  Ref base;  // none for an absolute address
  uint64_t offset = 0;
  uint64_t size = 0;

  Address() = default;
  Address(const Graph& graph, const Instr& access, Ref pointer)
      : base(pointer), offset(access.imm), size(size_of(access.width)) {
    if (const std::optional<int64_t> absolute = graph.int_constant(pointer)) {
      base = {};
      offset += *absolute;
    }
  }

  bool starts_with(const Address& other) const { return base == other.base && offset == other.offset; }
  // Offsets wrap, as addresses do.
  bool is_apart_from(const Address& other) const {
    return base == other.base && other.offset - offset >= size && offset - other.offset >= other.size;
  }
  bool covers(const Address& other) const {
    return base == other.base && size >= other.size && other.offset - offset <= size - other.size;
  }
};

}  // namespace tj::ir
