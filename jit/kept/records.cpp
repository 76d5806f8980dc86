#include "jit/kept/records.h"

#include <algorithm>

namespace tj::jit {
namespace {

template <typename Bits>
bool add_bits(Bits& bits, Bits more) {
  const Bits before = bits;
  bits |= more;
  return bits != before;
}

template <typename Name>
void add_names(std::vector<Name>& names, const std::vector<Name>& others, Site& site) {
  for (const Name& other : others) {
    if (std::ranges::find(names, other) != names.end()) continue;
    // Other runs do not make a site one of many targets, since a mock's name may differ in each.
    if (names.size() < Targets::kMost && !site.has(Site::kManyTargets)) names.push_back(other);
  }
}

}  // namespace

bool add_observations(Site& site, const Site& other) {
  bool is_new = site.count == 0 && other.count != 0;
  site.count = std::max(site.count, other.count);
  for (const auto operand : {&Site::op1, &Site::op2, &Site::data, &Site::target}) {
    is_new |= add_bits((site.*operand).direct, (other.*operand).direct);
    is_new |= add_bits((site.*operand).referent, (other.*operand).referent);
  }
  for (const auto flag : {&Site::has_failed, &Site::runs_destructors, &Site::binds_late})
    is_new |= add_bits(site.*flag, other.*flag);
  return add_bits(site.facts, other.facts) || is_new;
}

void add_observations(LoopFlags& loop, std::span<vm::TypeSet> variable_types, const KeptLoop& other) {
  loop.has_failed |= other.has_failed;
  loop.may_hoist &= other.may_hoist;
  loop.is_well_recorded |= other.is_well_recorded;
  for (size_t number = 0; number < std::min(variable_types.size(), other.variable_types.size()); ++number)
    variable_types[number] |= other.variable_types[number];
}

void add_recording(KeptRecording& recording, const KeptRecording& other) {
  for (const auto& [index, others] : other.sites) {
    KeptSite& site = recording.sites[index];
    add_names(site.classes, others.classes, site.seen);
    add_names(site.callees, others.callees, site.seen);
    add_observations(site.seen, others.seen);
    site.largest_frame = std::max(site.largest_frame, others.largest_frame);
  }
  for (const auto& [head, others] : other.loops) {
    KeptLoop& loop = recording.loops[head];
    loop.variable_types.resize(std::max(loop.variable_types.size(), others.variable_types.size()));
    add_observations(loop, loop.variable_types, others);
  }
  recording.has_recorded_call |= other.has_recorded_call;
  recording.has_odd_frames |= other.has_odd_frames;
  recording.has_many_caches |= other.has_many_caches;
}

void add_older_verdicts(Verdicts& verdicts, const Verdicts& older, Report report) {
  const float worth_left = report == Report::Final ? 0.5F : 1;
  for (const auto& [start, old] : older) {
    Verdict& verdict = verdicts.try_emplace(start, old).first->second;
    verdict.worth = std::max(verdict.worth, old.worth * worth_left);
    verdict.is_hot |= old.is_hot;
  }
}

}  // namespace tj::jit
