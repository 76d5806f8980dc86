// All roots, and the tables through which their code reaches other code and learns about classes.
#pragma once

#include <deque>
#include <map>

#include "jit/runtime/code_cache.h"

namespace tj::jit {

class Roots final : public Linker {
 public:
  Roots(Profiles& profiles, CodeCache& cache) : profiles_(profiles), cache_(cache) {}

  Root& at(Profile& profile, uint32_t start);
  // The first of those at an opline, one for each scope; null if there is none.
  Root* first_at(const vm::Opline* opline);
  Root* find_prologue(const vm::Function* function, bool is_closure, uint32_t argument_count);
  uint64_t answer(const CachedQuery& cached, const void* key, const vm::Function* function);

  // Makes calling regions go through C++ again.
  void unlink(Root& root);
  void unlink_all();
  void remove(std::unique_ptr<Profile> freed);
  void clear();

  const void* const* body_cell(Profile& profile) override;
  const CallTarget* call_target(const Callee& callee, uint32_t argument_count) override;
  const void* const* identity_cell(Profile& profile) override;
  const CachedQuery* cached(const Query& query) override;
  const ClassCacheEntry* class_cache() override { return cache_.fixed().class_cache.data(); }
  const void* scratch_frame() override { return cache_.fixed().scratch_frame.data(); }

 private:
  using PrologueKey = std::tuple<const vm::Opline*, const vm::Class*, const vm::Function*, uint32_t>;

  const CallTarget* target_if_plain(const vm::Function* function, bool is_closure, const Query& query);
  uint64_t work_out(const Query& query, const void* key, const vm::Function* function);
  void clear_class_cache();

  Profiles& profiles_;
  CodeCache& cache_;
  std::map<Profiles::Key, Root> roots_;  // by the opline that they start at, and scope
  std::map<PrologueKey, Root> prologues_;
  std::map<Query, const CachedQuery*> queries_;
  uint32_t salts_used_ = 0;
  std::map<const Profile*, const void**> identities_;
  std::vector<std::unique_ptr<Profile>> freed_profiles_;  // that regions still name
  std::vector<uint32_t> filled_entries_;                  // of the class cache
};

}  // namespace tj::jit
