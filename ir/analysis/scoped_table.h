// A hash table for a walk in dominator order. It holds what the current block and its dominators put in.
#pragma once

#include "ir/analysis/cfg.h"

namespace tj::ir {

constexpr uint64_t mix(uint64_t hash, uint64_t value) { return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15U; }

template <typename Entry>
class ScopedTable {
 public:
  // It never grows its buckets: with more entries than expected it only gets slower.
  ScopedTable(const Cfg& cfg, size_t expected) : cfg_(cfg), buckets_(std::bit_ceil(expected), kEnd) {
    nodes_.reserve(expected / 4);
  }

  void enter(BlockId block) {
    block_ = block;
    while (!nodes_.empty() && !cfg_.dominates(nodes_.back().block, block)) {
      buckets_[nodes_.back().bucket] = nodes_.back().next;
      nodes_.pop_back();
    }
  }

  // The newest entry that matches. The pointer holds until the next insertion.
  template <typename Predicate>
  const Entry* find(uint64_t hash, Predicate matches) const {
    for (uint32_t index = buckets_[bucket_of(hash)]; index != kEnd; index = nodes_[index].next) {
      if (matches(nodes_[index].entry)) return &nodes_[index].entry;
    }
    return nullptr;
  }

  void insert(uint64_t hash, const Entry& entry) {
    const uint32_t bucket = bucket_of(hash);
    nodes_.push_back({entry, block_, bucket, buckets_[bucket]});
    buckets_[bucket] = nodes_.size() - 1;
  }

 private:
  static constexpr uint32_t kEnd = ~uint32_t{0};

  struct Node {
    Entry entry;
    BlockId block;
    uint32_t bucket;
    uint32_t next;
  };

  uint32_t bucket_of(uint64_t hash) const { return (hash >> 40) & (buckets_.size() - 1); }

  const Cfg& cfg_;
  Vector<uint32_t> buckets_;
  Vector<Node> nodes_;
  BlockId block_ = 0;
};

}  // namespace tj::ir
