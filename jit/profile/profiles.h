// The profiles of a process, by oplines and scope.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "jit/profile/profile.h"
#include "jit/profile/recent_lookups.h"

namespace tj::jit {

// The lasting subjects of a pool.
class SharedSubjects : public Store {
 public:
  virtual Subject* find(const vm::Opline* opcodes, const vm::Class* scope) = 0;
  // Gives the one that the pool has from now on, which may be another worker's, or null if there is no room.
  virtual Subject* add(Subject& subject) = 0;
  virtual std::atomic<uint32_t>& epoch() = 0;

 protected:
  ~SharedSubjects() = default;
};

class Profiles {
 public:
  using Key = std::pair<const vm::Opline*, const vm::Class*>;  // traits and closures share oplines between scopes

  struct Keeping {
    // Gives 0 if no profiles are kept.
    uint64_t (*fingerprint_of)(const vm::Function* function);
    // `function` is null if another worker has made the subject.
    void (*on_made)(Profile& profile, const vm::Function* function);
  };

  Profiles(bool serves_requests, Keeping keeping) : serves_requests_(serves_requests), keeping_(keeping) {}

  // It may be null. No lasting profile may exist.
  void share(SharedSubjects* shared) { shared_ = shared; }

  Profile* find(const vm::Opline* opcodes, const vm::Class* scope);
  Profile& of(const vm::Function* function);
  // Those of these oplines, in any scope.
  std::vector<std::unique_ptr<Profile>> remove(const vm::Opline* opcodes);
  void clear(bool is_lasting);
  void expose_variables();

  template <typename Work>
  void for_each(Work work) {
    for (auto& of_lifetime : profiles_) {
      for (auto& [key, profile] : of_lifetime) work(*profile);
    }
  }

  // Counts what has been learned, so that a region can tell whether it is out of date.
  uint32_t epoch() const { return shared_ != nullptr ? shared_->epoch().load() : lessons_; }
  uint32_t learn() {
    ++lessons_;
    return shared_ != nullptr ? ++shared_->epoch() : lessons_;
  }
  // This is the process's own part in that.
  uint32_t lessons() const { return lessons_; }

  // Until thaw(), that profile and each that is looked up stay as they are.
  void freeze(Profile& first);
  void thaw();

 private:
  Profile* find_own(const vm::Opline* opcodes, const vm::Class* scope);
  Profile& add(std::unique_ptr<Profile> profile, const vm::Function* function);
  Profile& hand_out(Profile& profile);

  bool serves_requests_;
  Keeping keeping_;
  SharedSubjects* shared_ = nullptr;
  // The index is is_lasting. They are ordered, so that the scopes of the same oplines are neighbours.
  std::array<std::map<Key, std::unique_ptr<Profile>>, 2> profiles_;
  RecentLookups<Profile> recent_;
  uint32_t lessons_ = 0;
  bool is_freezing_ = false;
  std::vector<Profile*> frozen_;
  HeapStore frozen_copies_;
};

}  // namespace tj::jit
