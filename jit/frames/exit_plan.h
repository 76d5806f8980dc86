// What an exit does: the work that compiled code has put off, and where the interpreter then goes on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/core/graph.h"
#include "jit/backend/backend.h"
#include "vm/layout/handles.h"

namespace tj::jit {

class Profile;

enum class ExitKind : uint8_t {
  Guard,       // the opline met something that it was not specialised for, and has not begun
  NewPath,     // the opline has not been recorded
  LoopHeader,  // what was assumed for a whole loop does not hold
  Hoisted,     // a guard that was moved out of a loop has failed
  OddFrame,    // the VM stack does not end where the root frame does
  Unbound,     // a name is not bound yet in this request, or not as it was
  Hot,         // the calls that were not inlined have cost what inlining them would
  Routine,     // an interrupt, the end of a VM stack page, the memory limit: nothing to learn
  Release,     // the opline is done but for a release that runs PHP code
  Discard,     // likewise for a result that is returned to nobody; the RETURN is still to come
  Thrown,      // the engine has moved the frame on, usually to an exception
};
inline constexpr std::array kExitKindNames = {"guard", "new_path", "loop_header", "hoisted", "odd_frame", "unbound",
                                              "hot",   "routine",  "release",     "discard", "thrown"};
inline constexpr size_t kExitKinds = kExitKindNames.size();

struct Resumption {
  Profile* profile;  // of the innermost running frame
  uint32_t index;
  uint32_t next : 24;  // for a Release: where to go on, if nothing throws
  ExitKind kind : 8;
};

enum class Action : uint8_t {
  Store32,
  Store64,
  Retain,     // `base` is the value's tag
  Release,    // likewise
  NoteCycle,  // for the value at the address
};

// While compiling.
struct Deferred {
  Action action;
  int32_t offset;
  ir::Ref base;
  ir::Ref value;
};

struct ExitPlan {
  Resumption resumption;
  uint32_t first;  // into ExitPlans::deferred
  uint32_t count;
};

struct ExitPlans {
  ir::Vector<ExitPlan> plans;  // by SnapshotId
  ir::Vector<Deferred> deferred;
  ir::Vector<ir::Ref> values;                   // each snapshot's, as they were before any pass
  ir::Vector<uint32_t> first_value{0};          // by SnapshotId, and one more
  ir::Vector<ir::SnapshotId> last_snapshot_of;  // by Ref

  // Makes a snapshot of the entries of `deferred` from `first` on.
  ir::SnapshotId add(ir::Graph& graph, const Resumption& resumption, uint32_t first);
};

// The plans of the exits that a region's code has, packed to outlive the compilation.
class ExitTable {
 public:
  struct Exit {
    Resumption resumption;
    uint32_t taken = 0;
    uint16_t last_request;  // in which it was taken
    uint16_t requests;      // likewise, how many
    uint32_t first_step;
    uint16_t step_count;
    uint16_t shared_count;  // more steps, which other exits have too
    uint32_t first_shared;
    uint32_t recipe = 0;  // from 1, if it has objects to build first
  };

  // Renumbers the snapshots in `code` to be indexes into this table.
  ExitTable(const ir::Graph& graph, const ExitPlans& plans, MachineCode& code);

  Exit& operator[](const ExitSite& site) { return exits_[site.snapshot]; }
  // Brings the frames up to date. The releases are only queued. Gives the temporaries that owed a root.
  std::vector<const vm::Zval*> replay(const MachineCode& code, const ExitSite& site, const MachineState& state) const;

 private:
  struct Source {
    enum class Kind : uint32_t { Snapshot, Small, Constant, Frame };
    Source(Kind its_kind, int32_t its_number) : kind(its_kind), number(its_number) {}
    Kind kind : 2;
    int32_t number : 30;
    bool operator==(const Source& other) const { return kind == other.kind && number == other.number; }
  };
  struct Step {
    Action action : 4;
    int32_t offset : 28;
    Source base;
    Source value;
    bool operator==(const Step& other) const {
      return action == other.action && offset == other.offset && base == other.base && value == other.value;
    }
  };
  struct Recipe {
    uint32_t value_count;
    uint32_t first_step;
    uint32_t step_count;
  };
  class Packer;

  void rebuild(const Recipe& recipe, std::span<uint64_t> values) const;

  std::vector<Exit> exits_;
  std::vector<Step> steps_;
  std::vector<uint64_t> constants_;
  std::vector<Recipe> recipes_;
  std::vector<ir::RebuildStep> rebuild_steps_;
};

}  // namespace tj::jit
