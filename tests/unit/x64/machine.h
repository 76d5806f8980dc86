// Compiles and runs graphs against a stand-in for the PHP runtime. Every stand-in checks the stack's alignment and
// destroys all the registers that it may.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "jit/backend/backend.h"
#include "jit/backend/regalloc/registers.h"
#include "jit/backend/x64/machine_state.h"

namespace tj::jit::testing {

inline constexpr CollectorBits kCollector = {.may_not_leak = 0xfffffc10, .reference = 0x1a};
inline constexpr int64_t kCountedTag = 0x308;

struct Counted {
  uint32_t count;
  uint32_t collector;
  bool has_destructor;  // makes release_quietly ask for an exit
};

// All that a run can show, but for memory.
struct Outcome {
  int64_t opline = 0;  // 0 after a return, kExitOpline after an exit
  ir::SnapshotId snapshot = ir::kNoSnapshot;
  std::vector<uint64_t> values{};  // of that snapshot
  std::vector<uint64_t> calls{};   // what the stand-ins were given

  bool operator==(const Outcome&) const = default;
};
inline constexpr int64_t kExitOpline = -1;

// What the stand-ins compute, for the evaluator.
int64_t mix_integers(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f);
// It is often 0.
int64_t mix_aside(int64_t a, int64_t b, int64_t c, int64_t d);
double mix_floats(double x, int64_t a, double y);
inline constexpr int64_t kOplineStep = 32;

// For Call, CallHandler (adds kOplineStep to the opline) and CallRegion. The last two increment the frame's first word.
int64_t integer_function();
int64_t aside_function();
int64_t float_function();
int64_t handler_function();
int64_t region_function();

template <typename T>
int64_t number(T* pointer) {
  return reinterpret_cast<intptr_t>(pointer);
}

// The host's features, and none but those that rounding needs.
std::array<CpuFeatures, 2> feature_sets();

class Machine {
 public:
  enum class Reach : uint8_t { Near, Far };  // of the test program's code and globals

  explicit Machine(Reach reach = Reach::Near);

  // The graph lives in the caller's arena.
  const MachineCode& compile(ir::Graph& graph);
  const MachineCode& compile(const std::string& text);
  Outcome run(const uint8_t* code);
  Outcome run(const std::string& text) { return run(compile(text).start); }
  // The instructions, one a line, without comments.
  std::string listing(const std::string& text);

  std::array<int64_t, 64> frame{};
  BackendOptions options{.cpu = CpuFeatures::of_host(), .collector = kCollector, .verify = true};
  const void* code_for_uncompiled = nullptr;
  CodeBuffer buffer;
  Routines routines;

 private:
  struct Region {
    MachineCode code;
    std::vector<uint32_t> snapshot_sizes;
  };

  static ExitOutcome take_exit(const MachineState* state);
  static const void* call_uncompiled(void* frame, const void* return_address);

  std::vector<Region> regions_;
};

}  // namespace tj::jit::testing
