#include "jit/profile/profile.h"

#include <fnmatch.h>

#include <algorithm>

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

Targets& Profile::targets_for(Site& site) {
  if (site.targets == 0) {
    site.targets = targets_.size();
    targets_.emplace_back();
  }
  return targets_[site.targets];
}

Profile* Profiles::find(const vm::Opline* opcodes, const vm::Class* scope) const {
  for (const auto& of_lifetime : profiles_) {
    for (auto [entry, end] = of_lifetime.equal_range(opcodes); entry != end; ++entry) {
      if (entry->second->code.scope == scope) return entry->second.get();
    }
  }
  return nullptr;
}

Profile& Profiles::of(const vm::Function* function) {
  const Key key{vm::opcodes_of(function), vm::scope_of(function)};
  if (Profile* known = find(key.first, key.second)) return *known;
  auto profile = std::make_unique<Profile>(function);
  profile->is_excluded = is_excluded(profile->code);
  profile->is_lasting = serves_requests_ && profile->code.is_lasting;
  auto& of_lifetime = profiles_[profile->is_lasting ? 1 : 0];
  return *of_lifetime.emplace(key.first, std::move(profile))->second;
}

std::vector<std::unique_ptr<Profile>> Profiles::remove(const vm::Opline* opcodes) {
  std::vector<std::unique_ptr<Profile>> removed;
  for (auto [entry, end] = profiles_[0].equal_range(opcodes); entry != end; ++entry)
    removed.push_back(std::move(entry->second));
  profiles_[0].erase(opcodes);
  return removed;
}

void Profiles::expose_variables() {
  for (auto& table : profiles_) {
    for (auto& [opcodes, profile] : table) profile->code.has_exposed_variables = true;
  }
}

}  // namespace tj::jit
