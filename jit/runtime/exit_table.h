// The exits of a region that has been compiled, and doing what their plans say.
#pragma once

#include <span>
#include <vector>

#include "jit/backend/backend.h"
#include "jit/config/store.h"
#include "jit/frames/exit_plan.h"
#include "vm/layout/handles.h"

namespace tj::jit {

// The plans of the exits that a region's code has, packed to outlive the compilation.
class ExitTable {
 public:
  struct Exit {
    uint32_t index;  // These three and `profile` are its Resumption.
    uint32_t next : 24;
    ExitKind kind : 8;
    uint32_t taken = 0;
    uint16_t last_request;  // It was last taken in this request.
    uint16_t requests;      // It has been taken in this many requests.
    uint32_t first_step;
    uint16_t step_count;
    uint16_t shared_count;  // more steps, which other exits have too
    uint32_t first_shared;
    uint32_t recipe = 0;   // from 1, if it has objects to build first
    uint32_t profile = 0;  // among the region's
  };

  // Renumbers the snapshots in `code` to be indexes into this table. It holds pointers only into the store, so a pool
  // can share it. Throws std::bad_alloc if that is full.
  ExitTable(const ir::Graph& graph, const ExitPlans& plans, std::span<Profile* const> profiles, MachineCode& code,
            Store& store);

  const ExitPoint& point_at(uint32_t return_offset) const { return map_.at(return_offset); }
  Exit& operator[](const ExitPoint& point) const { return exits_[point.snapshot]; }
  // Brings the frames up to date. The releases are only queued. Gives the temporaries that may be suspects.
  std::vector<const vm::Zval*> replay(const ExitPoint& point, const MachineState& state) const;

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

  ExitMap map_;
  std::span<Exit> exits_;
  std::span<const Step> steps_;
  std::span<const uint64_t> constants_;
  std::span<const Recipe> recipes_;
  std::span<const ir::RebuildStep> rebuild_steps_;
};

}  // namespace tj::jit
