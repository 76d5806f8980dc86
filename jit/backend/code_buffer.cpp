#include "jit/backend/code_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace tj::jit {
namespace {

constexpr size_t kPageBytes = 4096;
// Half of what 32 bits reach, which leaves the other half for the neighbour's own extent.
constexpr size_t kMaxDistance = size_t{1} << 30;
constexpr size_t kGapToNeighbour = size_t{256} << 20;
constexpr size_t kHintStep = size_t{64} << 20;
constexpr size_t kMaxBytes = (size_t{2} << 30) - kPageBytes;

constexpr size_t round_down(size_t bytes, size_t unit) { return bytes / unit * unit; }
constexpr size_t round_up(size_t bytes, size_t unit) { return round_down(bytes + unit - 1, unit); }

[[noreturn]] void fail(int error, const char* action) {
  throw std::system_error(error, std::generic_category(), action);
}

}  // namespace

std::byte* reserve_near(size_t bytes, const void* neighbour) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  const uintptr_t anchor = round_down(reinterpret_cast<uintptr_t>(neighbour), kPageBytes);
  const size_t nearest = kGapToNeighbour + bytes;
  for (size_t distance = nearest; distance <= std::max(kMaxDistance, nearest) && distance < anchor;
       distance += kHintStep) {
    void* memory =
        mmap(reinterpret_cast<void*>(anchor - distance), bytes, PROT_NONE, kFlags | MAP_FIXED_NOREPLACE, -1, 0);
    if (memory != MAP_FAILED) return static_cast<std::byte*>(memory);
  }
  void* memory = mmap(nullptr, bytes, PROT_NONE, kFlags, -1, 0);
  if (memory == MAP_FAILED) fail(errno, "cannot reserve memory for machine code");
  return static_cast<std::byte*>(memory);
}

void write_code(uint8_t* start, std::span<const uint8_t> code) {
  uint8_t* const pages = start - reinterpret_cast<uintptr_t>(start) % kPageBytes;
  const size_t length = round_up(start + code.size() - pages, kPageBytes);
  if (mprotect(pages, length, PROT_READ | PROT_WRITE) != 0) fail(errno, "cannot write machine code");
  std::memcpy(start, code.data(), code.size());
  if (mprotect(pages, length, PROT_READ | PROT_EXEC) != 0) fail(errno, "cannot make memory executable");
}

CodeBuffer::CodeBuffer(size_t code_bytes, size_t data_bytes, const void* neighbour)
    : capacity_(round_up(code_bytes, kPageBytes)), limit_(capacity_) {
  const size_t data_size = round_up(data_bytes, kPageBytes);
  if (code_bytes > kMaxBytes || data_bytes > kMaxBytes || capacity_ + data_size > kMaxBytes) {
    fail(EINVAL, "the buffer for machine code must be smaller than 2 GB");
  }
  std::byte* memory = reserve_near(data_size + capacity_, neighbour);
  if (mprotect(memory, data_size, PROT_READ | PROT_WRITE) != 0) {
    const int error = errno;
    munmap(memory, data_size + capacity_);
    fail(error, "cannot allocate the data of machine code");
  }
  data_ = {memory, data_size};
  code_ = reinterpret_cast<uint8_t*>(memory + data_size);
}

CodeBuffer::~CodeBuffer() { munmap(data_.data(), data_.size() + capacity_); }

const uint8_t* CodeBuffer::append(std::span<const uint8_t> code) {
  if (code.size() > room()) fail(ENOMEM, "the buffer for machine code is full");
  uint8_t* const start = code_ + used_;
  write_code(start, code);
  used_ = round_up(used_ + code.size(), kCodeAlignment);
  touched_ = std::max(touched_, used_);
  return start;
}

void CodeBuffer::release(size_t begin, size_t end) {
  const size_t first_free = round_up(begin, kPageBytes);
  const size_t last_free = std::min(round_down(end, kPageBytes), round_up(touched_, kPageBytes));
  if (first_free < last_free) madvise(code_ + first_free, last_free - first_free, MADV_DONTNEED);
}

void CodeBuffer::reuse(size_t begin, size_t end) {
  used_ = round_up(begin, kCodeAlignment);
  limit_ = std::max(round_down(end, kCodeAlignment), used_);
  release(used_, limit_);
  if (limit_ == capacity_) touched_ = used_;
}

}  // namespace tj::jit
