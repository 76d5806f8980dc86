// Text in, text out.
#pragma once

#include <string>

#include "ir/passes/passes.h"
#include "ir/passes/verifier.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

namespace tj::ir::test {

// Parses, runs the passes in turn and prints, verifying at each step.
template <typename... Passes>
std::string after(std::string_view text, Passes... passes) {
  const Arena arena;
  Graph graph = parse(text);
  verify(graph);
  ((passes(graph), verify(graph)), ...);
  return print(graph, Numbering::Normalised);
}

inline std::string ir(std::string_view text) { return after(text); }

// Fills in the `{}` of a template, so that a test can show what differs from the nearest case.
inline std::string with(std::string text, std::string_view part) { return text.replace(text.find("{}"), 2, part); }

template <typename... Parts>
std::string with(std::string text, std::string_view first, Parts... rest) {
  return with(with(std::move(text), first), rest...);
}

}  // namespace tj::ir::test
