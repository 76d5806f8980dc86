// How code that outlives a request finds what a name means in this one. Each binding has one cell for all regions,
// which is null until its first use in a request.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "jit/region/linker.h"

namespace tj::jit {

class BindingCells {
 public:
  using Cells = std::array<const void*, size_t{1} << 16>;

  explicit BindingCells(Cells& cells) : cells_(cells) {}

  // With `expected`, the cell stays null unless the name is bound to just that. Null if the cells have run out.
  const void* const* cell(const vm::Binding& binding, const void* expected) {
    const auto found = numbers_.find({binding, expected});
    if (found != numbers_.end()) return &cells_[found->second];
    if (uses_.size() == cells_.size()) return nullptr;
    numbers_.emplace(Use{binding, expected}, uses_.size());
    uses_.emplace_back(binding, expected);
    return &cells_[uses_.size() - 1];
  }

  const void* resolve(const void** cell) {
    const auto& [binding, expected] = uses_[cell - cells_.data()];
    const void* found = binding.resolve();
    if (found == nullptr || expected == nullptr || found == expected) return *cell = found;
    ++surprises_;
    return nullptr;
  }

  // How often a name has been bound to something other than what code expected.
  uint64_t surprises() const { return surprises_; }
  void end_request() { std::fill_n(cells_.begin(), uses_.size(), nullptr); }
  void clear() {
    end_request();
    uses_.clear();
    numbers_.clear();
  }

 private:
  using Use = std::pair<vm::Binding, const void*>;

  Cells& cells_;
  std::vector<Use> uses_;
  std::map<Use, size_t> numbers_;
  uint64_t surprises_ = 0;
};

}  // namespace tj::jit
