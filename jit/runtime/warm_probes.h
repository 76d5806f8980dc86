// The arrivals at probes that have reached their threshold, but are not yet worth a profile and a root.
// Most code of a large program never gets further than this.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "vm/bytecode/bytecode.h"

namespace tj::jit {

struct WarmProbe {
  uint32_t arrivals = 0;
  // The rest is for kept profiles.
  uint32_t start = 0;
  uint64_t fingerprint = 0;
  float kept_worth = 0;
};

class WarmProbes {
 public:
  WarmProbe& at(const vm::Opline* probe, bool is_lasting) { return probes_[is_lasting ? 1 : 0][probe]; }
  // For the root that goes on counting.
  uint32_t take(const vm::Opline* probe) {
    for (auto& of_lifetime : probes_) {
      if (const auto node = of_lifetime.extract(probe)) return node.mapped().arrivals;
    }
    return 0;
  }
  void forget(const vm::Opline* first, size_t count) {
    const auto* end =
        reinterpret_cast<const vm::Opline*>(reinterpret_cast<uintptr_t>(first) + (count << vm::kOplineShift));
    probes_[0].erase(probes_[0].lower_bound(first), probes_[0].lower_bound(end));
  }
  void clear(bool is_lasting) { probes_[is_lasting ? 1 : 0].clear(); }
  template <typename Work>
  void for_each(Work work) const {
    for (const auto& of_lifetime : probes_) {
      for (const auto& [opline, probe] : of_lifetime) work(probe);
    }
  }

 private:
  std::array<std::map<const vm::Opline*, WarmProbe>, 2> probes_;  // The index is whether the oplines last.
};

}  // namespace tj::jit
