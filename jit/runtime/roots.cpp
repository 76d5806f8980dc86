#include "jit/runtime/roots.h"

#include <unordered_set>

#include "jit/runtime/keeping.h"
#include "jit/runtime/policy.h"
#include "jit/runtime/state.h"

namespace tj::jit {
namespace {

RootKind kind_at(const Profile& profile, uint32_t start) {
  const bool starts_body = start == profile.code.body_start && !profile.code.is_generator;
  if (!profile.flow.is_loop_head(start)) return starts_body ? RootKind::Function : RootKind::Resume;
  // Calls come in here too, and want the whole function.
  return starts_body && !profile.code.is_script ? RootKind::Resume : RootKind::Loop;
}

uint32_t take_warm_arrivals(const vm::Opline* opline) {
  WarmProbe* shared = catalogue() != nullptr ? catalogue()->warm_probes.find({word_of(opline)}) : nullptr;
  return shared != nullptr ? std::exchange(shared->arrivals, 0) : worker().warm_probes->take(opline);
}

}  // namespace

// A root that another worker has made needs no look at its bytecode.
Root Roots::make_root(Profile& profile, uint32_t start, const Callee* callee, vm::CallShape shape) const {
  Root root{&profile, RootKind::Prologue, false, start};
  if (callee != nullptr) root.callee = *callee;
  root.shape = shape;
  const auto describe = [&] {
    if (callee == nullptr) {
      root.kind = kind_at(profile, start);
      root.is_loop_head = profile.flow.is_loop_head(start);
      root.own_history.arrivals = take_warm_arrivals(profile.code.opline(start));
    }
    keeping::recall(root);
  };
  const auto fill = [&](SharedRoot& shared) {
    describe();
    const uint32_t number = catalogue()->root_count++;
    new (&shared) SharedRoot{
        &profile.subject(), root.kind, root.is_loop_head, start, root.callee.function, shape, number, root.own_history};
    return number < Pool::kMostRoots;
  };
  if (is_lasting_ && profile.is_shared()) {
    root.shared =
        catalogue()->roots.find_or_add({word_of(profile.code.opline(start)), word_of(root.scope),
                                        word_of(root.callee.function), callee != nullptr ? shape.number() + 1 : 0},
                                       *shared_pool(), fill);
    // Code that called it through a private cell must not be published.
    if (root.shared == nullptr) catalogue()->is_full = true;
  }
  if (root.shared == nullptr) {
    describe();
    return root;
  }
  root.kind = root.shared->kind;
  root.is_loop_head = root.shared->is_loop_head;
  RootCells& cells = shared_pool()->cells_of(root.shared->number);
  cells.target.code = state().routines.uncompiled;
  root.cell = &cells.target.code;
  root.savings = policy::needs_tallies() ? &cells.savings : nullptr;
  root.missed_inlinings = &cells.missed_inlinings;
  return root;
}

Root& Roots::at(Profile& profile, uint32_t start) {
  const vm::Opline* opline = profile.code.opline(start);
  if (Root* known = find(opline, profile.code.scope)) return *known;
  return roots_.try_emplace({opline, profile.code.scope}, make_root(profile, start, nullptr, {})).first->second;
}

Root& Roots::prologue(Profile& profile, const Callee& callee, vm::CallShape shape) {
  const PrologueKey key{callee.opcodes, callee.scope, callee.function, shape};
  if (const auto known = prologues_.find(key); known != prologues_.end()) return known->second;
  Root& root = prologues_.try_emplace(key, make_root(profile, 0, &callee, shape)).first->second;
  static_assert(offsetof(CallTarget, code) == 0);
  auto* target = root.shared != nullptr ? reinterpret_cast<CallTarget*>(root.cell) : cache.make<CallTarget>();
  if (target != nullptr) *target = {state().routines.uncompiled, callee.function, callee.scope, &root};
  root.cell = reinterpret_cast<const void**>(target);
  return root;
}

const void* const* Roots::body_cell(Profile& profile) {
  Root& root = at(profile, profile.code.body_start);
  if (root.cell == nullptr)
    root.cell = cache.make<const void*>(root.linked_code != nullptr ? root.linked_code : state().routines.uncompiled);
  return root.cell;
}

const CallTarget* Roots::call_target(Profile& profile, const Callee& callee, vm::CallShape shape) {
  return reinterpret_cast<const CallTarget*>(prologue(profile, callee, shape).cell);
}

const void* const* Roots::identity_cell(Profile& profile) {
  const void**& cell = identities_[&profile];
  if (cell == nullptr) cell = cache.make<const void*>(profile.code.opcodes);
  return cell;
}

void Roots::retire(Region& region) {
  if (!region.is_shared()) return cache.retire(region);
  region.root = nullptr;
  retired_adopted_.push_back(region.record.start);
}

void Roots::install(Root& root, Region&& region) {
  if (root.region != nullptr) retire(*root.region);
  region.savings_at_start = region.savings_at_review = region.most_savings = region.savings_at_burst =
      root.savings != nullptr ? *root.savings : 0;
  if (root.missed_inlinings != nullptr) *root.missed_inlinings = region.record.calls_between_hot_exits;
  if (region.is_shared()) {
    const auto [entry, is_new] = adopted_.try_emplace(region.record.start, std::move(region));
    root.region = &entry->second;
    root.region->root = &root;
    adopted_bytes_ += is_new ? root.region->record.size : 0;
  } else {
    root.region = &cache.add(std::move(region));
  }
  root.is_waiting = root.is_being_recorded = false;
  counters().code_bytes = std::max(counters().code_bytes, state().code_bytes());
  unlink(root);
  state().probes.add(root);
}

Region* Roots::region_at(const void* address) {
  Region* region = cache.region_at(address);
  return region != nullptr ? region : jit::region_at(adopted_, address);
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
  if (root.region != nullptr) retire(*std::exchange(root.region, nullptr));
  root.own_history.start_counting();
  root.published = nullptr;
  root.arrivals_at_last_look = root.dilution = 0;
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
    was_used |= root.history().compilations != 0 || root.kind == RootKind::Prologue;
    counters().invalidations += root.region != nullptr ? 1 : 0;
    detach(root);
  };
  for (auto entry = roots_.lower_bound({code.opcodes, nullptr});
       entry != roots_.end() && code.contains(entry->first.first);) {
    orphan(entry->second);
    recent_.forget(entry->first.first, entry->first.second);
    entry = roots_.erase(entry);
  }
  for (auto entry = prologues_.lower_bound({code.opcodes, nullptr, nullptr, {}});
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

void Roots::drop_retired_of_pool() {
  for (const uint8_t* start : retired_adopted_) {
    // It may have been retired twice, or adopted again.
    const auto entry = adopted_.find(start);
    if (entry == adopted_.end() || entry->second.root != nullptr) continue;
    adopted_bytes_ -= entry->second.record.size;
    adopted_.erase(entry);
  }
  retired_adopted_.clear();
}

void Roots::clear() {
  detach_all();
  drop_retired_of_pool();
  ledger.close(worker().account);
  for (const auto& [key, root] : roots_) recent_.forget(key.first, key.second);
  roots_.clear();
  prologues_.clear();
  identities_.clear();
  freed_profiles_.clear();
  freed_profiles_kept_ = 0;
  cache.clear();
}

}  // namespace tj::jit
