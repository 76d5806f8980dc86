// What an exit does: the work that compiled code has put off, and where the interpreter then goes on.
//
// Rule: after its plan has run, the frames are as the interpreter would have left them at that opline. The plan names
// values by their place in the snapshot, so a pass may replace them, but may neither drop nor reorder one.
#pragma once

#include <cstdint>

#include "ir/core/graph.h"
#include "jit/config/reasons.h"

namespace tj::jit {

class Profile;

struct Resumption {
  Profile* profile;  // of the innermost running frame
  uint32_t index;
  uint32_t next : 24;  // for a Release: where to go on, if nothing throws
  ExitKind kind : 8;
};

enum class Action : uint8_t {
  Store32,
  Store64,
  Retain,   // `base` is the value's tag
  Release,  // `base` is the value's tag
  Report,   // for the value at the address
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

}  // namespace tj::jit
