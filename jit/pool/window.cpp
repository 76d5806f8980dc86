#include "jit/pool/window.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

namespace tj::jit {
namespace {

// A generation's part of the file holds its code, and its tables from half way. Only what is written takes memory.
constexpr off_t kGenerationBytes = off_t{4} << 30;
constexpr off_t kTablesAt = kGenerationBytes / 2;
constexpr off_t kGenerations = off_t{1} << 30;
constexpr size_t kPageBytes = 4096;
constexpr int kUnbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

void check(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

bool map_at(void* address, size_t bytes, int protection, int flags, int file = -1, off_t offset = 0) {
  return mmap(address, bytes, protection, flags | MAP_FIXED, file, offset) != MAP_FAILED;
}

off_t offset_of(uint32_t generation) { return generation % kGenerations * kGenerationBytes; }
size_t whole_pages(size_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

// Past the limit, the system would not only refuse but send a signal that ends the process.
void require_no_limit_on_files() {
  rlimit limit{};
  errno = EFBIG;
  check(getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY, "the size of files is limited");
}

}  // namespace

Window::Window(size_t code_bytes, size_t table_bytes, const void* neighbour) {
  try {
    require_no_limit_on_files();
    file_ = memfd_create("tracejit", MFD_CLOEXEC);
    struct stat status {};
    check(file_ >= 0 && ftruncate(file_, kGenerations * kGenerationBytes) == 0 && fstat(file_, &status) == 0,
          "cannot make a file in memory");
    inode_ = status.st_ino;
    std::byte* cells = reserve_near(kCellBytes + whole_pages(code_bytes), neighbour);
    code_ = {reinterpret_cast<uint8_t*>(cells + kCellBytes), whole_pages(code_bytes)};
    void* tables = mmap(nullptr, whole_pages(table_bytes), PROT_NONE, kUnbacked, -1, 0);
    check(tables != MAP_FAILED, "cannot reserve memory for shared tables");
    tables_ = {static_cast<std::byte*>(tables), whole_pages(table_bytes)};
  } catch (const std::system_error&) {
    release();
    throw;
  }
}

Window::~Window() { release(); }

void Window::release() {
  if (!tables_.empty()) munmap(tables_.data(), tables_.size());
  if (!code_.empty()) munmap(cells(), kCellBytes + code_.size());
  if (file_ >= 0 && (inode_ == 0 || has_file())) close(file_);
}

// A server may close what it does not know, and the number may then be another file's.
bool Window::has_file() const {
  struct stat status {};
  return fstat(file_, &status) == 0 && status.st_ino == inode_ && status.st_size == kGenerations * kGenerationBytes;
}

int Window::file() const {
  const bool is_open = has_file();
  errno = EBADF;
  check(is_open, "the server has closed the file of shared code");
  return file_;
}

void Window::map(uint32_t generation, bool copies_code) {
  require_no_limit_on_files();
  offset_ = offset_of(generation);
  copies_code_ = copies_code;
  check(map_at(cells(), kCellBytes, PROT_READ | PROT_WRITE, kUnbacked), "cannot allocate the cells of shared code");
  check(map_at(tables_.data(), tables_.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file(), offset_ + kTablesAt),
        "cannot map shared tables");
  check(copies_code || map_at(code_.data(), code_.size(), PROT_READ | PROT_EXEC, MAP_SHARED, file_, offset_),
        "shared memory cannot be made executable");
  // A core dump would give every page of them memory.
  madvise(tables_.data(), tables_.size(), MADV_DONTDUMP);
  if (!copies_code) madvise(code_.data(), code_.size(), MADV_DONTDUMP);
}

void Window::unmap() {
  map_at(cells(), kCellBytes + code_.size(), PROT_NONE, kUnbacked);
  map_at(tables_.data(), tables_.size(), PROT_NONE, kUnbacked);
}

bool Window::back_tables(size_t offset, size_t bytes) noexcept {
  if (!has_file()) return false;
  const off_t start = offset_ + kTablesAt + static_cast<off_t>(offset);
  return TEMP_FAILURE_RETRY(fallocate(file_, 0, start, static_cast<off_t>(bytes))) == 0;
}

void Window::write(const uint8_t* start, std::span<const uint8_t> bytes) {
  require_no_limit_on_files();
  for (off_t offset = offset_ + (start - code_.data()); !bytes.empty();) {
    const ssize_t written = TEMP_FAILURE_RETRY(pwrite(file(), bytes.data(), bytes.size(), offset));
    check(written > 0, "cannot write shared code");
    offset += written;
    bytes = bytes.subspan(written);
  }
}

void Window::load(const uint8_t* start, size_t size) {
  if (!copies_code_) return;
  std::vector<uint8_t> bytes(size);
  const ptrdiff_t offset = start - code_.data();
  check(TEMP_FAILURE_RETRY(pread(file(), bytes.data(), size, offset_ + offset)) == static_cast<ssize_t>(size),
        "cannot read shared code");
  write_code(code_.data() + offset, bytes);
}

void Window::free(uint32_t generation) noexcept {
  if (has_file()) fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_of(generation), kGenerationBytes);
}

}  // namespace tj::jit
