#include "jit/kept/naming.h"

#include <algorithm>
#include <utility>

#include "vm/bytecode/classes.h"
#include "vm/bytecode/names.h"
#include "vm/helpers/fixed_arrays.h"
#include "vm/helpers/iterators.h"

namespace tj::jit {
namespace {

// No class has this name. It stands for an anonymous one, which only recording can find again.
constexpr std::string_view kAnonymousClass = "@";

std::string_view portable_name(const vm::Class* type) {
  if (type == nullptr) return {};
  return vm::has_portable_name(type) ? vm::view(vm::class_name(type)) : kAnonymousClass;
}

KeptCallee named_callee(const Callee& callee) {
  if (callee.function == nullptr) return {{}, {}, callee.fingerprint};
  return {portable_name(callee.scope), vm::describe(callee.function).name};
}

// These are where the recorder learns the handlers of a built-in class.
bool uses_member(vm::Opcode opcode) {
  using enum vm::Opcode;
  return opcode == InitMethodCall || opcode == FetchObjR || opcode == FetchObjIs || opcode == FetchObjW ||
         opcode == FetchObjFuncArg || opcode == AssignObj || opcode == IssetIsemptyPropObj;
}

// It takes only what the recorder would.
class Restorer {
 public:
  Restorer(Profiles& profiles, Profile& profile, const ProfileFinder& find_profile)
      : profiles_(profiles), profile_(profile), find_profile_(find_profile) {}

  void restore_site(uint32_t index, const KeptSite& kept) {
    Site& site = profile_.site_to_change(index);
    const bool needs_handlers = !kept.classes.empty() && uses_member(profile_.code.decode(index).opcode);
    std::vector<const vm::Class*> classes;
    std::vector<Callee> callees;
    for (const std::string_view name : kept.classes) {
      const vm::Class* type = find_class(name);
      if (type != nullptr && (!needs_handlers || vm::knows_handlers(type))) classes.push_back(type);
    }
    for (const KeptCallee& name : kept.callees) {
      if (const std::optional<Callee> callee = find_callee(name)) callees.push_back(*callee);
    }
    const bool takes_any = kept.seen.has(Site::kManyTargets);
    const bool lacks_all = (classes.empty() && !kept.classes.empty()) || (callees.empty() && !kept.callees.empty());
    if (site.count == 0 && ((lacks_all && !takes_any) || lacks_layout(kept.seen))) {
      profile_.recording().awaits_names = true;
      return;
    }
    const size_t known = site.targets().classes().size() + site.targets().callees().size();
    profile_.recording().awaits_names |=
        !takes_any && std::max(known, classes.size() + callees.size()) < kept.classes.size() + kept.callees.size();
    profile_.recording().oplines += site.count == 0 && kept.seen.count != 0 ? 1 : 0;
    bool is_new = add_observations(site, possible_part(index, kept.seen));
    for (const vm::Class* type : classes) is_new |= profile_.add_class(site, type);
    for (const Callee& callee : callees) is_new |= profile_.add_callee(site, callee);
    is_new |= profile_.add_frame(site, kept.largest_frame);
    if (is_new) site.learned_at = profile_.recording().learned_at = profiles_.learn();
  }

 private:
  // No guard can check how an operand is held, unless it is the one kind that may point at its value.
  Site possible_part(uint32_t index, Site kept) const {
    if (profile_.code.decode(index).op1.kind != vm::Operand::Kind::Intermediate)
      kept.facts &= ~(Site::kIndirect | Site::kDirect);
    return kept;
  }

  // The recorder learns these from the first object of their kind.
  static bool lacks_layout(const Site& kept) {
    const auto lacks = [](vm::IteratorKind kind) { return vm::iterator_identity(kind).functions == nullptr; };
    return (kept.has(Site::kGenerator) && lacks(vm::IteratorKind::Generator)) ||
           (kept.has(Site::kIterator) && lacks(vm::IteratorKind::Methods)) ||
           (kept.has(Site::kFixedArray) && vm::fixed_array_offset() == 0);
  }

  const vm::Class* find_class(std::string_view name) const {
    const vm::Class* type = vm::declared_class(name);
    if (type == nullptr || (profile_.is_lasting && !vm::outlives_request(type))) return nullptr;
    return type;
  }

  std::optional<Callee> find_callee(const KeptCallee& name) const {
    if (name.fingerprint != 0) {
      const Profile* callee = find_profile_(name.fingerprint);
      if (callee == nullptr || (profile_.is_lasting && !callee->is_lasting)) return std::nullopt;
      return Callee{nullptr, callee->code.opcodes, callee->code.scope, callee->fingerprint()};
    }
    const vm::Class* scope = name.scope.empty() ? nullptr : vm::declared_class(name.scope);
    const vm::Function* function =
        scope != nullptr || name.scope.empty() ? vm::declared_function(scope, name.name) : nullptr;
    if (function == nullptr || (profile_.is_lasting && !vm::outlives_request(function))) return std::nullopt;
    const vm::FunctionFacts facts = vm::describe(function);
    return facts.is_ordinary ? std::optional(Callee{function, facts.opcodes, facts.scope}) : std::nullopt;
  }

  Profiles& profiles_;
  Profile& profile_;
  const ProfileFinder& find_profile_;
};

}  // namespace

KeptRecording record_of(const Profile& profile) {
  KeptRecording recording{
      {}, {}, profile.recording().has_call, profile.recording().has_odd_frames, profile.has_many_caches};
  profile.for_each_loop([&](const LoopRecord& loop) {
    recording.loops[loop.head] = {loop, {loop.variable_types().begin(), loop.variable_types().end()}};
  });
  for (uint32_t index = 0; index < profile.code.size; ++index) {
    const Site& site = profile.site(index);
    // A parameter has types but no count.
    if (site.count == 0 && (index >= profile.code.body_start || site.op1.direct == 0)) continue;
    KeptSite kept{site, site.targets().largest_frame, {}, {}};
    for (const vm::Class* type : site.targets().classes()) kept.classes.push_back(portable_name(type));
    for (const Callee& callee : site.targets().callees()) kept.callees.push_back(named_callee(callee));
    recording.sites.emplace_hint(recording.sites.end(), index, std::move(kept));
  }
  return recording;
}

void restore(Profiles& profiles, Profile& profile, const KeptRecording& recording, const ProfileFinder& find_profile) {
  const bool has_own_news = profile.recording().learned_at > profile.recording().kept_at;
  profile.recording().awaits_names = false;
  Restorer restorer(profiles, profile, find_profile);
  for (const auto& [index, site] : recording.sites) {
    if (index < profile.code.size) restorer.restore_site(index, site);
  }
  if (!std::exchange(profile.recording().is_restored, true)) {
    for (const auto& [head, loop] : recording.loops) {
      if (head >= profile.code.size || !profile.flow.is_loop_head(head)) continue;
      LoopRecord& record = profile.loop_to_change(head);
      add_observations(record, record.variable_types(), loop);
      profile.recording().has_loop |= !loop.variable_types.empty() || loop.is_well_recorded;
    }
    profile.recording().has_call |= recording.has_recorded_call;
    profile.recording().has_odd_frames |= recording.has_odd_frames;
    profile.has_many_caches |= recording.has_many_caches;
  }
  if (!has_own_news) profile.recording().kept_at = profiles.epoch();
}

}  // namespace tj::jit
