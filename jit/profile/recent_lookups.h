// A direct-mapped cache in front of an ordered table whose keys are an opline and a scope.
#pragma once

#include <array>
#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::jit {

template <typename Item>
class RecentLookups {
 public:
  // `search` gives the item or null. Its owner calls forget() before an item goes.
  template <typename Search>
  Item* find(const vm::Opline* opline, const vm::Class* scope, Search search) {
    Entry& entry = entry_for(opline, scope);
    if (entry.opline == opline && entry.scope == scope) return entry.item;
    Item* item = search();
    if (item != nullptr) entry = {opline, scope, item};
    return item;
  }
  void forget(const vm::Opline* opline, const vm::Class* scope) { entry_for(opline, scope) = {}; }

 private:
  static constexpr int kBits = 11;
  struct Entry {
    const vm::Opline* opline = nullptr;
    const vm::Class* scope = nullptr;
    Item* item = nullptr;
  };

  Entry& entry_for(const vm::Opline* opline, const vm::Class* scope) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t key = reinterpret_cast<uint64_t>(opline) + 3 * reinterpret_cast<uint64_t>(scope);
    return entries_[key * kGoldenRatio >> (64 - kBits)];
  }

  std::array<Entry, size_t{1} << kBits> entries_{};
};

}  // namespace tj::jit
