// The roots of one lifetime, with their code: those that end with the request, or those that outlive it.
#pragma once

#include <map>

#include "jit/runtime/code_cache.h"
#include "jit/runtime/ledger.h"

namespace tj::jit {

class Roots {
 public:
  Roots(size_t buffer_bytes, bool is_lasting) : cache(buffer_bytes), is_lasting_(is_lasting) {}

  Root& at(Profile& profile, uint32_t start);
  Root& prologue(Profile& profile, const Callee& callee, vm::CallShape shape);
  Root* find(const vm::Opline* opline, const vm::Class* scope) {
    return recent_.find(opline, scope, [&]() -> Root* {
      const auto found = roots_.find({opline, scope});
      return found != roots_.end() ? &found->second : nullptr;
    });
  }
  // These give null if the data is full.
  const void* const* body_cell(Profile& profile);
  const CallTarget* call_target(Profile& profile, const Callee& callee, vm::CallShape shape);
  const void* const* identity_cell(Profile& profile);

  // Makes it the root's code, in the place of any other.
  void install(Root& root, Region&& region);
  // Null if the address is in none.
  Region* region_at(const void* address);
  size_t region_count() { return cache.regions().size() + adopted_.size(); }
  size_t code_bytes() const { return cache.code_bytes() + adopted_bytes_; }
  bool has_adopted() const { return !adopted_.empty(); }

  // Takes a root's code from it, and has its opline counted again. Whatever is running goes on.
  void detach(Root& root);
  // Gives the number of regions that they had.
  size_t detach_all();
  static void unlink(Root& root);
  template <typename Work>
  void for_each(Work work) {
    for (auto& [key, root] : roots_) work(root);
    for (auto& [key, root] : prologues_) work(root);
  }
  template <typename Work>
  void for_each_of(const Profile& profile, Work work) {
    const vm::Code& code = profile.code;
    for (auto entry = roots_.lower_bound({code.opcodes, nullptr});
         entry != roots_.end() && code.contains(entry->first.first); ++entry) {
      if (entry->second.profile == &profile) work(entry->second);
    }
  }
  // Compiling costs far less while the compiler is in the processor's caches, so such a root goes with the next that
  // is due.
  void add_to_next_batch(Root& root);
  Root* take_from_batch();
  // For oplines that have been freed. Gives whether any code had to do with them.
  bool remove(std::unique_ptr<Profile> freed);
  // Drops the retired regions that are not marked as running, and the recordings that only they named.
  void drop_retired();
  // For these two, no region may be running.
  void drop_retired_of_pool();
  void clear();

  CodeCache cache;
  Ledger ledger;

 private:
  using PrologueKey = std::tuple<const vm::Opline*, const vm::Class*, const vm::Function*, vm::CallShape>;

  Root make_root(Profile& profile, uint32_t start, const Callee* callee, vm::CallShape shape) const;
  void retire(Region& region);

  bool is_lasting_;
  Regions adopted_;  // Their code is a pool's.
  size_t adopted_bytes_ = 0;
  std::vector<const uint8_t*> retired_adopted_;
  std::map<Profiles::Key, Root> roots_;  // by the opline that they start at, and scope
  RecentLookups<Root> recent_;
  std::map<PrologueKey, Root> prologues_;
  std::vector<Root*> next_batch_;
  std::map<const Profile*, const void**> identities_;
  std::vector<std::unique_ptr<Profile>> freed_profiles_;  // that regions still name
  size_t freed_profiles_kept_ = 0;                        // by the last look at them
};

}  // namespace tj::jit
