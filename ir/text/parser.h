// Reads the text form that printer.h describes.
#pragma once

#include <stdexcept>
#include <string_view>

#include "ir/core/graph.h"

namespace tj::ir {

class ParseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Neither folds nor verifies, and needs an Arena. Blocks and snapshots get the ids that the text gives them.
//
// Beyond what the printer writes: a value may have any name (%sum), `;` starts a comment, and the label `b0:` may be
// left out. So may a block's predecessors, which are then in the order of their edges in the text, and the values of
// a snapshot that has none or is spelled out elsewhere.
Graph parse(std::string_view text);

}  // namespace tj::ir
