#include "jit/runtime/class_cache.h"

#include "jit/runtime/state.h"
#include "vm/bytecode/classes.h"
#include "vm/helpers/frames.h"

namespace tj::jit {
namespace {

const CallTarget* target_if_plain(const vm::Function* function, bool is_closure, const Query& query) {
  if (function == nullptr) return nullptr;
  const vm::FunctionFacts facts = vm::describe(function);
  if (facts.opcodes == nullptr || !facts.is_ordinary || facts.takes_references || facts.is_generator) return nullptr;
  const bool needs_this = query.kind < Query::Kind::Function;
  if ((facts.is_static && needs_this) || vm::frame_bytes(function, query.shape.argument_count) > query.frame_bytes)
    return nullptr;
  return state().call_target(state().profiles.of(function),
                             {is_closure ? nullptr : function, facts.opcodes, facts.scope}, query.shape);
}

// The key of an answer that is still right, but has not been used in this request.
const void* dormant(const void* key) { return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(key) | 1); }

uint32_t index_of(const CachedQuery& cached, const void* key) {
  return ((reinterpret_cast<uint64_t>(key) ^ cached.salt) & ClassCacheEntry::kMask) / sizeof(ClassCacheEntry);
}

uint64_t work_out(const Query& query, const void* key, const vm::Function* function) {
  const auto* type = static_cast<const vm::Class*>(key);
  switch (query.kind) {
    case Query::Kind::IsInstance: return vm::is_instance(type, static_cast<const vm::Class*>(query.subject)) ? 1 : 0;
    case Query::Kind::Accepts:
      return vm::accepts_class(vm::rule_of_declaration(query.subject, query.scope), type) ? 1 : 0;
    case Query::Kind::SameMethod: return vm::find_method(type, query.name, query.scope) == query.subject ? 1 : 0;
    case Query::Kind::SameStatic: return vm::find_static_method(type, query.name, query.scope) == query.subject ? 1 : 0;
    case Query::Kind::SameCreation: {
      const std::optional<vm::Instantiation> how = vm::find_instantiation(type, query.scope);
      return how && how->has_final_defaults && how->constructor == query.subject ? 1 : 0;
    }
    case Query::Kind::Method:
      return reinterpret_cast<uint64_t>(target_if_plain(vm::find_method(type, query.name, query.scope), false, query));
    case Query::Kind::FoundMethod:
    case Query::Kind::Function:
      return reinterpret_cast<uint64_t>(target_if_plain(static_cast<const vm::Function*>(key), false, query));
    case Query::Kind::Closure: return reinterpret_cast<uint64_t>(target_if_plain(function, true, query));
    default: break;
  }
  const std::optional<vm::Property> property = vm::find_property(type, query.name, query.scope);
  if (!property) return 0;
  return query.kind == Query::Kind::PropertyOffset ? property->offset : property->declaration == query.subject ? 1 : 0;
}

// The lifetimes take numbers from opposite ends. An odd multiplier keeps them distinct, and spreads them.
uint32_t salt_of(uint32_t number, bool is_lasting) {
  return (is_lasting ? ~number : number) * 6151 * sizeof(ClassCacheEntry) & ClassCacheEntry::kMask;
}

constexpr uint32_t kMostSharedQueries = ClassCacheEntry::kCount / 4 * 3;

const CachedQuery* shared_query(const Query& query) {
  const auto fill = [&](CachedQuery& cached) {
    const uint32_t number = catalogue()->query_count++;
    if (number >= kMostSharedQueries) catalogue()->is_full = true;
    cached = {query, salt_of(number, true), true};
    return number < kMostSharedQueries;
  };
  return catalogue()->queries.find_or_add(
      {static_cast<uintptr_t>(query.kind), word_of(query.subject), word_of(query.name), word_of(query.scope),
       uintptr_t{query.shape.number()} << 32 | query.frame_bytes},
      *shared_pool(), fill);
}

}  // namespace

const CachedQuery* ClassCache::cached(const Query& query, bool is_lasting) {
  Lifetime& lifetime = lifetimes_[is_lasting ? 1 : 0];
  if (const auto found = lifetime.queries.find(query); found != lifetime.queries.end()) return found->second;
  if (is_lasting && catalogue() != nullptr) return shared_query(query);
  const uint32_t taken = catalogue() != nullptr ? kMostSharedQueries : lifetimes_[1].salts_used;
  if (lifetimes_[0].salts_used + taken >= ClassCacheEntry::kCount) return nullptr;
  const uint32_t salt = salt_of(lifetime.salts_used++, is_lasting);
  return lifetime.queries[query] = state().roots(is_lasting).cache.make<CachedQuery>(query, salt, is_lasting);
}

