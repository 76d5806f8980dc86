// The running PHP functions, as profilers name them.
#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "vm/bytecode/opcodes.h"
#include "vm/layout/handles.h"

namespace tj::vm {

struct FunctionName {
  std::string name;       // as Code::name()
  std::string_view file;  // empty for a built-in
  uint32_t line;
};
FunctionName name_of(const Function* function);
// Equal for equal names, and much faster to get. Unlike an address, it is not reused for other code.
uint64_t name_hash(const Function* function);

// Whether a fork that is under way is the script's own, which goes on running PHP code.
bool is_script_forking();

// The texts hold until the next sample.
struct SampledFrame {
  std::string_view function;  // the innermost that is written in PHP
  std::string_view file;
  uint32_t first_line = 0;  // of its first opline
  uint32_t line = 0;
  Opcode opcode = Opcode::Nop;
  std::string_view builtin;  // that it is calling, if any
  const Frame* caller = nullptr;
};
// The room for those texts. A signal handler can neither allocate it nor count on this much stack.
struct SampleTexts {
  using Buffer = std::array<char, PATH_MAX>;

  Buffer function{};
  Buffer file{};
  Buffer builtin{};
};
// For a signal handler. `opline` is the interpreter's register, or anything else if that is not known.
// It starts from `innermost`, or else from the engine's current frame.
std::optional<SampledFrame> sample_frame(uintptr_t opline, const Frame* innermost = nullptr);

// The addresses of engine functions that tell what a native stack is doing.
struct Landmarks {
  const void* interpreter;
  const void* inside_interpreter;  // where its frame is complete
  const void* array_copier;
  const void* cycle_collector;
};
Landmarks landmarks();

}  // namespace tj::vm
