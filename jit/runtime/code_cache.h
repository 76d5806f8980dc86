// The code buffer, the regions in it, and the data that their code addresses.
#pragma once

#include <deque>
#include <new>

#include "jit/runtime/counters.h"
#include "jit/runtime/root.h"

namespace tj::jit {

class CodeCache {
 public:
  // Throws std::system_error if there is no executable memory to be had.
  CodeCache(size_t bytes, const RuntimeCalls& calls);

  // At the start of the data, for good.
  struct FixedData {
    std::array<ClassCacheEntry, ClassCacheEntry::kCount> class_cache;
    std::array<uint64_t, 32> scratch_frame;
    Coverage coverage;
    int32_t stress_countdown;
  };
  FixedData& fixed() { return *reinterpret_cast<FixedData*>(buffer_.data().data()); }

  // Gives null if the data is full.
  template <typename Item>
  Item* make(const Item& item) {
    static_assert(sizeof(Item) % 8 == 0);
    if (buffer_.data().size() - data_used_ < sizeof(Item)) return nullptr;
    return new (buffer_.data().data() + std::exchange(data_used_, data_used_ + sizeof(Item))) Item(item);
  }

  CodeBuffer& buffer() { return buffer_; }
  const Routines& routines() const { return routines_; }
  Region& add(Region&& region) { return regions_.emplace_back(std::move(region)); }
  Region& region_at(const uint8_t* address);
  std::deque<Region>& regions() { return regions_; }
  // No region may be running or have a frame.
  void clear();

 private:
  CodeBuffer buffer_;
  Routines routines_;
  size_t routines_bytes_;
  size_t data_used_ = sizeof(FixedData);
  std::deque<Region> regions_;  // by address
};

}  // namespace tj::jit
