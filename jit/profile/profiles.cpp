#include "jit/profile/profiles.h"

#include <fnmatch.h>

#include <algorithm>

#include "jit/config/settings.h"
#include "vm/bytecode/classes.h"
#include "vm/hooks/assumptions.h"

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

Profile* Profiles::find_own(const vm::Opline* opcodes, const vm::Class* scope) {
  return recent_.find(opcodes, scope, [&]() -> Profile* {
    for (const auto& of_lifetime : profiles_) {
      if (const auto found = of_lifetime.find({opcodes, scope}); found != of_lifetime.end()) return found->second.get();
    }
    return nullptr;
  });
}

Profile* Profiles::find(const vm::Opline* opcodes, const vm::Class* scope) {
  if (Profile* known = find_own(opcodes, scope)) return &hand_out(*known);
  Subject* subject = shared_ != nullptr ? shared_->find(opcodes, scope) : nullptr;
  return subject != nullptr ? &add(std::make_unique<Profile>(*subject, *shared_), nullptr) : nullptr;
}

Profile& Profiles::of(const vm::Function* function) {
  if (Profile* known = find(vm::opcodes_of(function), vm::scope_of(function))) return *known;
  Subject* made = shared_ != nullptr && vm::Code::lasts(function) ? Subject::make(function, *shared_) : nullptr;
  if (made != nullptr) {
    made->fingerprint = keeping_.fingerprint_of(function);
    if (Subject* subject = shared_->add(*made))
      return add(std::make_unique<Profile>(*subject, *shared_), subject == made ? function : nullptr);
  }
  auto profile = std::make_unique<Profile>(function);
  profile->subject().fingerprint = keeping_.fingerprint_of(function);
  return add(std::move(profile), function);
}

Profile& Profiles::add(std::unique_ptr<Profile> profile, const vm::Function* function) {
  profile->is_excluded = is_excluded(profile->code);
  profile->is_lasting = serves_requests_ && profile->code.is_lasting;
  // The worker that made the subject may not have taken this precaution.
  profile->code.has_exposed_variables |= vm::precautions().exposes_variables;
  const Key key{profile->code.opcodes, profile->code.scope};
  auto& of_lifetime = profiles_[profile->is_lasting ? 1 : 0];
  Profile& made = *of_lifetime.emplace(key, std::move(profile)).first->second;
  keeping_.on_made(made, function);
  return hand_out(made);
}

Profile& Profiles::hand_out(Profile& profile) {
  if (is_freezing_ && profile.freeze(frozen_copies_)) frozen_.push_back(&profile);
  return profile;
}

void Profiles::freeze(Profile& first) {
  is_freezing_ = true;
  hand_out(first);
}

void Profiles::thaw() {
  is_freezing_ = false;
  for (Profile* profile : frozen_) profile->thaw();
  frozen_.clear();
  frozen_copies_.clear();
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
