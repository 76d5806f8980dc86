// The text form of a graph, which parse() reads back.
//
//   b0:
//     %1 = load.i64 [frame+80] alias 0x2 $n
//     %2 = call.pure.f64 @sin(0x7f00) 1.5
//     jump -> b1
//   b1 <- b0, b2:
//     %3 = phi 0, %4 $i
//     branch.lt %3, %1 -> b2, b3
//   b2:
//     %4 = add.checked %3, 1 exit 0 [%3, frame(96)]
//     jump -> b1
//   b3 cold:
//     store.f64 [%1-8], %2 alias 0x4
//     release 776, %1 flags 1 alias 0x1 exit 1 []
//     switch %3 -> b4, b5 cases 0, 1, 1
#pragma once

#include <string>

#include "ir/core/graph.h"

namespace tj::ir {

enum class Numbering : uint8_t {
  Ids,         // %7 is Ref 7 and b3 is block 3, as in the other dumps
  Normalised,  // values and blocks are numbered in the order printed, so that equal graphs print alike
};

std::string print(const Graph& graph, Numbering numbering);
// One instruction, by ids, without a line end.
std::string print(const Graph& graph, Ref instr);

}  // namespace tj::ir
