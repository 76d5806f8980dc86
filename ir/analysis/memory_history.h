// Which writes may lie between an earlier point of a walk in dominator order and the current one.
//
// Writes are numbered as the walk meets them, and each alias bit has the number of its last. A store also keeps its
// address and the write before it, so a question about another address can step over it. A join whose edges disagree
// and a loop that writes the bit count as writes to an unknown address.
#pragma once

#include "ir/analysis/cfg.h"
#include "ir/core/access.h"

namespace tj::ir {

class MemoryHistory {
 public:
  using Time = uint32_t;

  MemoryHistory(const Graph& graph, const Cfg& cfg);

  // A block begins with one merge_edge() for each of its live forward edges, and then enter().
  void merge_edge(BlockId from, bool is_first);
  void enter(BlockId block);
  void leave(BlockId block);

  void write(AliasSet alias);
  void write(AliasSet alias, const Address& address);

  Time now() const { return writes_.size() - 1; }
  // `then` must dominate the current point.
  bool is_unchanged(Time then, AliasSet alias) const;
  bool is_unchanged(Time then, AliasSet alias, const Address& address) const;

 private:
  using LastWrites = std::array<Time, 64>;

  struct Write {
    Address address;  // of size 0 if unknown
    Time previous = 0;
  };

  const Cfg& cfg_;
  const Vector<AliasSet> loop_writes_;
  Vector<Write> writes_;
  LastWrites last_{};
  Vector<LastWrites> saved_;     // blocks that write nothing share their predecessor's
  Vector<uint32_t> block_ends_;  // index into saved_
  uint32_t current_ = 0;         // the index of what last_ was loaded from
  bool changed_ = false;         // since it was loaded
};

}  // namespace tj::ir
