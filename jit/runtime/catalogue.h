// All that the workers of a pool know between them in one generation. It is at the start of the shared tables.
//
// Rule: the tables only grow, and a thing is whole before one atomic store lets others find it. So a worker that is
// killed or stopped at any instruction leaves only bytes that nobody reaches. They hold no address that is not the
// same in every worker.
#pragma once

#include <sys/types.h>

#include "jit/pool/shared_table.h"
#include "jit/runtime/root.h"
#include "jit/runtime/warm_probes.h"
#include "vm/state/learnt.h"

namespace tj::jit {

// Each worker has its own of these for a shared root, at the same address.
struct RootCells {
  CallTarget target;  // Any root's cell is its `code`.
  Nanos savings;
  int64_t missed_inlinings;
};

// Says that a root is worth another look. The order of such news does not matter.
struct Change {
  SharedRoot* root;
  const Change* earlier;
};

// Names that keep changing their meaning, as when one pool serves two applications, must not keep costing code.
struct FlushPace {
  static constexpr uint64_t kLeastRequests = 50;
  static constexpr uint64_t kMostRequests = 20'000;

  uint64_t last_request = 0;  // Code was last dropped for that reason after this request.
  uint64_t extra_requests = 0;

  // Gives whether it may be dropped now, and if so notes that.
  bool allows(uint64_t request) {
    const uint64_t interval = kLeastRequests + extra_requests;
    if (request < last_request + interval) return false;
    extra_requests = request < last_request + 2 * interval ? std::min(4 * interval, kMostRequests) - kLeastRequests : 0;
    last_request = request;
    return true;
  }
};

struct SharedSubject {
  Subject* subject;
  FlushPace pace;
};

struct Catalogue {
  std::atomic<size_t> table_bytes;   // after the catalogue
  std::atomic<size_t> backed_bytes;  // So many of those have their memory.
  std::atomic<size_t> code_bytes;
  std::atomic<bool> is_full;  // Nothing more is published, though there is room left for what is being recorded.
  std::atomic<Nanos> started_at;
  std::atomic<Nanos> compile_time;

  // It keeps workers from compiling the same thing at once. Nothing worse happens if two hold it.
  std::atomic<pid_t> compiler;
  std::atomic<Nanos> compiling_since;

  std::atomic<uint32_t> epoch;
  std::atomic<uint32_t> root_count;
  std::atomic<uint32_t> region_count;
  std::atomic<uint32_t> binding_count;
  std::atomic<uint32_t> query_count;
  std::atomic<uint32_t> entries;  // So many times has a worker come in.
  std::atomic<const Change*> last_change;
  std::atomic<uint64_t> next_search;  // for superseded code, as a number of a request
  std::atomic<uint64_t> idle_searches;

  SharedTable<SharedSubject, 2> subjects;
  SharedTable<SharedRoot, 4> roots;
  SharedTable<WarmProbe, 1> warm_probes;
  SharedTable<CachedQuery, 5> queries;
  SharedTable<BindingCell, 4> bindings;
  vm::PooledCounts counts;
  vm::Learnt learnt;
};

}  // namespace tj::jit
