// Answers compiled code's questions about classes, and keeps the answers where that code finds them.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "jit/lower/linker.h"

namespace tj::jit {

class ClassCache {
 public:
  using Entries = std::array<ClassCacheEntry, ClassCacheEntry::kCount>;

  explicit ClassCache(Entries& entries) : entries_(entries) {}

  const ClassCacheEntry* entries() const { return entries_.data(); }
  const CachedQuery* cached(const Query& query, bool is_lasting);
  uint64_t answer(const CachedQuery& cached, const void* key, const vm::Function* function);

  // Code has been freed, so the addresses in some keys and queries will be used again.
  void forget_freed_code();
  void end_request();
  // With the code of that lifetime.
  void clear(bool is_lasting);

 private:
  struct Lifetime {
    std::map<Query, const CachedQuery*> queries;
    uint32_t salts_used = 0;
    std::vector<uint32_t> filled;  // entries to empty at its end
  };

  void note(std::vector<uint32_t>& list, uint32_t index);
  void empty(std::vector<uint32_t>& list);

  Entries& entries_;
  std::vector<uint32_t> awake_methods_;
  std::array<Lifetime, 2> lifetimes_;  // by is_lasting
};

}  // namespace tj::jit
