#include "jit/runtime/exit_table.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "jit/runtime/thread.h"
#include "vm/helpers/release.h"
#include "vm/layout/layout.h"

namespace tj::jit {

class ExitTable::Packer {
 public:
  Packer(const ir::Graph& graph, const ExitPlans& plans, std::span<Profile* const> profiles)
      : graph_(graph), plans_(plans), profiles_(profiles), sources_(graph.instr_count(), unknown()) {}

  ir::Vector<Step> steps;
  ir::Vector<uint64_t> constants;
  ir::Vector<Recipe> recipes;
  ir::Vector<ir::RebuildStep> rebuild_steps;

  Exit pack(ir::SnapshotId snapshot) {
    Exit exit = pack_plan(graph_.snapshot_source(snapshot));
    const std::span<const ir::RebuildStep> own_steps = graph_.rebuild_steps(snapshot);
    if (own_steps.empty()) return exit;
    // Neighbouring exits mostly build the same objects in the same way.
    ir::Vector<ir::RebuildStep>& packed = rebuild_steps;
    if (packed.size() < own_steps.size() || !std::ranges::equal(own_steps, std::span(packed).last(own_steps.size())))
      packed.insert(packed.end(), own_steps.begin(), own_steps.end());
    recipes.push_back({static_cast<uint32_t>(graph_.snapshot_values(snapshot).size()),
                       static_cast<uint32_t>(packed.size() - own_steps.size()),
                       static_cast<uint32_t>(own_steps.size())});
    exit.recipe = recipes.size();
    return exit;
  }

 private:
  Exit pack_plan(ir::SnapshotId snapshot) {
    const ExitPlan& plan = plans_.plans[snapshot];
    for (uint32_t index = plans_.first_value[snapshot]; index < plans_.first_value[snapshot + 1]; ++index)
      sources_[plans_.values[index].id] = {Source::Kind::Snapshot,
                                           static_cast<int32_t>(index - plans_.first_value[snapshot])};
    // The headers of inlined frames are mostly constants, and the same from one exit to the next.
    header_.clear();
    const auto first_step = static_cast<uint32_t>(steps.size());
    for (const Deferred& entry : std::span(plans_.deferred).subspan(plan.first, plan.count)) {
      const Step step{entry.action, entry.offset, source_of(entry.base), source_of(entry.value)};
      const bool is_fixed = step.action <= Action::Store64 && step.base.kind != Source::Kind::Snapshot &&
                            step.value.kind != Source::Kind::Snapshot;
      if (is_fixed && (entry.offset < vm::frame_at::kFirstSlot || step.base.kind == Source::Kind::Constant)) {
        header_.push_back(step);
      } else {
        steps.push_back(step);
      }
    }
    const size_t step_count = steps.size() - first_step;
    ir::require(step_count <= UINT16_MAX, "an exit's steps fit its table");
    if (!std::ranges::equal(header_, std::span(steps).subspan(first_shared_, shared_count_))) {
      first_shared_ = steps.size();
      shared_count_ = header_.size();
      steps.insert(steps.end(), header_.begin(), header_.end());
    }
    const auto profile = std::ranges::find(profiles_, plan.resumption.profile);
    ir::require(profile != profiles_.end(), "an exit is to one of its region's functions");
    return {.index = plan.resumption.index,
            .next = plan.resumption.next,
            .kind = plan.resumption.kind,
            .last_request = 0,
            .requests = 0,
            .first_step = first_step,
            .step_count = static_cast<uint16_t>(step_count),
            .shared_count = shared_count_,
            .first_shared = first_shared_,
            .profile = static_cast<uint32_t>(profile - profiles_.begin())};
  }

  // The entry of a value that is not floating has been set for the snapshot at hand.
  Source source_of(ir::Ref ref) {
    Source& known = sources_[ref.id];
    return known == unknown() ? known = source_of_floating(graph_[ref]) : known;
  }

  static Source unknown() { return {Source::Kind::Snapshot, -1}; }

  Source source_of_floating(const ir::Instr& instr) {
    constexpr int64_t kSmall = 1 << 29;
    if (instr.op == ir::Op::FrameAddress) return {Source::Kind::Frame, static_cast<int32_t>(instr.imm)};
    if (-kSmall <= instr.imm && instr.imm < kSmall) return {Source::Kind::Small, static_cast<int32_t>(instr.imm)};
    constants.push_back(instr.imm);
    return {Source::Kind::Constant, static_cast<int32_t>(constants.size() - 1)};
  }

