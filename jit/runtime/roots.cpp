#include "jit/runtime/roots.h"

#include <unordered_set>

#include "jit/runtime/keeping.h"
#include "jit/runtime/state.h"

namespace tj::jit {
namespace {

RootKind kind_at(const Profile& profile, uint32_t start) {
  const bool starts_body = start == profile.code.body_start && !profile.code.is_generator;
  if (!profile.flow.is_loop_head(start)) return starts_body ? RootKind::Function : RootKind::Resume;
  // Calls come in here too, and want the whole function.
  return starts_body && !profile.code.is_script ? RootKind::Resume : RootKind::Loop;
}

}  // namespace

Root& Roots::at(Profile& profile, uint32_t start) {
  const vm::Opline* opline = profile.code.opline(start);
  if (Root* known = find(opline, profile.code.scope)) return *known;
  Root& root =
      roots_.try_emplace({opline, profile.code.scope}, Root{&profile, kind_at(profile, start), start}).first->second;
  root.arrivals = process().warm_probes->take(opline);
  keeping::recall(root);
  return root;
}

const void* const* Roots::body_cell(Profile& profile) {
  Root& root = at(profile, profile.code.body_start);
  if (root.cell == nullptr)
    root.cell = cache.make<const void*>(root.linked_code != nullptr ? root.linked_code : state().routines.uncompiled);
  return root.cell;
}

const CallTarget* Roots::call_target(Profile& profile, const Callee& callee, uint32_t argument_count) {
  const auto [found, is_new] = prologues_.try_emplace({callee.opcodes, callee.scope, callee.function, argument_count},
                                                      Root{&profile, RootKind::Prologue, 0});
  Root& root = found->second;
  static_assert(offsetof(CallTarget, code) == 0);
  if (is_new) {
    root.cell = reinterpret_cast<const void**>(
        cache.make<CallTarget>(state().routines.uncompiled, callee.function, callee.scope, &root));
    root.callee = callee;
    root.argument_count = argument_count;
    keeping::recall(root);
  }
  return reinterpret_cast<const CallTarget*>(root.cell);
}

const void* const* Roots::identity_cell(Profile& profile) {
  const void**& cell = identities_[&profile];
  if (cell == nullptr) cell = cache.make<const void*>(profile.code.opcodes);
  return cell;
}

void Roots::unlink(Root& root) {
  if (std::exchange(root.linked_code, nullptr) != nullptr && root.kind != RootKind::Prologue)
    vm::link_probe(root.profile->code.opline(root.start), root.scope, nullptr);
  if (root.cell != nullptr) *root.cell = state().routines.uncompiled;
}

void Roots::add_to_next_batch(Root& root) {
  if (!std::exchange(root.is_in_next_batch, true)) next_batch_.push_back(&root);
}

Root* Roots::take_from_batch() {
  if (next_batch_.empty()) return nullptr;
  Root* root = next_batch_.back();
  next_batch_.pop_back();
  root->is_in_next_batch = false;
  return root;
}

void Roots::detach(Root& root) {
  if (std::exchange(root.is_in_next_batch, false)) std::erase(next_batch_, &root);
  unlink(root);
  state().probes.remove(root);
  if (root.region != nullptr) cache.retire(*std::exchange(root.region, nullptr));
  root.arrivals = root.arrivals_at_last_look = root.nested_calls = root.recorded_oplines = root.dilution = 0;
  root.appraisal.reset();
}

size_t Roots::detach_all() {
  size_t regions = 0;
  for_each([&](Root& root) {
    regions += root.region != nullptr ? 1 : 0;
    detach(root);
  });
  return regions;
}

bool Roots::remove(std::unique_ptr<Profile> freed) {
  const vm::Code& code = freed->code;
  bool was_used = false;
  const auto orphan = [&](Root& root) {
    was_used |= root.compilations != 0 || root.kind == RootKind::Prologue;
    counters().invalidations += root.region != nullptr ? 1 : 0;
    detach(root);
  };
  for (auto entry = roots_.lower_bound({code.opcodes, nullptr});
       entry != roots_.end() && code.contains(entry->first.first);) {
    orphan(entry->second);
    recent_.forget(entry->first.first, entry->first.second);
    entry = roots_.erase(entry);
  }
  for (auto entry = prologues_.lower_bound({code.opcodes, nullptr, nullptr, 0});
       entry != prologues_.end() && std::get<0>(entry->first) == code.opcodes;) {
    orphan(entry->second);
    entry = prologues_.erase(entry);
  }
  const auto identity = identities_.find(freed.get());
  if (identity == identities_.end()) return was_used;
  if (identity->second != nullptr) *identity->second = this;
  identities_.erase(identity);
  freed_profiles_.push_back(std::move(freed));
  return true;
}

void Roots::drop_retired() {
  cache.drop_retired();
  constexpr size_t kWorthALook = 8;
  if (freed_profiles_.size() < 2 * freed_profiles_kept_ + kWorthALook) return;
  std::unordered_set<const Profile*> named;
  for (const auto& [start, region] : cache.regions()) named.insert(region.profiles.begin(), region.profiles.end());
  std::erase_if(freed_profiles_, [&](const auto& profile) { return !named.contains(profile.get()); });
  freed_profiles_kept_ = freed_profiles_.size();
}

void Roots::clear() {
  detach_all();
  ledger.close(process().account);
  for (const auto& [key, root] : roots_) recent_.forget(key.first, key.second);
  roots_.clear();
  prologues_.clear();
  identities_.clear();
  freed_profiles_.clear();
  freed_profiles_kept_ = 0;
  cache.clear();
}

}  // namespace tj::jit
