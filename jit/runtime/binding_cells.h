// How code that outlives a request finds what a name means in this one. Each binding has one cell for all regions,
// which is null until its first use in a request.
#pragma once

#include <array>
#include <map>

#include "jit/region/linker.h"

namespace tj::jit {

class BindingCells {
 public:
  using Cells = std::array<const void*, size_t{1} << 16>;

  explicit BindingCells(Cells& cells) : cells_(cells) {}

  // Gives null if the cells have run out.
  const BindingCell* cell(const vm::Binding& binding, const void* expected);
  const void* resolve(const BindingCell& use);
  // How often a name has been bound to something other than what code expected.
  uint64_t surprises() const { return surprises_; }

  void end_request();
  void clear();

 private:
  Cells& cells_;
  std::map<std::pair<vm::Binding, const void*>, BindingCell> own_;  // A pool has them in its catalogue.
  size_t filled_ = 0;                                               // The cells from here on are null.
  uint64_t surprises_ = 0;
};

}  // namespace tj::jit
