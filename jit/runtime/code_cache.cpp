#include "jit/runtime/code_cache.h"

#include <algorithm>

#include "jit/runtime/runtime.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

// Only the pages that are used take memory.
constexpr size_t kDataBytes = size_t{16} << 20;
constexpr size_t kSpareAddresses = size_t{256} << 20;

// A perf map cannot say that an address has changed its meaning, so new code then goes where none has been.
bool avoids_old_addresses() { return settings().perf == PerfMode::Map; }

}  // namespace

CodeCache::CodeCache(size_t bytes)
    : bytes_(bytes), buffer_(bytes + (avoids_old_addresses() ? kSpareAddresses : 0), kDataBytes, vm::layout().globals) {
  if (avoids_old_addresses()) buffer_.reuse(0, bytes);
}

void CodeCache::keep_contents() {
  kept_code_ = buffer_.used();
  kept_data_ = data_used_;
}

Region& CodeCache::add(Region&& region) {
  const uint8_t* start = region.record.start;
  code_bytes_ += region.record.size;
  return regions_.emplace(start, std::move(region)).first->second;
}

Region* CodeCache::region_at(const void* address) {
  const bool is_inside = buffer_.offset_of(static_cast<const uint8_t*>(address)) <= buffer_.capacity();
  return is_inside ? jit::region_at(regions_, address) : nullptr;
}

void CodeCache::retire(Region& region) {
  region.root = nullptr;
  region.is_running = false;
  retired_.push_back(region.record.start);
  newly_retired_bytes_ += region.record.size;
}

void CodeCache::drop_retired() {
  newly_retired_bytes_ = 0;
  std::erase_if(retired_, [this](const uint8_t* start) {
    const auto entry = regions_.find(start);
    if (std::exchange(entry->second.is_running, false)) return false;
    const size_t size = entry->second.record.size;
    const auto next = regions_.erase(entry);
    const size_t begin = next == regions_.begin() ? kept_code_ : end_of(std::prev(next)->second);
    const size_t end = next == regions_.end() ? buffer_.offset_of(start) + size : buffer_.offset_of(next->first);
    buffer_.release(begin, end);
    code_bytes_ -= size;
    return has_gaps_ = true;
  });
}

CodeCache::Gap CodeCache::choose_gap(std::span<const Gap> gaps) {
  const Gap largest = std::ranges::max(gaps, {}, [](const Gap& gap) { return gap.second - gap.first; });
  if (!avoids_old_addresses()) return largest;
  const size_t room = bytes_ - std::min(bytes_, kept_code_ + code_bytes_);
  const size_t unused = buffer_.used();
  for (const auto& [begin, end] : gaps) buffer_.reuse(begin, end);  // gives their memory back
  for (const auto& [begin, end] : gaps) {
    if (const size_t start = std::max(begin, unused); start + room <= end) return {start, start + room};
  }
  return {largest.first, std::min(largest.second, largest.first + room)};
}

void CodeCache::sweep() {
  drop_retired();
  has_gaps_ = false;
  std::vector<Gap> gaps;
  size_t gap_start = kept_code_;
  for (const auto& [start, region] : regions_) {
    gaps.emplace_back(gap_start, buffer_.offset_of(start));
    gap_start = end_of(region);
  }
  gaps.emplace_back(gap_start, buffer_.capacity());
  const auto [begin, end] = choose_gap(gaps);
  buffer_.reuse(begin, end);
  is_full = false;
  emptied_at = std::chrono::steady_clock::now();
  compile_time = {};
}

void CodeCache::clear() {
  regions_.clear();
  retired_.clear();
  code_bytes_ = 0;
  data_used_ = kept_data_;
  sweep();
}

}  // namespace tj::jit
