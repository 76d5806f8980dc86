// What tracejit.dump writes to standard error.
#pragma once

#include <string>

#include "jit/config/settings.h"
#include "jit/runtime/root.h"

namespace tj::jit {

void dump_step(const Profile& profile, const vm::Instr& instr, uint32_t depth);
void dump_failure(const Root& root, const char* invariant);

// One compilation's dumps.
class Dump {
 public:
  Dump(uint64_t number, const Root& root);

  void graph(const ir::Graph& graph, const LoweredRegion& lowered) const;
  void attach(BackendOptions& options);
  void code() const;

 private:
  std::string allocation_;
  std::string assembly_;
};

}  // namespace tj::jit
