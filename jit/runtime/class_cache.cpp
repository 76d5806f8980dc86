#include "jit/runtime/class_cache.h"

#include "jit/runtime/state.h"
#include "vm/classes.h"

namespace tj::jit {
namespace {

const CallTarget* target_if_plain(const vm::Function* function, bool is_closure, const Query& query) {
  if (function == nullptr) return nullptr;
  const vm::FunctionFacts facts = vm::describe(function);
  if (facts.opcodes == nullptr || !facts.is_ordinary || facts.takes_references || facts.is_generator) return nullptr;
  if ((facts.is_static && !is_closure) || vm::frame_bytes(function, query.argument_count) > query.frame_bytes)
    return nullptr;
  // If the region exits before it makes the call, the interpreter expects a method's cache to be there.
  if (!is_closure) vm::Binding{vm::Binding::Kind::Cache, nullptr, function}.resolve();
  return state().call_target(state().profiles.of(function),
                             {is_closure ? nullptr : function, facts.opcodes, facts.scope}, query.argument_count);
}

uint64_t work_out(const Query& query, const void* key, const vm::Function* function) {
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

}  // namespace

const CachedQuery* ClassCache::cached(const Query& query, bool is_lasting) {
  Lifetime& lifetime = lifetimes_[is_lasting ? 1 : 0];
  if (const auto found = lifetime.queries.find(query); found != lifetime.queries.end()) return found->second;
  if (lifetimes_[0].salts_used + lifetimes_[1].salts_used == ClassCacheEntry::kCount) return nullptr;
  // The lifetimes take numbers from opposite ends. An odd multiplier keeps them distinct, and spreads them.
  const uint32_t number = is_lasting ? ~lifetime.salts_used++ : lifetime.salts_used++;
  const auto salt = static_cast<uint32_t>(number * 6151 * sizeof(ClassCacheEntry) & ClassCacheEntry::kMask);
  return lifetime.queries[query] = state().roots(is_lasting).cache.make<CachedQuery>(query, salt, is_lasting);
}

uint64_t ClassCache::answer(const CachedQuery& cached, const void* key, const vm::Function* function) {
  const Query::Kind kind = cached.query.kind;
  const uint64_t answer = work_out(cached.query, key, function);
  // What is in the place of a built-in's oplines may be anything.
  if (kind == Query::Kind::Closure && answer == 0) return 0;
  const uint32_t index =
      ((reinterpret_cast<uint64_t>(key) ^ cached.salt) & ClassCacheEntry::kMask) / sizeof(ClassCacheEntry);
  entries_[index] = {key, answer};
  // A method's answer includes that it has a run-time cache, which is new in each request.
  const bool lasts =
      cached.is_lasting && kind < Query::Kind::Method && vm::outlives_request(static_cast<const vm::Class*>(key));
  Lifetime& lifetime = lifetimes_[lasts ? 1 : 0];
  // Entries that keep displacing each other would make the list grow for ever.
  if (lifetime.filled.size() == ClassCacheEntry::kCount) empty(lifetime);
  lifetime.filled.push_back(index);
  return answer;
}

void ClassCache::empty(Lifetime& lifetime) {
  for (const uint32_t index : lifetime.filled) entries_[index] = {};
  lifetime.filled.clear();
}

void ClassCache::forget_freed_code() {
  lifetimes_[0].queries.clear();
  empty(lifetimes_[0]);
}

void ClassCache::clear(bool is_lasting) {
  Lifetime& lifetime = lifetimes_[is_lasting ? 1 : 0];
  empty(lifetime);
  lifetime.queries.clear();
  lifetime.salts_used = 0;
}

uint64_t answer_query(const CachedQuery* query, const void* key, const vm::Function* function) {
  return state().class_cache.answer(*query, key, function);
}

}  // namespace tj::jit
