#include "jit/profile/profile.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "jit/config/settings.h"
#include "vm/bytecode/classes.h"

namespace tj::jit {
namespace {

bool is_excluded(const vm::Code& code) {
  return std::ranges::any_of(settings().exclude, [&](const std::string& pattern) {
    const auto matches = [&](const std::string& text) {
      return fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
    };
    return matches(std::string(code.file())) || matches(code.name());
  });
}

}  // namespace

uint32_t Profile::recorded_entries() const {
  if (!code.is_generator) return site(code.body_start).count;
  uint32_t yields = 0;
  for (uint32_t index = 0; index < code.size; ++index) {
    if (is_recorded(index) && code.decode(index).opcode == vm::Opcode::Yield) yields += site(index).count;
  }
  return yields;
}

void Profile::forget_paths(LoopRange range) {
  awaits_names = false;
  for (uint32_t index = std::max(range.head, code.body_start); index < range.end; ++index) {
    if (std::exchange(sites_[index].count, 0) != 0) --recorded_oplines;
    if (flow.is_loop_head(index)) loop(index).is_well_recorded = false;
  }
}

Targets& Profile::targets_for(Site& site) {
  if (site.targets == 0) {
    site.targets = targets_.size();
    targets_.emplace_back();
  }
  return targets_[site.targets];
}

Profile* Profiles::find(const vm::Opline* opcodes, const vm::Class* scope) const {
  return recent_.find(opcodes, scope, [&]() -> Profile* {
    for (const auto& of_lifetime : profiles_) {
      if (const auto found = of_lifetime.find({opcodes, scope}); found != of_lifetime.end()) return found->second.get();
    }
    return nullptr;
  });
}

Profile& Profiles::of(const vm::Function* function) {
  const Key key{vm::opcodes_of(function), vm::scope_of(function)};
  if (Profile* known = find(key.first, key.second)) return *known;
  auto profile = std::make_unique<Profile>(function);
  profile->is_excluded = is_excluded(profile->code);
  profile->is_lasting = serves_requests_ && profile->code.is_lasting;
  auto& of_lifetime = profiles_[profile->is_lasting ? 1 : 0];
  Profile& made = *of_lifetime.emplace(key, std::move(profile)).first->second;
  on_made_(made, function);
  return made;
}

std::vector<std::unique_ptr<Profile>> Profiles::remove(const vm::Opline* opcodes) {
  std::vector<std::unique_ptr<Profile>> removed;
  auto entry = profiles_[0].lower_bound({opcodes, nullptr});
  for (; entry != profiles_[0].end() && entry->first.first == opcodes; entry = profiles_[0].erase(entry)) {
    recent_.forget(opcodes, entry->first.second);
    removed.push_back(std::move(entry->second));
  }
  return removed;
}

void Profiles::clear(bool is_lasting) {
  auto& of_lifetime = profiles_[is_lasting ? 1 : 0];
  for (const auto& [key, profile] : of_lifetime) recent_.forget(key.first, key.second);
  of_lifetime.clear();
}

void Profiles::expose_variables() {
  for_each([](Profile& profile) { profile.code.has_exposed_variables = true; });
}

}  // namespace tj::jit
