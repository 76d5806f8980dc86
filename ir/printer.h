// The text form of a graph, which parse() reads back.
#pragma once

#include <string>

#include "ir/graph.h"

namespace tj::ir {

enum class Numbering : uint8_t {
  Ids,         // %7 is Ref 7 and b3 is block 3, as in the other dumps
  Normalised,  // values and blocks are numbered in the order printed, so that equal graphs print alike
};

std::string print(const Graph& graph, Numbering numbering);
// One instruction, by ids, without a line end.
std::string print(const Graph& graph, Ref instr);

}  // namespace tj::ir
