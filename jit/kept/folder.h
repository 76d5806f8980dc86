// The folder that tracejit.cache_dir names.
//
// Rule: a file is replaced whole, by renaming, so readers need no lock. Writers hold one on the folder from reading a
// file to replacing it, so none undoes the work of another.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace tj::jit {

// Its message gives the cause, and after a semicolon the remedy.
class CacheError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

 private:
  int number_;
};

// It is open only for a moment, since scripts close descriptors and fork. Any of its functions may throw CacheError.
class CacheFolder {
 public:
  static constexpr std::string_view kSuffix = ".profiles";
  static constexpr size_t kMostFileBytes = size_t{8} << 20;
  static constexpr size_t kMostTotalBytes = size_t{64} << 20;

  // Makes the folder if need be.
  explicit CacheFolder(std::string path);

  void require_writable() const;
  // Gives false if another process holds the lock for long.
  bool lock() const;
  // Gives nothing if there is no such file.
  std::optional<std::string> read(const std::string& name) const;
  // The folder must be locked. The files that were written longest ago make room.
  void replace(const std::string& name, std::string_view bytes) const;

  struct File {
    std::string name;
    size_t bytes;
    int64_t written_at;
  };
  // Those with our suffix, the newest first.
  std::vector<File> files() const;
  std::string path_of(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace tj::jit
