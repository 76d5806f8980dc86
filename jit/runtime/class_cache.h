// Answers compiled code's questions about classes, and keeps the answers where that code finds them.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "jit/region/linker.h"

namespace tj::jit {

class ClassCache {
 public:
  using Entries = std::array<ClassCacheEntry, ClassCacheEntry::kCount>;

  ClassCache(Entries& entries, Entries& displaced) : entries_(entries), displaced_(displaced) {}

  const ClassCacheEntry* entries() const { return entries_.data(); }
  const CachedQuery* cached(const Query& query, bool is_lasting);
  uint64_t answer(const CachedQuery& cached, const void* key, const vm::Function* function);

  // For a function that a helper calls.
  const CallTarget* target_of(const vm::Function* function, vm::CallShape shape);

  // Code has been freed, so the addresses in some keys and queries will be used again.
  void forget_freed_code();
  void end_request();
  // With the code of that lifetime.
  void clear(bool is_lasting);

 private:
  static constexpr uint32_t kMostArguments = 8;

  struct Lifetime {
    std::map<Query, const CachedQuery*> queries;
    uint32_t salts_used = 0;
    std::vector<uint32_t> filled;  // entries to empty at its end
  };

  uint64_t fill(const CachedQuery& cached, const void* key, const vm::Function* function);
  void note(std::vector<uint32_t>& list, uint32_t index);
  void empty(std::vector<uint32_t>& list);

  Entries& entries_;
  // What each entry held before, so that two hot answers that share it are not worked out in turn.
  Entries& displaced_;
  std::vector<uint32_t> awake_methods_;
  // By whether the function is a closure, by the driver, and by the number of arguments.
  std::array<std::array<std::array<const CachedQuery*, kMostArguments + 1>, vm::kDriverCount>, 2> target_queries_{};
  std::array<Lifetime, 2> lifetimes_;  // by is_lasting
};

}  // namespace tj::jit
