// The roots that the interpreter is to call at their oplines: those with code, and those being recorded.
// All other probes are only counted.
#pragma once

#include <unordered_map>

#include "jit/runtime/root.h"
#include "vm/hooks/hooks.h"

namespace tj::jit {

// Traits and closures have one root for each scope at the same opline. Those that are probed form a ring, through
// Root::next_scope, and the probe's callback gets that.
struct Ring {
  static uint64_t bit_of(const vm::Class* scope) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return uint64_t{1} << (reinterpret_cast<uint64_t>(scope) * kGoldenRatio >> 58);
  }

  Root* any = nullptr;
  uint64_t scopes = 0;          // A scope whose bit is clear has no root in the ring.
  uint32_t other_arrivals = 0;  // of such scopes, which the probe no longer counts
  Nanos lost = 0;               // by those, since the last review
  Nanos savings_at_review = 0;
};

class ProbedRoots {
 public:
  explicit ProbedRoots(vm::ProbeCallback callback) : callback_(callback) {}

  void add(Root& root);
  void remove(Root& root);
  bool has_ring(const vm::Opline* opline) const { return rings_.contains(opline); }

 private:
  vm::ProbeCallback callback_;
  std::unordered_map<const vm::Opline*, Ring> rings_;
};

}  // namespace tj::jit
