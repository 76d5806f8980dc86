// What the recorder has seen a function do. Lowering is a pure function of this.
//
// Recordings are kept by function and opline, not by root: every region that holds an opline, inlined or not, reads
// the same Site, so one exit teaches them all.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "jit/profile/flow.h"
#include "jit/profile/recent_lookups.h"
#include "vm/bytecode/bytecode.h"

namespace tj::jit {

struct Seen {
  vm::TypeSet direct = 0;    // for an indirect operand, what it points at
  vm::TypeSet referent = 0;  // behind references

  bool may_be_missing() const { return (direct & vm::kUndef) != 0; }
  vm::TypeSet values() const { return (direct & ~vm::kReference) | referent; }
};

struct Site {
  enum Fact : uint32_t {
    kEmptyArray = 1 << 0,
    kPackedArray = 1 << 1,
    kHashArray = 1 << 2,
    kSharedArray = 1 << 3,
    kOverflows = 1 << 4,  // two ints gave a float
    kExact = 1 << 5,      // two ints gave an int
    kIndirect = 1 << 6,   // op1 pointed at a variable...
    kDirect = 1 << 7,     // ...or held its value
    kNumberKey = 1 << 8,
    kStringKey = 1 << 9,
    kOutOfRange = 1 << 10,  // a string offset that is negative or past the end; a shift by 64 or more
    kByReference = 1 << 11,
    kSpecialCallee = 1 << 13,  // one that can only be called by code that knows which it is
    kUnusualMember = 1 << 12,  // the property or the callee was one that only the engine can handle
    kManyTargets = 1 << 14,    // more classes or callees than Targets holds
    kFixedArray = 1 << 17,
    kHookedClass = 1 << 15,
    kManyDeclarations = 1 << 16,  // the classes do not all inherit the property from one
    kHookedProperty = 1 << 18,
    kDynamicProperty = 1 << 22,
    kGenerator = 1 << 19,  // a foreach's subject, and so on
    kIterator = 1 << 20,
    kOtherObject = 1 << 21,
    kEnum = 1 << 23,
    kUserCallee = 1 << 24,  // Only the policy reads this.
  };

  uint32_t count = 0;
  uint32_t learned_at = 0;  // Profiles::epoch() when it last changed
  Seen op1, op2, data;
  Seen target;  // the element, property or static that the opline reads or replaces; undefined if missing
  uint32_t facts = 0;
  bool has_failed = false;  // its guards kept failing though recording taught nothing, so it goes to the engine
  bool runs_destructors = false;
  bool binds_late = false;  // in each request, it is what loads or initialises its class
  uint32_t targets = 0;     // index into Profile's Targets, from 1

  bool has(unsigned fact) const { return (facts & fact) != 0; }
};

// A handle on a function that was called.
struct Callee {
  const vm::Function* function;  // null for a closure's, which dies with its object
  const vm::Opline* opcodes;     // null for a built-in
  const vm::Class* scope;
  uint64_t fingerprint = 0;  // of its Profile, if `function` is null

  bool operator==(const Callee&) const = default;
};

// The first few classes and callees of a site.
struct Targets {
  static constexpr size_t kMost = 4;

  std::vector<const vm::Class*> classes;
  std::vector<Callee> callees;
  uint32_t largest_frame = 0;
};

// What the variables held at a loop's header, and what compiling the loop has taught.
struct LoopRecord {
  // Beyond this many, a loop's variables stay in memory.
  static constexpr uint32_t kMostVariables = 512;

  std::vector<vm::TypeSet> variable_types;
  uint32_t learned_at = 0;
  bool has_failed = false;  // guards at its header kept failing, so it gets none
  bool may_hoist = true;
  bool is_well_recorded = false;
};

class Profile {
 public:
  explicit Profile(const vm::Function* function) : code(function), flow(code), sites_(code.size) {}

  Site& site(uint32_t index) { return sites_[index]; }
  const Site& site(uint32_t index) const { return sites_[index]; }
  bool is_recorded(uint32_t index) const { return sites_[index].count != 0; }
  // How many calls, or resumptions of a generator, its sites' counts are of.
  uint32_t recorded_entries() const;
  // These oplines count as not reached, until they are recorded again. What was seen there is kept.
  void forget_paths(LoopRange range);
  Targets& targets_for(Site& site);
  const Targets& targets(const Site& site) const { return targets_[site.targets]; }
  LoopRecord& loop(uint32_t head) { return loops_[head]; }
  const std::unordered_map<uint32_t, LoopRecord>& loops() const { return loops_; }

  vm::Code code;
  const Flow flow;
  const void* const* steady_cache = nullptr;  // the one run-time cache that its unqualified calls were seen to use
  bool has_many_caches = false;
  uint32_t learned_at = 0;
  uint32_t recorded_oplines = 0;
  bool has_recorded_loop = false;
  bool has_recorded_call = false;  // to a user function
  bool has_odd_frames = false;     // its frame was seen not to end where the VM stack does
  bool is_excluded = false;
  bool is_lasting = false;  // it outlives the request, and so names only classes and callees that do
  // The rest is for kept profiles.
  uint64_t fingerprint = 0;   // It is 0 if none are kept.
  uint32_t kept_at = 0;       // Its file has all that it had learned by this epoch.
  bool is_restored = false;   // in part at least
  bool awaits_names = false;  // Its file names classes or callees that have not been declared yet.

 private:
  std::vector<Site> sites_;
  std::vector<Targets> targets_ = std::vector<Targets>(1);
  std::unordered_map<uint32_t, LoopRecord> loops_;
};

class Profiles {
 public:
  using Key = std::pair<const vm::Opline*, const vm::Class*>;  // traits and closures share oplines between scopes

  using OnMade = void (*)(Profile& profile, const vm::Function* function);

  Profiles(bool serves_requests, OnMade on_made) : serves_requests_(serves_requests), on_made_(on_made) {}

  Profile* find(const vm::Opline* opcodes, const vm::Class* scope) const;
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
  uint32_t epoch() const { return epoch_; }
  uint32_t learn() { return ++epoch_; }

 private:
  bool serves_requests_;
  OnMade on_made_;
  // The index is is_lasting. They are ordered, so that the scopes of the same oplines are neighbours.
  std::array<std::map<Key, std::unique_ptr<Profile>>, 2> profiles_;
  mutable RecentLookups<Profile> recent_;
  uint32_t epoch_ = 0;
};

}  // namespace tj::jit
