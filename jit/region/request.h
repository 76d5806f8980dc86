// What to compile, and what the lowering hands back beside the graph.
//
// Rule: an attempt can be thrown away. It changes nothing but its hints, and cells and caches that may as well be
// filled, so a region can be lowered again until its loops are settled.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "ir/core/graph.h"
#include "jit/config/prices.h"
#include "jit/frames/exit_plan.h"
#include "jit/frames/loop_header.h"
#include "jit/profile/profiles.h"
#include "jit/region/linker.h"

namespace tj::jit {

enum class RootKind : uint8_t {
  Loop,      // ends where the loop does
  Function,  // from the end of the RECV run, with nothing but its parameters set
  Resume,    // from any opline to the frame's end: after a yield, at a catch
  Prologue,  // a CallTarget's code
};

// What earlier attempts at a loop have shown. Lowering starts again whenever one of these changes.
struct LoopHint {
  std::map<SlotKey, vm::TypeSet> widened;
  bool makes_calls = false;
  bool calls_are_settled = false;
  bool keeps_loans = true;
};

// By a hash of the inlined calls that lead to the loop, and its head.
using LoopHints = std::map<uint64_t, LoopHint>;

// The lowering's own switches, which follow the IR's passes in tracejit.disable_passes.
inline constexpr std::array<std::string_view, 3> kLoweringPasses = {"peel", "inline", "builtins"};

struct RegionRequest {
  Profiles& profiles;
  Linker& linker;
  LoopHints& hints;
  Profile& profile;
  RootKind kind;
  uint32_t start;
  Callee callee{};  // of a prologue
  vm::CallShape shape{};
  bool is_lasting = false;                    // the code will outlive the request
  bool is_hot = false;                        // enough to repay a much larger region
  const int64_t* missed_inlinings = nullptr;  // counts down to a Hot exit
  const Nanos* savings = nullptr;             // The code adds what it saves to this.
  bool tallies_tight_loops = false;
  Nanos helper_call_price = 0;  // outside loops
  bool peels = true;
  bool inlines = true;
  bool lowers_builtins = true;
  bool stresses_exits = false;
  bool polls_everywhere = false;  // that the interpreter does, so that a sampler sees the same frames
  bool verifies = false;
  bool has_rounding = true;        // the processor can do floor() and ceil()
  const void* coverage = nullptr;  // if set, counters: of oplines, then of calls to each opcode's handler
};

struct Origin {
  const Profile* profile;
  uint32_t index;
  uint32_t caller = 0;  // the origin of the call that was inlined; 0 in the root's own frame
  std::optional<Decline> declined{};
};

struct LoweredRegion {
  ir::Vector<Origin> origins{{}};  // by Instr::origin
  ir::Vector<Profile*> profiles;   // all that the code refers to
  ExitPlans exit_plans;
  uint32_t oplines = 0;
  uint32_t engine_calls = 0;
  uint32_t likely_growth = 0;  // the oplines that compiling it as hot would add
  float saving = 0;            // in one run of the root or iteration of its loop, less inner loops that have tallies
  bool has_tallied_saving = false;  // Such an inner loop saves something.
  bool has_loop_without_tally = false;
  bool must_repeat = false;  // a hint has changed, and the graph is of no use
};

}  // namespace tj::jit
