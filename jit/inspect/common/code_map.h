// The PHP source of a piece of machine code, for perf and gdb. It outlives the PHP code, and its texts are printable.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "jit/backend/unwinding.h"
#include "jit/inspect/common/provenance.h"

namespace tj::jit {

// "Class::method file:line", on one line whatever the names hold.
std::string symbol_name(std::string_view function, std::string_view file, uint32_t line);
std::string symbol_name(const Root& root);

struct CodeMap {
  // The root's frame, which is the first, or an inlined call's.
  struct Frame {
    std::string function;
    std::string file;
    uint32_t caller = 0;
    uint32_t call_line = 0;
  };
  struct Line {
    uint32_t offset;
    uint32_t frame;
    uint32_t number;
  };
  // A run of lines in one frame.
  struct Piece {
    uint32_t begin;
    uint32_t end;
    std::span<const Line> lines;
    std::vector<uint32_t> inlined;  // the frames that lead there from the root's, outermost first
  };

  static CodeMap of(const Root& root, const MachineCode& code, std::span<const Provenance> provenance);
  static CodeMap of(const RoutineFrame& routine);
  std::vector<Piece> pieces() const;

  const uint8_t* start;
  uint32_t size;
  std::string name;
  std::vector<Frame> frames{};
  std::vector<Line> lines{};  // by offset; none if it is not PHP code
};

}  // namespace tj::jit
