// Tells the time profile what has been compiled, and what the compiler saw on each line.
#pragma once

#include <optional>

#include "jit/inspect/common/provenance.h"
#include "jit/inspect/sampler/time_profile.h"

namespace tj::jit {

Listing list_graph(const ir::Graph& graph, std::span<const Provenance> provenance);
void survey_region(const Root& root, std::span<const Provenance> provenance, const MachineCode& code,
                   std::optional<Listing> listing, bool is_compiled_here);
void survey_refusal(const Root& root, std::string_view reason);

}  // namespace tj::jit
