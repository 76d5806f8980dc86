#include "jit/runtime/code_cache.h"

#include <algorithm>

#include "vm/layout.h"

namespace tj::jit {
namespace {

// Only the pages that are used take memory.
constexpr size_t kDataBytes = size_t{16} << 20;

}  // namespace

CodeCache::CodeCache(size_t bytes, const RuntimeCalls& calls)
    : buffer_(bytes, kDataBytes, vm::layout().globals),
      routines_(emit_routines(buffer_, calls)),
      routines_bytes_(buffer_.used()) {}

Region& CodeCache::region_at(const uint8_t* address) {
  // An exit's return address may be the very end of its region.
  return *std::prev(
      std::ranges::lower_bound(regions_, address, {}, [](const Region& region) { return region.code.start; }));
}

void CodeCache::clear() {
  regions_.clear();
  data_used_ = sizeof(FixedData);
  buffer_.truncate(routines_bytes_);
}

}  // namespace tj::jit
