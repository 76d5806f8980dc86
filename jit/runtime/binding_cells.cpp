#include "jit/runtime/binding_cells.h"

#include "jit/runtime/pool.h"

namespace tj::jit {

const BindingCell* BindingCells::cell(const vm::Binding& binding, const void* expected) {
  if (catalogue() == nullptr) {
    if (own_.size() == cells_.size() && !own_.contains({binding, expected})) return nullptr;
    return &own_.try_emplace({binding, expected}, BindingCell{binding, expected, cells_.data() + own_.size()})
                .first->second;
  }
  const auto fill = [&](BindingCell& use) {
    const size_t number = catalogue()->binding_count++;
    if (number >= cells_.size()) catalogue()->is_full = true;
    use = {binding, expected, &cells_[number % cells_.size()]};
    return number < cells_.size();
  };
  return catalogue()->bindings.find_or_add(
      {static_cast<uintptr_t>(binding.kind), word_of(binding.name), word_of(binding.owner), word_of(expected)},
      *shared_pool(), fill);
}

const void* BindingCells::resolve(const BindingCell& use) {
  const void* found = use.binding.resolve();
  if (found != nullptr && use.expected != nullptr && found != use.expected) {
    ++surprises_;
    return nullptr;
  }
  filled_ = std::max<size_t>(filled_, use.cell - cells_.data() + 1);
  return *use.cell = found;
}

void BindingCells::end_request() { std::fill_n(cells_.begin(), std::exchange(filled_, 0), nullptr); }

void BindingCells::clear() {
  end_request();
  own_.clear();
}

}  // namespace tj::jit
