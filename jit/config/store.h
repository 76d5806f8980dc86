// Memory that starts as zeros and is given back all at once. It is a process's own, or that of a pool.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <ranges>
#include <span>
#include <utility>

namespace tj::jit {

class Store {
 public:
  // It is aligned for a pointer. Only a pool's store gives null, once it is full.
  virtual void* allocate(size_t bytes) = 0;

  template <typename Item>
  Item* zeros(size_t count = 1) {
    return static_cast<Item*>(allocate(count * sizeof(Item)));  // NOLINT(*-sizeof-*)
  }

  // Throws std::bad_alloc if there is no room.
  template <std::ranges::contiguous_range Items>
  auto copy(const Items& items) {
    using Item = std::ranges::range_value_t<Items>;
    if (items.empty()) return std::span<Item>();
    Item* first = zeros<Item>(items.size());
    if (first == nullptr) throw std::bad_alloc();
    std::uninitialized_copy(items.begin(), items.end(), first);
    return std::span(first, items.size());
  }

 protected:
  ~Store() = default;
};

class HeapStore final : public Store {
 public:
  HeapStore() = default;
  HeapStore(HeapStore&& other) noexcept : last_(std::exchange(other.last_, nullptr)) {}
  HeapStore& operator=(HeapStore&&) = delete;
  ~HeapStore() { clear(); }

  void* allocate(size_t bytes) override {
    auto* block = static_cast<Block*>(std::calloc(1, sizeof(Block) + bytes));
    if (block == nullptr) throw std::bad_alloc();
    block->previous = std::exchange(last_, block);
    return block + 1;
  }

  void clear() {
    while (last_ != nullptr) std::free(std::exchange(last_, last_->previous));
  }

 private:
  struct Block {
    Block* previous;
  };

  Block* last_ = nullptr;
};

}  // namespace tj::jit
