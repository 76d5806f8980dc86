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
  Packer(ExitTable& table, const ir::Graph& graph, const ExitPlans& plans)
      : table_(table), graph_(graph), plans_(plans), sources_(graph.instr_count(), unknown()) {}

  Exit pack(ir::SnapshotId snapshot) {
    Exit exit = pack_plan(graph_.snapshot_source(snapshot));
    const std::span<const ir::RebuildStep> steps = graph_.rebuild_steps(snapshot);
    if (steps.empty()) return exit;
    // Neighbouring exits mostly build the same objects in the same way.
    std::vector<ir::RebuildStep>& packed = table_.rebuild_steps_;
    if (packed.size() < steps.size() || !std::ranges::equal(steps, std::span(packed).last(steps.size())))
      packed.insert(packed.end(), steps.begin(), steps.end());
    table_.recipes_.push_back({static_cast<uint32_t>(graph_.snapshot_values(snapshot).size()),
                               static_cast<uint32_t>(packed.size() - steps.size()),
                               static_cast<uint32_t>(steps.size())});
    exit.recipe = table_.recipes_.size();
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
    const auto first_step = static_cast<uint32_t>(table_.steps_.size());
    for (const Deferred& entry : std::span(plans_.deferred).subspan(plan.first, plan.count)) {
      const Step step{entry.action, entry.offset, source_of(entry.base), source_of(entry.value)};
      const bool is_fixed = step.action <= Action::Store64 && step.base.kind != Source::Kind::Snapshot &&
                            step.value.kind != Source::Kind::Snapshot;
      if (is_fixed && (entry.offset < vm::frame_at::kFirstSlot || step.base.kind == Source::Kind::Constant)) {
        header_.push_back(step);
      } else {
        table_.steps_.push_back(step);
      }
    }
    const size_t step_count = table_.steps_.size() - first_step;
    ir::require(step_count <= UINT16_MAX, "an exit's steps fit its table");
    if (!std::ranges::equal(header_, std::span(table_.steps_).subspan(first_shared_, shared_count_))) {
      first_shared_ = table_.steps_.size();
      shared_count_ = header_.size();
      table_.steps_.insert(table_.steps_.end(), header_.begin(), header_.end());
    }
    return {plan.resumption, 0, 0, 0, first_step, static_cast<uint16_t>(step_count), shared_count_, first_shared_};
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
    table_.constants_.push_back(instr.imm);
    return {Source::Kind::Constant, static_cast<int32_t>(table_.constants_.size() - 1)};
  }

  ExitTable& table_;
  const ir::Graph& graph_;
  const ExitPlans& plans_;
  ir::Vector<Source> sources_;  // by Ref
  ir::Vector<Step> header_;
  uint32_t first_shared_ = 0;
  uint16_t shared_count_ = 0;
};

ExitTable::ExitTable(const ir::Graph& graph, const ExitPlans& plans, MachineCode& code) {
  Packer packer(*this, graph, plans);
  ir::Vector<uint32_t> exit_of(graph.snapshot_count(), ir::kNoSnapshot);
  for (const ExitPoint& point : code.exits) exit_of[point.snapshot] = 0;
  for (ir::SnapshotId snapshot = 0; snapshot < exit_of.size(); ++snapshot) {
    if (exit_of[snapshot] == ir::kNoSnapshot) continue;
    exit_of[snapshot] = exits_.size();
    exits_.push_back(packer.pack(snapshot));
  }
  for (ExitPoint& point : code.exits) point.snapshot = exit_of[point.snapshot];
  exits_.shrink_to_fit();
  steps_.shrink_to_fit();
  rebuild_steps_.shrink_to_fit();
  code.exit_locations.shrink_to_fit();
}

void ExitTable::rebuild(const Recipe& recipe, std::span<uint64_t> values) const {
  using Allocator = uint64_t (*)(uint64_t);
  for (const ir::RebuildStep& step : std::span(rebuild_steps_).subspan(recipe.first_step, recipe.step_count)) {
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

std::vector<const vm::Zval*> ExitTable::replay(const MachineCode& code, const ExitPoint& point,
                                               const MachineState& state) const {
  const auto root_frame = reinterpret_cast<uint64_t>(root_frame_of(state));
  const Exit& exit = exits_[point.snapshot];
  std::vector<uint64_t>& rebuilt = thread().rebuilt_values;
  if (exit.recipe != 0) {
    rebuilt.resize(recipes_[exit.recipe - 1].value_count);
    for (uint32_t index = 0; index < rebuilt.size(); ++index) rebuilt[index] = code.read(state, point, index);
    rebuild(recipes_[exit.recipe - 1], rebuilt);
  }
  const auto read = [&](Source source) -> uint64_t {
    switch (source.kind) {
      case Source::Kind::Snapshot:
        return exit.recipe != 0 ? rebuilt[source.number] : code.read(state, point, source.number);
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
  std::ranges::for_each(std::span(steps_).subspan(exit.first_shared, exit.shared_count), run);
  std::ranges::for_each(std::span(steps_).subspan(exit.first_step, exit.step_count), run);
  return unreported;
}

}  // namespace tj::jit
