// The process's private memory for machine code, and for the data that the code addresses directly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tj::jit {

inline constexpr size_t kCodeAlignment = 32;

// Where code is to go.
struct CodePlace {
  const uint8_t* start;
  size_t room;
};

// Reserves addresses, within 32-bit reach of `neighbour` if there is room. Throws std::system_error.
std::byte* reserve_near(size_t bytes, const void* neighbour);
// Copies code to private pages, which are not executable meanwhile. Throws std::system_error.
void write_code(uint8_t* start, std::span<const uint8_t> code);

// No page is ever writable and executable at once.
class CodeBuffer {
 public:
  // Reserves address space only, within 32-bit reach of `neighbour` if there is room. Throws std::system_error.
  CodeBuffer(size_t code_bytes, size_t data_bytes, const void* neighbour);
  ~CodeBuffer();
  CodeBuffer(const CodeBuffer&) = delete;
  CodeBuffer& operator=(const CodeBuffer&) = delete;

  // Writable, zero at first, and within reach of all the code.
  std::span<std::byte> data() const { return data_; }

  // Where the next code will be. It is aligned to 32 bytes.
  const uint8_t* next() const { return code_ + used_; }
  CodePlace place() const { return {next(), room()}; }
  size_t used() const { return used_; }
  size_t room() const { return limit_ - used_; }
  size_t capacity() const { return capacity_; }
  size_t offset_of(const uint8_t* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(code_);
  }
  // Copies code that was assembled for next(). Throws std::system_error if it cannot be made executable.
  const uint8_t* append(std::span<const uint8_t> code);
  // Drops the code between two offsets. None of it may be running or have a frame.
  void release(size_t begin, size_t end);
  // Drops it in the same way, and puts the next code there.
  void reuse(size_t begin, size_t end);

 private:
  std::span<std::byte> data_;
  uint8_t* code_ = nullptr;
  size_t capacity_ = 0;
  size_t used_ = 0;
  size_t limit_ = 0;
  size_t touched_ = 0;
};

}  // namespace tj::jit
