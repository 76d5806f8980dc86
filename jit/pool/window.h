// The addresses at which every worker of a server sees its generation, and the file behind them.
//
// Rule: code reaches the file through pwrite(), so no process maps it writable. The file has no name. Each generation
// has its own part of it, which is used once and starts as zeros.
#pragma once

#include <sys/types.h>

#include "jit/backend/code_buffer.h"

namespace tj::jit {

// Whatever asks the system for something throws std::system_error if that is refused.
class Window {
 public:
  static constexpr size_t kCellBytes = size_t{16} << 20;

  // It must be made before the workers are forked.
  Window(size_t code_bytes, size_t table_bytes, const void* neighbour);
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  std::span<uint8_t> code() const { return code_; }
  std::span<std::byte> tables() const { return tables_; }
  // These are each worker's own, and are zeros again after map().
  std::byte* cells() const { return reinterpret_cast<std::byte*>(code_.data()) - kCellBytes; }

  // perf names only code in anonymous memory, and gdb writes its breakpoints. For them the worker has copies.
  void map(uint32_t generation, bool copies_code);
  void unmap();
  // Gives these bytes of the tables their memory, so that touching them cannot raise SIGBUS. Gives false if it cannot.
  bool back_tables(size_t offset, size_t bytes) noexcept;
  void write(const uint8_t* start, std::span<const uint8_t> bytes);
  // Must come before this worker runs the code.
  void load(const uint8_t* start, size_t size);
  // No worker may be in it.
  void free(uint32_t generation) noexcept;

 private:
  bool has_file() const;
  int file() const;
  void release();

  int file_ = -1;
  ino_t inode_ = 0;
  std::span<uint8_t> code_;
  std::span<std::byte> tables_;
  off_t offset_ = 0;  // of the generation that is mapped
  bool copies_code_ = false;
};

}  // namespace tj::jit