const CallTarget* ClassCache::target_of(const vm::Function* function, vm::CallShape shape) {
  if (shape.argument_count > kMostArguments) return nullptr;
  const bool is_closure = vm::is_closure(function);
  const CachedQuery*& query =
      target_queries_[is_closure ? 1 : 0][static_cast<size_t>(shape.driver)][shape.argument_count];
  if (query == nullptr) {
    const Query::Kind kind = is_closure ? Query::Kind::Closure : Query::Kind::Function;
    query = cached({.kind = kind, .shape = shape, .frame_bytes = UINT32_MAX}, state().lasting_roots.has_value());
  }
  const void* key = is_closure ? static_cast<const void*>(vm::opcodes_of(function)) : function;
  if (query == nullptr || key == nullptr) return nullptr;
  const auto* known = reinterpret_cast<const CallTarget*>(answer(*query, key, function));
  if (known == nullptr || !is_closure || known->scope == vm::scope_of(function)) return known;
  return reinterpret_cast<const CallTarget*>(fill(*query, key, function));
}

uint64_t ClassCache::answer(const CachedQuery& cached, const void* key, const vm::Function* function) {
  const uint32_t index = index_of(cached, key);
  ClassCacheEntry& entry = entries_[index];
  if (entry.key == key) return entry.answer;
  if (displaced_[index].key == key || displaced_[index].key == dormant(key)) std::swap(entry, displaced_[index]);
  return entry.key == key ? entry.answer : fill(cached, key, function);
}

uint64_t ClassCache::fill(const CachedQuery& cached, const void* key, const vm::Function* function) {
  const uint32_t index = index_of(cached, key);
  ClassCacheEntry& entry = entries_[index];
  const Query::Kind kind = cached.query.kind;
  // A closure's answer is for one scope, which the key does not say.
  const bool was_dormant = entry.key == dormant(key) && kind != Query::Kind::Closure;
  const uint64_t answer = was_dormant ? entry.answer : work_out(cached.query, key, function);
  const bool key_is_class = kind <= Query::Kind::Method;
  // Without a target, nothing says how long such a key lasts. What is in the place of a built-in's oplines may be
  // anything.
  if (!key_is_class && answer == 0) return 0;
  const auto* target = kind >= Query::Kind::Method ? reinterpret_cast<const CallTarget*>(answer) : nullptr;
  const bool lasts = was_dormant || (cached.is_lasting && (target == nullptr || target->root->is_lasting()) &&
                                     (!key_is_class || vm::outlives_request(static_cast<const vm::Class*>(key))));
  if (!was_dormant) note(lifetimes_[lasts ? 1 : 0].filled, index);
  // If the region exits before it makes the call, the interpreter expects a method's run-time cache to be there.
  if (kind != Query::Kind::Closure && target != nullptr) {
    vm::run_time_cache(const_cast<vm::Function*>(target->function));
    if (lasts) note(awake_methods_, index);
  }
  if (entry.key != nullptr && dormant(entry.key) != dormant(key)) displaced_[index] = entry;
  entry = {key, answer};
  return answer;
}

// Entries that keep displacing each other would make a list grow for ever.
void ClassCache::note(std::vector<uint32_t>& list, uint32_t index) {
  if (list.size() == ClassCacheEntry::kCount) empty(list);
  list.push_back(index);
}

void ClassCache::empty(std::vector<uint32_t>& list) {
  for (const uint32_t index : list) {
    entries_[index] = {};
    if (displaced_[index].key != nullptr) displaced_[index] = {};
  }
  list.clear();
}

void ClassCache::end_request() {
  clear(false);
  for (const uint32_t index : awake_methods_) {
    for (ClassCacheEntry* entry : {&entries_[index], &displaced_[index]}) {
      if (entry->key != nullptr) entry->key = dormant(entry->key);
    }
  }
  awake_methods_.clear();
}

void ClassCache::forget_freed_code() {
  lifetimes_[0].queries.clear();
  empty(lifetimes_[0].filled);
}

void ClassCache::clear(bool is_lasting) {
  Lifetime& lifetime = lifetimes_[is_lasting ? 1 : 0];
  empty(lifetime.filled);
  lifetime.queries.clear();
  lifetime.salts_used = 0;
  if (is_lasting == state().lasting_roots.has_value()) target_queries_ = {};
}

uint64_t answer_query(const CachedQuery* query, const void* key, const vm::Function* function) {
  return state().class_cache.answer(*query, key, function);
}

}  // namespace tj::jit
