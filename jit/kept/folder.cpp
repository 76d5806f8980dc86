#include "jit/kept/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace tj::jit {
namespace {

// With O_NONBLOCK a FIFO in a file's place holds nothing up.
constexpr int kFileFlags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
constexpr const char* kPartialName = "partial";

[[noreturn]] void fail_to(const char* action, const std::string& path, const char* remedy) {
  const char* cause = std::strerror(errno);
  throw CacheError(std::string("cannot ") + action + " " + path + " (" + cause + "); " + remedy);
}

int open_folder(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  if (const int folder = open(path.c_str(), kFlags); folder >= 0 || errno != ENOENT) return folder;
  for (size_t slash = path.find('/', 1); slash != path.npos; slash = path.find('/', slash + 1))
    mkdir(path.substr(0, slash).c_str(), S_IRWXU);
  return mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST ? open(path.c_str(), kFlags) : -1;
}

// To pass the limit would bring a signal that ends the process.
bool is_within_size_limit(size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

bool write_whole(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file.number(), bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

CacheFolder::CacheFolder(std::string path) : path_(std::move(path)), folder_(open_folder(path_)) {
  struct stat about {};
  if (folder_.number() < 0 || fstat(folder_.number(), &about) != 0)
    fail_to("open the folder", path_, "name a folder that this user owns or can make");
  if (about.st_uid != geteuid() && about.st_uid != 0)
    throw CacheError("the folder " + path_ + " belongs to another user; give each user a folder of their own");
  if ((about.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    throw CacheError("others can write to the folder " + path_ + "; run chmod go-w on it, or name another");
}

void CacheFolder::require_writable() const {
  if (faccessat(folder_.number(), ".", W_OK, AT_EACCESS) != 0)
    fail_to("write to the folder", path_, "its profiles are used but not added to, unless you make it writable");
}

// A process that has been stopped with the lock must not stop the others.
bool CacheFolder::lock() const {
  constexpr int kAttempts = 250;
  constexpr useconds_t kPause = 2000;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (flock(folder_.number(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) fail_to("lock the folder", path_, "name one on a local file system");
    usleep(kPause);
  }
  return false;
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  const Descriptor file(openat(folder_.number(), name.c_str(), O_RDONLY | kFileFlags));
  if (file.number() < 0 && errno == ENOENT) return std::nullopt;
  struct stat about {};
  if (file.number() < 0 || fstat(file.number(), &about) != 0) fail_to("read", path_of(name), "delete it");
  // What is cut off here fails the checksum.
  std::string bytes(std::min<size_t>(about.st_size, kMostFileBytes), '\0');
  const ssize_t length = TEMP_FAILURE_RETRY(::read(file.number(), bytes.data(), bytes.size()));
  if (length < 0) fail_to("read", path_of(name), "delete it");
  bytes.resize(length);
  return bytes;
}

void CacheFolder::replace(const std::string& name, std::string_view bytes) const {
  if (!is_within_size_limit(bytes.size()))
    throw CacheError(path_of(name) + " would pass the limit on the size of files; raise ulimit -f");
  const std::string partial = name + "." + kPartialName;
  unlinkat(folder_.number(), partial.c_str(), 0);
  const Descriptor file(openat(folder_.number(), partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | kFileFlags, 0644));
  if (file.number() < 0 || !write_whole(file, bytes) ||
      renameat(folder_.number(), partial.c_str(), folder_.number(), name.c_str()) != 0) {
    const int cause = errno;
    unlinkat(folder_.number(), partial.c_str(), 0);
    errno = cause;
    fail_to("write", path_of(name), "make room for it, or name another folder");
  }
  size_t total = bytes.size();
  for (const File& other : files()) {
    if (other.name == name) continue;
    total += other.bytes;
    if (total > kMostTotalBytes) unlinkat(folder_.number(), other.name.c_str(), 0);
  }
}

std::vector<CacheFolder::File> CacheFolder::files() const {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path_.c_str()), closedir);
  if (listing == nullptr) fail_to("list the folder", path_, "make it readable");
  std::vector<File> found;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat about {};
    if (std::string_view(entry->d_name).ends_with(kSuffix) &&
        fstatat(folder_.number(), entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0)
      found.push_back({entry->d_name, static_cast<size_t>(about.st_size), about.st_mtime});
  }
  std::ranges::sort(found, std::greater{}, &File::written_at);
  return found;
}

}  // namespace tj::jit
