// The counters to which compiled code adds what it saves, and how much of each the account has had.
#pragma once

#include <vector>

#include "jit/runtime/account.h"
#include "jit/runtime/kin.h"

namespace tj::jit {

class Ledger {
 public:
  void add(const Nanos* counter, Kin& kin) { lines_.push_back({counter, 0, &kin, kin.key}); }

  // Reads the counters in one call out of so many that each call costs little.
  void collect_now_and_then(Account& account) {
    constexpr size_t kLinesPerCall = 16;
    if (++calls_ * kLinesPerCall >= lines_.size()) collect(account);
  }
  // The counters are about to go.
  void close(Account& account) {
    collect(account);
    lines_.clear();
  }

 private:
  struct Line {
    const Nanos* counter;
    Nanos collected;
    Kin* kin;
    uint64_t kin_key;
  };

  void collect(Account& account) {
    calls_ = 0;
    for (Line& line : lines_) {
      const Nanos saved = *line.counter - line.collected;
      if (saved == 0) continue;
      line.collected += saved;
      account.earn(saved);
      if (line.kin->key == line.kin_key) line.kin->saved += saved;
    }
  }

  std::vector<Line> lines_;
  size_t calls_ = 0;
};

}  // namespace tj::jit
