// What the runtime tells of its work. It does the same whoever listens, but for the options that a listener asks for.
#pragma once

#include <memory>
#include <string_view>

#include "jit/runtime/root.h"

namespace tj::jit {

// Follows one compilation. It is not told of the middle step, which reads nothing but the graph.
class CompilationListener {
 public:
  virtual ~CompilationListener() = default;

  // It may ask the back end for more, and give instructions origins of their own.
  virtual void on_lowered(ir::Graph& graph, BackendOptions& options) = 0;
  // `code` is null if the buffer had no room.
  virtual void on_emitted(const ir::Graph& graph, const MachineCode* code) = 0;
  // What the listeners of a pool's other workers need to know of the code. It holds no address that is not the same
  // there.
  virtual std::vector<std::byte> notes(const MachineCode& code) = 0;
};

class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_request_start() = 0;
  // It may put others in their place.
  virtual void on_routines(Routines& routines) = 0;
  // `depth` counts the frames that are being recorded.
  virtual void on_recorded(const Profile& profile, const vm::Instr& instr, uint32_t depth) = 0;
  // `number` is the one that the region gets if it fits.
  virtual std::unique_ptr<CompilationListener> on_compilation(uint64_t number, const Root& root,
                                                              const LoweredRegion& lowered) = 0;
  // For code that another worker has compiled, if that has left notes.
  virtual void on_adopted(const Root& root, const RegionRecord& record, std::span<Profile* const> profiles) = 0;
  virtual void on_not_compiled(const Root& root, std::string_view reason) = 0;
  virtual void on_internal_error(const Root& root, const char* invariant) = 0;
  virtual void on_exit(const uint8_t* return_address, ExitKind kind) = 0;
};

}  // namespace tj::jit
