#include "jit/runtime/code_cache.h"

#include "vm/layout.h"

namespace tj::jit {
namespace {

// Only the pages that are used take memory.
constexpr size_t kDataBytes = size_t{16} << 20;

}  // namespace

CodeCache::CodeCache(size_t bytes) : buffer_(bytes, kDataBytes, vm::layout().globals) {}

void CodeCache::keep_contents() {
  kept_code_ = buffer_.used();
  kept_data_ = data_used_;
}

Region& CodeCache::add(Region&& region) {
  const uint8_t* start = region.code.start;
  code_bytes_ += region.code.size;
  return regions_.emplace(start, std::move(region)).first->second;
}

// An exit's return address may be the very end of its region.
Region* CodeCache::region_at(const void* address) {
  const auto* byte = static_cast<const uint8_t*>(address);
  const auto after = regions_.lower_bound(byte);
  if (after == regions_.begin()) return nullptr;
  Region& region = std::prev(after)->second;
  return byte <= region.code.start + region.code.size ? &region : nullptr;
}

void CodeCache::retire(Region& region) {
  region.root = nullptr;
  retired_.push_back(region.code.start);
}

void CodeCache::drop_retired() {
  for (const uint8_t* start : retired_) regions_.erase(start);
  retired_.clear();
}

void CodeCache::sweep() {
  retired_.clear();
  std::erase_if(regions_, [](const auto& entry) { return !entry.second.is_running; });
  std::pair<size_t, size_t> largest{0, 0};
  size_t gap_start = kept_code_;
  code_bytes_ = 0;
  const auto end_gap = [&](size_t gap_end) {
    if (gap_end - gap_start > largest.second - largest.first) largest = {gap_start, gap_end};
  };
  for (auto& [start, region] : regions_) {
    end_gap(buffer_.offset_of(start));
    gap_start = buffer_.offset_of(start) + region.code.size;
    code_bytes_ += region.code.size;
    region.is_running = false;
  }
  end_gap(buffer_.capacity());
  buffer_.reuse(largest.first, largest.second);
  is_full = false;
  emptied_at = std::chrono::steady_clock::now();
  compile_time = {};
}

void CodeCache::clear() {
  regions_.clear();
  data_used_ = kept_data_;
  sweep();
}

}  // namespace tj::jit
