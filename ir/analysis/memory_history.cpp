#include "ir/analysis/memory_history.h"

namespace tj::ir {
namespace {

// These bound the cost of a store and of a question.
constexpr int kMaxBitsOfTrackedStore = 8;
constexpr int kMaxStoresSteppedOver = 24;

}  // namespace

MemoryHistory::MemoryHistory(const Graph& graph, const Cfg& cfg)
    : cfg_(cfg), loop_writes_(cfg.loop_writes(graph)), writes_(1), saved_(1), block_ends_(graph.block_count()) {
  writes_.reserve(graph.instr_count() / 4);
  saved_.reserve(cfg.order().size() + 1);
}

void MemoryHistory::merge_edge(BlockId from, bool is_first) {
  const uint32_t incoming = block_ends_[from];
  if (incoming == current_) return;
  if (is_first) {
    current_ = incoming;
    last_ = saved_[incoming];
    return;
  }
  AliasSet differing = kNoMemory;
  for (size_t bit = 0; bit < last_.size(); ++bit) differing |= AliasSet{last_[bit] != saved_[incoming][bit]} << bit;
  write(differing);
}

void MemoryHistory::enter(BlockId block) {
  if (cfg_.is_loop_header(block)) write(loop_writes_[cfg_.innermost_loop(block)]);
}

void MemoryHistory::leave(BlockId block) {
  if (changed_) {
    current_ = saved_.size();
    saved_.push_back(last_);
    changed_ = false;
  }
  block_ends_[block] = current_;
}

void MemoryHistory::write(AliasSet alias) {
  if (alias == kNoMemory) return;
  changed_ = true;
  writes_.emplace_back();
  const Time time = now();
  if (alias == kAllMemory) return last_.fill(time);
  for (; alias != kNoMemory; alias &= alias - 1) last_[std::countr_zero(alias)] = time;
}

void MemoryHistory::write(AliasSet alias, const Address& address) {
  if (!std::has_single_bit(alias) && std::popcount(alias) > kMaxBitsOfTrackedStore) return write(alias);
  changed_ = true;
  for (; alias != kNoMemory; alias &= alias - 1) {
    Time& last = last_[std::countr_zero(alias)];
    writes_.push_back({address, last});
    last = now();
  }
}

bool MemoryHistory::is_unchanged(Time then, AliasSet alias) const {
  for (; alias != kNoMemory; alias &= alias - 1) {
    if (last_[std::countr_zero(alias)] > then) return false;
  }
  return true;
}

bool MemoryHistory::is_unchanged(Time then, AliasSet alias, const Address& address) const {
  int steps = 0;
  for (; alias != kNoMemory; alias &= alias - 1) {
    for (Time time = last_[std::countr_zero(alias)]; time > then; time = writes_[time].previous) {
      const Address& written = writes_[time].address;
      if (written.size == 0 || !written.is_apart_from(address) || ++steps > kMaxStoresSteppedOver) return false;
    }
  }
  return true;
}

}  // namespace tj::ir