  const ir::Graph& graph_;
  const ExitPlans& plans_;
  std::span<Profile* const> profiles_;
  ir::Vector<Source> sources_;  // by Ref
  ir::Vector<Step> header_;
  uint32_t first_shared_ = 0;
  uint16_t shared_count_ = 0;
};

ExitTable::ExitTable(const ir::Graph& graph, const ExitPlans& plans, std::span<Profile* const> profiles,
                     MachineCode& code, Store& store) {
  Packer packer(graph, plans, profiles);
  ir::Vector<Exit> exits;
  ir::Vector<uint32_t> exit_of(graph.snapshot_count(), ir::kNoSnapshot);
  for (const ExitPoint& point : code.exits) exit_of[point.snapshot] = 0;
  for (ir::SnapshotId snapshot = 0; snapshot < exit_of.size(); ++snapshot) {
    if (exit_of[snapshot] == ir::kNoSnapshot) continue;
    exit_of[snapshot] = exits.size();
    exits.push_back(packer.pack(snapshot));
  }
  for (ExitPoint& point : code.exits) point.snapshot = exit_of[point.snapshot];
  map_ = {store.copy(code.exits), store.copy(code.exit_locations), store.copy(code.exit_constants)};
  exits_ = store.copy(exits);
  steps_ = store.copy(packer.steps);
  constants_ = store.copy(packer.constants);
  recipes_ = store.copy(packer.recipes);
  rebuild_steps_ = store.copy(packer.rebuild_steps);
}

void ExitTable::rebuild(const Recipe& recipe, std::span<uint64_t> values) const {
  using Allocator = uint64_t (*)(uint64_t);
  for (const ir::RebuildStep& step : rebuild_steps_.subspan(recipe.first_step, recipe.step_count)) {
    uint64_t& to = values[step.to];
    const uint64_t from = values[step.from];
    switch (step.kind) {
      case ir::Rebuild::Allocate: to = reinterpret_cast<Allocator>(step.imm)(from); break;
      case ir::Rebuild::Add: to = from + step.imm; break;
      case ir::Rebuild::Load: to = *reinterpret_cast<const uint64_t*>(from + step.imm); break;
      case ir::Rebuild::Store32: std::memcpy(reinterpret_cast<void*>(to + step.imm), &from, sizeof(uint32_t)); break;
      case ir::Rebuild::Store64: std::memcpy(reinterpret_cast<void*>(to + step.imm), &from, sizeof(uint64_t)); break;
      case ir::Rebuild::Release:
        if ((to & ir::kCountedTagBits) != 0) vm::queue_release(reinterpret_cast<vm::Counted*>(from));
        break;
    }
  }
}

std::vector<const vm::Zval*> ExitTable::replay(const ExitPoint& point, const MachineState& state) const {
  const auto root_frame = reinterpret_cast<uint64_t>(root_frame_of(state));
  const Exit& exit = exits_[point.snapshot];
  std::vector<uint64_t>& rebuilt = thread().rebuilt_values;
  if (exit.recipe != 0) {
    rebuilt.resize(recipes_[exit.recipe - 1].value_count);
    for (uint32_t index = 0; index < rebuilt.size(); ++index) rebuilt[index] = map_.read(state, point, index);
    rebuild(recipes_[exit.recipe - 1], rebuilt);
  }
  const auto read = [&](Source source) -> uint64_t {
    switch (source.kind) {
      case Source::Kind::Snapshot:
        return exit.recipe != 0 ? rebuilt[source.number] : map_.read(state, point, source.number);
      case Source::Kind::Small: return source.number;
      case Source::Kind::Constant: return constants_[source.number];
      case Source::Kind::Frame: return root_frame + source.number;
    }
    return 0;
  };
  std::vector<const vm::Zval*> unreported;
  const auto run = [&](const Step& step) {
    const uint64_t base = read(step.base);
    const uint64_t value = read(step.value);
    auto* address = reinterpret_cast<void*>(base + step.offset);
    const bool is_counted = (base & ir::kCountedTagBits) != 0;
    switch (step.action) {
      case Action::Store32: std::memcpy(address, &value, sizeof(uint32_t)); break;
      case Action::Store64: std::memcpy(address, &value, sizeof(uint64_t)); break;
      case Action::Retain:
        if (is_counted) ++*reinterpret_cast<uint32_t*>(value);
        break;
      case Action::Release:
        if (is_counted) vm::queue_release(reinterpret_cast<vm::Counted*>(value));
        break;
      case Action::Report: unreported.push_back(static_cast<const vm::Zval*>(address)); break;
    }
  };
  std::ranges::for_each(steps_.subspan(exit.first_shared, exit.shared_count), run);
  std::ranges::for_each(steps_.subspan(exit.first_step, exit.step_count), run);
  return unreported;
}

}  // namespace tj::jit
