// What the runtime tells perf, gdb and the profile. None of it does any work unless one of them is on.
#pragma once

#include <optional>
#include <string>

#include "jit/inspect/common/provenance.h"
#include "jit/inspect/sampler/time_profile.h"

namespace tj::jit {

// For the start of each request.
void start_inspecting();
// Gives the routines to use in their place.
Routines inspected(Routines routines);

// One compilation, from its optimised graph on.
class Inspection {
 public:
  // Asks the backend for what the tools need.
  Inspection(const Root& root, ir::Graph& graph, const LoweredRegion& lowered, BackendOptions& options);
  void publish(const MachineCode& code);

 private:
  const Root& root_;
  const ir::Graph& graph_;
  std::vector<Provenance> provenance_;
  std::optional<Listing> listing_;
  std::string own_assembly_;
  const std::string* assembly_ = &own_assembly_;
};

void note_not_compiled(const Root& root, std::string_view reason);

inline void note_exit(const uint8_t* return_address, ExitKind kind) {
  if (time_profile != nullptr) time_profile->count_exit(return_address, kind);
}

}  // namespace tj::jit
