#include "jit/runtime/roots.h"

#include "vm/classes.h"

namespace tj::jit {
namespace {

RootKind kind_at(const Profile& profile, uint32_t start) {
  const bool starts_body = start == profile.code.body_start && !profile.code.is_generator;
  if (!profile.flow.is_loop_head(start)) return starts_body ? RootKind::Function : RootKind::Resume;
  // Calls come in here too, and want the whole function.
  return starts_body && !profile.code.is_script ? RootKind::Resume : RootKind::Loop;
}

}  // namespace

Root* Roots::first_at(const vm::Opline* opline) {
  const auto found = roots_.lower_bound({opline, nullptr});
  return found != roots_.end() && found->first.first == opline ? &found->second : nullptr;
}

Root& Roots::at(Profile& profile, uint32_t start) {
  const vm::Opline* opline = profile.code.opline(start);
  const auto [found, is_new] =
      roots_.try_emplace({opline, profile.code.scope}, Root{&profile, kind_at(profile, start), start});
  Root& root = found->second;
  if (!is_new) return root;
  // The roots at one opline form a ring, so that a hook can start from any of them.
  root.next_scope = &root;
  for (const auto neighbour : {found == roots_.begin() ? roots_.end() : std::prev(found), std::next(found)}) {
    if (neighbour == roots_.end() || neighbour->first.first != opline) continue;
    root.next_scope = std::exchange(neighbour->second.next_scope, &root);
    break;
  }
  return root;
}

const void* const* Roots::body_cell(Profile& profile) {
  Root& root = at(profile, profile.code.body_start);
  if (root.cell == nullptr) root.cell = cache_.make(cache_.routines().uncompiled);
  return root.cell;
}

const CallTarget* Roots::call_target(const Callee& callee, uint32_t argument_count) {
  const PrologueKey key{callee.opcodes, callee.scope, callee.function, argument_count};
  auto found = prologues_.find(key);
  if (found == prologues_.end()) {
    Profile* profile =
        callee.function != nullptr ? &profiles_.of(callee.function) : profiles_.find(callee.opcodes, callee.scope);
    CallTarget* target = profile != nullptr
                             ? cache_.make(CallTarget{cache_.routines().uncompiled, callee.function, callee.scope})
                             : nullptr;
    if (target == nullptr) return nullptr;
    const Root root{.profile = profile,
                    .kind = RootKind::Prologue,
                    .start = 0,
                    .cell = &target->code,
                    .callee = callee,
                    .argument_count = argument_count};
    found = prologues_.emplace(key, root).first;
  }
  static_assert(offsetof(CallTarget, code) == 0);
  return reinterpret_cast<const CallTarget*>(found->second.cell);
}

Root* Roots::find_prologue(const vm::Function* function, bool is_closure, uint32_t argument_count) {
  const auto found = prologues_.find(
      {vm::opcodes_of(function), vm::scope_of(function), is_closure ? nullptr : function, argument_count});
  return found != prologues_.end() ? &found->second : nullptr;
}

const void* const* Roots::identity_cell(Profile& profile) {
  const void**& cell = identities_[&profile];
  if (cell == nullptr) cell = cache_.make<const void*>(profile.code.opcodes);
  return cell;
}

const CachedQuery* Roots::cached(const Query& query) {
  if (const auto found = queries_.find(query); found != queries_.end()) return found->second;
  if (salts_used_ == ClassCacheEntry::kCount) return nullptr;
  // An odd multiplier visits every salt once, and spreads those in use.
  const uint32_t salt = salts_used_++ * 6151 * sizeof(ClassCacheEntry) & ClassCacheEntry::kMask;
  return queries_[query] = cache_.make(CachedQuery{query, salt});
}

const CallTarget* Roots::target_if_plain(const vm::Function* function, bool is_closure, const Query& query) {
  if (function == nullptr) return nullptr;
  const vm::FunctionFacts facts = vm::describe(function);
  if (facts.opcodes == nullptr || !facts.is_ordinary || facts.takes_references || facts.is_generator) return nullptr;
  if ((facts.is_static && !is_closure) || vm::frame_bytes(function, query.argument_count) > query.frame_bytes)
    return nullptr;
  profiles_.of(function);
  // If the call exits before it is made, the interpreter expects a method's cache to be there.
  if (!is_closure) vm::Binding{vm::Binding::Kind::Cache, nullptr, function}.resolve();
  return call_target({is_closure ? nullptr : function, facts.opcodes, facts.scope}, query.argument_count);
}

uint64_t Roots::work_out(const Query& query, const void* key, const vm::Function* function) {
  const auto* type = static_cast<const vm::Class*>(key);
  switch (query.kind) {
    case Query::Kind::IsInstance: return vm::is_instance(type, static_cast<const vm::Class*>(query.subject)) ? 1 : 0;
    case Query::Kind::Accepts:
      return vm::accepts_class(vm::rule_of_declaration(query.subject, query.scope), type) ? 1 : 0;
    case Query::Kind::Method:
      return reinterpret_cast<uint64_t>(target_if_plain(vm::find_method(type, query.name, query.scope), false, query));
    case Query::Kind::Closure: return reinterpret_cast<uint64_t>(target_if_plain(function, true, query));
    default: break;
  }
  const std::optional<vm::Property> property = vm::find_property(type, query.name, query.scope);
  if (!property) return 0;
  return query.kind == Query::Kind::PropertyOffset ? property->offset : property->declaration == query.subject ? 1 : 0;
}

uint64_t Roots::answer(const CachedQuery& cached, const void* key, const vm::Function* function) {
  const uint64_t answer = work_out(cached.query, key, function);
  // What is in the place of a built-in's oplines may be anything.
  if (cached.query.kind == Query::Kind::Closure && answer == 0) return 0;
  const uint32_t index =
      ((reinterpret_cast<uint64_t>(key) ^ cached.salt) & ClassCacheEntry::kMask) / sizeof(ClassCacheEntry);
  ClassCacheEntry& entry = cache_.fixed().class_cache[index];
  if (entry.key == nullptr) filled_entries_.push_back(index);
  entry = {key, answer};
  return answer;
}

void Roots::clear_class_cache() {
  for (const uint32_t index : filled_entries_) cache_.fixed().class_cache[index] = {};
  filled_entries_.clear();
}

void Roots::unlink(Root& root) {
  if (root.cell != nullptr) *root.cell = cache_.routines().uncompiled;
}

void Roots::unlink_all() {
  for (auto& [key, root] : roots_) unlink(root);
  for (auto& [key, root] : prologues_) unlink(root);
}

// The profile's oplines have been freed, in every scope.
void Roots::remove(std::unique_ptr<Profile> freed) {
  const Profile& profile = *freed;
  const vm::Opline* first = profile.code.opcodes;
  const auto orphan = [&](Root& root) {
    unlink(root);
    if (root.compilations == 0) return;
    ++counters().invalidations;
    // Its queries name declarations and strings, whose addresses will be used again.
    queries_.clear();
    for (Region* region = root.region; region != nullptr; region = region->previous) region->root = nullptr;
  };
  for (auto entry = roots_.lower_bound({first, nullptr});
       entry != roots_.end() && profile.code.contains(entry->first.first);) {
    orphan(entry->second);
    entry = roots_.erase(entry);
  }
  for (auto entry = prologues_.lower_bound({first, nullptr, nullptr, 0});
       entry != prologues_.end() && std::get<0>(entry->first) == first;) {
    orphan(entry->second);
    clear_class_cache();
    entry = prologues_.erase(entry);
  }
  const auto identity = identities_.find(&profile);
  if (identity == identities_.end()) return;
  if (identity->second != nullptr) *identity->second = this;
  identities_.erase(identity);
  queries_.clear();
  freed_profiles_.push_back(std::move(freed));
}

void Roots::clear() {
  roots_.clear();
  prologues_.clear();
  queries_.clear();
  clear_class_cache();
  identities_.clear();
  freed_profiles_.clear();
  salts_used_ = 0;
}

}  // namespace tj::jit
