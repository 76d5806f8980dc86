// The roots that the interpreter is to call at their oplines: those with code, and those being recorded.
// All other probes are only counted.
#pragma once

#include <unordered_map>

#include "jit/runtime/root.h"
#include "vm/hooks/hooks.h"

namespace tj::jit {

// Traits and closures have one root for each scope at the same opline. They form a ring, through Root::next_scope, and
// the probe's callback gets any one of them.
class ProbedRoots {
 public:
  explicit ProbedRoots(vm::ProbeCallback callback) : callback_(callback) {}

  void add(Root& root);
  void remove(Root& root);

 private:
  vm::ProbeCallback callback_;
  std::unordered_map<const vm::Opline*, Root*> rings_;
};

}  // namespace tj::jit
