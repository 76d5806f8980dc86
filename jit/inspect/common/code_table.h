// What tools know of machine code, by address. Nothing tells them when code is dropped: an entry stays until other
// code takes its place, so the table is bounded by the buffers' size.
#pragma once

#include <cstdint>
#include <map>

namespace tj::jit {

// An entry has a `start` and a `size`.
template <typename Entry>
class CodeTable {
 public:
  Entry& add(Entry entry) {
    const uint8_t* start = entry.start;
    const Entry* straddling = find(start);
    entries_.erase(entries_.lower_bound(straddling != nullptr ? straddling->start : start),
                   entries_.lower_bound(start + entry.size));
    return entries_.emplace(start, std::move(entry)).first->second;
  }
  const Entry* find(const uint8_t* address) const {
    const auto after = entries_.upper_bound(address);
    if (after == entries_.begin()) return nullptr;
    const Entry& entry = std::prev(after)->second;
    return address < entry.start + entry.size ? &entry : nullptr;
  }
  const std::map<const uint8_t*, Entry>& entries() const { return entries_; }

 private:
  std::map<const uint8_t*, Entry> entries_;
};

}  // namespace tj::jit
