// A hash table that the workers of a pool read and add to with no lock. It starts as zeros, and only grows.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "jit/config/store.h"

namespace tj::jit {

template <typename Value, size_t kKeyWords>
class SharedTable {
 public:
  using Key = std::array<uintptr_t, kKeyWords>;

  Value* find(const Key& key) { return find_from(chain_of(key), key); }

  // `fill` gets a value of zeros, which no other worker sees before it has given true. Gives null if there is no room.
  template <typename Fill>
  Value* find_or_add(const Key& key, Store& store, Fill fill) {
    std::atomic<Entry*>& chain = chain_of(key);
    Entry* first = chain;
    if (Value* known = find_from(first, key)) return known;
    auto* entry = store.zeros<Entry>();
    if (entry == nullptr || !fill(entry->value)) return nullptr;
    entry->key = key;
    for (entry->next = first; !chain.compare_exchange_strong(first, entry); entry->next = first) {
      if (Value* known = find_from(first, key)) return known;
    }
    return &entry->value;
  }

  template <typename Work>
  void for_each(Work work) {
    for (std::atomic<Entry*>& chain : chains_) {
      for (Entry* entry = chain; entry != nullptr; entry = entry->next) work(entry->value);
    }
  }

 private:
  static constexpr int kBits = 12;

  struct Entry {
    Key key;
    Entry* next;
    Value value;
  };

  static Value* find_from(Entry* entry, const Key& key) {
    while (entry != nullptr && entry->key != key) entry = entry->next;
    return entry != nullptr ? &entry->value : nullptr;
  }

  std::atomic<Entry*>& chain_of(const Key& key) {
    uint64_t hash = 0;
    for (const uintptr_t word : key) hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15U;
    return chains_[hash >> (64 - kBits)];
  }

  std::array<std::atomic<Entry*>, size_t{1} << kBits> chains_;
};

inline uintptr_t word_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace tj::jit
