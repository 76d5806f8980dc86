// One compilation of a root.
#pragma once

#include <map>
#include <vector>

#include "jit/config/prices.h"
#include "jit/profile/profile.h"
#include "jit/runtime/exit_table.h"
#include "jit/runtime/thread.h"

namespace tj::jit {

struct Root;

// What compiling a root would come to.
struct Appraisal {
  float saving;  // for each arrival
  Nanos cost;
};

// What is the same for every process that runs the code. In a pool, the counts add up over the workers.
struct RegionRecord {
  const uint8_t* start;
  uint32_t size;
  uint32_t frame_bytes;
  ExitTable exits;
  uint32_t epoch;  // of the recordings that it was made from
  uint32_t oplines;
  Appraisal appraisal;
  bool has_loop_without_tally;
  int64_t calls_that_repay_inlining;
  int64_t calls_between_hot_exits;

  // Only a pool's have these two.
  std::span<Subject* const> subjects{};
  std::span<const std::byte> notes{};  // of the listener

  int64_t calls_for_inlining = 0;  // It had made so many by its last Hot exit.
  uint32_t exits_taken = 0;        // of those that can teach
  bool is_out_of_date = false;     // One of its exits has been hot, and has taught something.
};

// A process's use of a record. It is kept until its code is dropped, since it may still be running after the next.
struct Region {
  struct Lifetime {
    ~Lifetime() { ++thread().destroyed_regions; }
  };

  Root* root;  // null once it is no longer the root's code
  RegionRecord& record;
  HeapStore memory;                // It has the record, unless a pool does.
  std::vector<Profile*> profiles;  // For a pool's record, they are looked up at the first exit.
  Nanos savings_at_start;          // This is what the root's counter held.
  Nanos savings_at_review = savings_at_start;
  Nanos most_savings = savings_at_start;
  Nanos savings_at_burst = savings_at_start;
  uint32_t exits_since_review = 0;  // of any kind
  bool is_losing = false;           // It was retired for that.
  bool has_run = false;
  bool is_running = false;  // while retired regions are being dropped
  Lifetime lifetime{};

  bool is_shared() const { return !record.subjects.empty(); }
};

// Finding an exit takes two searches, which in a large program cost as much as all the rest of it.
struct RecentExit {
  const uint8_t* return_address = nullptr;
  uint64_t destroyed_regions = 0;  // It holds only while the thread's count is this.
  Region* region = nullptr;
  const ExitPoint* point = nullptr;
};

using Regions = std::map<const uint8_t*, Region>;  // by where their code starts

// An exit's return address may be the very end of its region. Gives null if the address is in none.
inline Region* region_at(Regions& regions, const void* address) {
  const auto* byte = static_cast<const uint8_t*>(address);
  const auto after = regions.lower_bound(byte);
  if (after == regions.begin()) return nullptr;
  Region& region = std::prev(after)->second;
  return byte <= region.record.start + region.record.size ? &region : nullptr;
}

}  // namespace tj::jit
