// A code buffer, the regions in it, and the data that their code addresses.
#pragma once

#include <chrono>
#include <map>
#include <new>
#include <utility>

#include "jit/runtime/root.h"

namespace tj::jit {

class CodeCache {
 public:
  // Throws std::system_error if there is no memory to be had.
  explicit CodeCache(size_t bytes);

  // Without fields, it is zero if nothing has been there before. Gives null if the data is full.
  template <typename Item, typename... Fields>
  Item* make(const Fields&... fields) {
    static_assert(sizeof(Item) % 8 == 0);
    if (buffer_.data().size() - data_used_ < sizeof(Item)) return nullptr;
    void* place = buffer_.data().data() + std::exchange(data_used_, data_used_ + sizeof(Item));
    if constexpr (sizeof...(fields) == 0) {
      return static_cast<Item*>(place);
    } else {
      return new (place) Item{fields...};
    }
  }
  // What is in the buffer by now stays for good.
  void keep_contents();
  bool drops_when_cleared(const void* item) const {
    const std::span<const std::byte> dropped = buffer_.data().subspan(kept_data_);
    return item >= dropped.data() && item < dropped.data() + dropped.size();
  }

  CodeBuffer& buffer() { return buffer_; }
  size_t code_bytes() const { return code_bytes_; }
  // Whether sweeping could not make more room.
  bool is_empty() const { return regions_.empty() && !has_gaps_; }
  Region& add(Region&& region);
  // Null if the address is in none.
  Region* region_at(const void* address);
  Regions& regions() { return regions_; }

  // For a region that is no longer its root's, and so can only be returned to.
  void retire(Region& region);
  // Of the regions retired since the last drop_retired().
  size_t newly_retired_bytes() const { return newly_retired_bytes_; }
  // Gives back the memory of those that are not marked as running, but not yet their addresses.
  void drop_retired();
  // Does what drop_retired() does, and then goes on in the largest gap.
  void sweep();
  // Drops the data too. No region may be running.
  void clear();

  bool is_full = false;
  std::chrono::steady_clock::time_point emptied_at = std::chrono::steady_clock::now();
  std::chrono::duration<double> compile_time{};  // since then

 private:
  using Gap = std::pair<size_t, size_t>;  // offsets in the buffer
  Gap choose_gap(std::span<const Gap> gaps);
  size_t end_of(const Region& region) const { return buffer_.offset_of(region.record.start) + region.record.size; }

  size_t bytes_;  // the buffer may have more addresses than this
  CodeBuffer buffer_;
  size_t code_bytes_ = 0;
  size_t kept_code_ = 0;
  size_t kept_data_ = 0;
  size_t data_used_ = 0;
  Regions regions_;
  std::vector<const uint8_t*> retired_;
  size_t newly_retired_bytes_ = 0;
  bool has_gaps_ = false;
};

}  // namespace tj::jit
