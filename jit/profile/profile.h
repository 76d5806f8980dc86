// What the recorder has seen a function do. Lowering is a pure function of this.
//
// Recordings are kept by function and opline, not by root: every region that holds an opline, inlined or not, reads
// the same Site, so one exit teaches them all.
//
// Rule: the workers of a pool write to the same recording with no lock. A part is whole before one store links it in,
// and a race loses a hint at worst. Lowering has to see the same thing each time that it looks, so it reads a copy.
#pragma once

#include <functional>

#include "jit/config/store.h"
#include "jit/profile/flow.h"
#include "jit/profile/site.h"

namespace tj::jit {

// It starts as zeros.
struct Recording {
  // Most of a long function never runs, so its sites are made a few at a time.
  static constexpr uint32_t kSitesPerChunk = 8;

  Site** chunks;
  LoopRecord** loops;  // in the order of Flow::loops()
  uint32_t loop_count;
  uint32_t learned_at;
  uint32_t oplines;
  uint32_t kept_at;     // Its kept profile has all that it had learned by this epoch.
  bool has_loop;        // that has run
  bool has_call;        // to a user function
  bool has_odd_frames;  // Its frame was seen not to end where the VM stack does.
  bool is_restored;     // from a kept profile, in part at least
  bool awaits_names;    // Its kept profile names classes or callees that have not been declared yet.
};

// A function in one scope, with its recording.
struct Subject {
  // Gives null if the store is full.
  static Subject* make(const vm::Function* function, Store& store);

  vm::Code code;
  uint64_t fingerprint = 0;  // It is 0 if no profiles are kept.
  Recording recording{};
};

// One process's view of a subject.
class Profile {
 public:
  explicit Profile(const vm::Function* function) : Profile(function, HeapStore()) {}
  Profile(Subject& shared, Store& store) : code(shared.code), subject_(shared), store_(store) {}

  const Site& site(uint32_t index) const {
    Site** chunks = read(recording_->chunks);
    const Site* chunk = chunks != nullptr ? read(chunks[index / Recording::kSitesPerChunk]) : nullptr;
    return chunk != nullptr ? chunk[index % Recording::kSitesPerChunk] : kUnseenSite;
  }
  bool is_recorded(uint32_t index) const { return site(index).count != 0; }
  const LoopRecord& loop(uint32_t head) const;
  // The oplines may have been freed.
  void for_each_loop(const std::function<void(const LoopRecord&)>& visit) const;
  // How many calls, or resumptions of a generator, its sites' counts are of.
  uint32_t recorded_entries() const;

  // What is written to these is lost if the store is full.
  Site& site_to_change(uint32_t index);
  LoopRecord& loop_to_change(uint32_t head);
  // These give whether the site has learned anything. The first two do nothing for one that has all the targets it can.
  bool add_class(Site& site, const vm::Class* type);
  bool add_callee(Site& site, const Callee& callee);
  bool add_frame(Site& site, uint32_t bytes);
  // These oplines count as not reached, until they are recorded again. What was seen there is kept.
  void forget_paths(LoopRange range);
  // The same for all of it, and what was seen goes too.
  void forget_all();

  Recording& recording() { return *recording_; }
  const Recording& recording() const { return *recording_; }
  Subject& subject() { return subject_; }
  uint64_t fingerprint() const { return subject_.fingerprint; }
  bool is_shared() const { return &store_ != &own_store_; }

  // Until thaw(), no other process changes what it shows. Gives false if that holds already.
  bool freeze(Store& scratch);
  void thaw();

  vm::Code code;
  const Flow flow{code};
  const void* const* steady_cache = nullptr;  // the one run-time cache that its unqualified calls were seen to use
  bool has_many_caches = false;
  bool is_excluded = false;
  bool is_lasting = false;  // it outlives the request, and so names only classes and callees that do

 private:
  static constexpr Site kUnseenSite{};
  static constexpr LoopRecord kUnseenLoop{};

  template <typename Part>
  static Part* read(Part* const& link) {
    return __atomic_load_n(&link, __ATOMIC_ACQUIRE);
  }

  Profile(const vm::Function* function, HeapStore store) : Profile(*Subject::make(function, store), std::move(store)) {}
  Profile(Subject& own, HeapStore&& store)
      : code(own.code), own_store_(std::move(store)), subject_(own), store_(own_store_) {}

  template <typename Part, typename Make>
  Part* part_at(Part*& link, Make make);
  bool replace_targets(Site& site, const vm::Class* type, const Callee* callee, uint32_t frame_bytes);

  HeapStore own_store_;
  Subject& subject_;
  Store& store_;
  Recording* recording_ = &subject_.recording;
  // These take what a full store has no room for.
  Site* lost_site_ = nullptr;
  LoopRecord* lost_loop_ = nullptr;
};

}  // namespace tj::jit
