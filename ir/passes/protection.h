// Checks that a load or a store that can trap comes after the test that makes it safe.
//
// The lowering names, for each address that may be bad, the value whose test protects it: the tag that goes with a
// payload, or the index of an element. Reading a string's length without a guard on its tag would read from an integer.
#pragma once

#include <span>

#include "ir/core/graph.h"

namespace tj::ir {

struct Hazard {
  enum class Kind : uint8_t {
    Payload,  // a test before it was loaded left its type open, so only a later one counts
    Element,  // the test may be of anything that the index is computed from
  };

  Kind kind;
  Ref address;
  Ref witness;
};

// For a graph that no pass has changed. Throws InternalError.
void verify_protection(const Graph& graph, std::span<const Hazard> hazards);

}  // namespace tj::ir
