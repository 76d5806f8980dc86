#include "ext/stats_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <optional>
#include <string>

#include "ext/owners.h"
#include "ext/profile_report.h"
#include "ext/status.h"
#include "jit/inspect/common/owners.h"
#include "jit/inspect/sampler/sampler.h"
#include "jit/inspect/sampler/time_profile.h"
#include "vm/hooks/server.h"
#include "vm/layout/zend.h"

extern "C" {
#include <zend_smart_str.h>
#include <ext/json/php_json.h>
}

namespace tj::ext {
namespace {

// A large profile takes long to write, and must not take more than a small share of the worker's time.
constexpr std::chrono::seconds kLeastPause{2};
constexpr int kPausePerWork = 50;

// The first thread's is its process's.
std::string worker_id() { return std::to_string(vm::kIsThreaded ? gettid() : getpid()); }

std::optional<std::string> expand(std::string_view pattern) {
  std::string path;
  for (size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index] != '%') {
      path += pattern[index];
      continue;
    }
    const std::string_view placeholder = pattern.substr(index++, 2);
    if (placeholder != "%p" && placeholder != "%%") return std::nullopt;
    path += placeholder == "%p" ? worker_id() : "%";
  }
  return path;
}

// The engine's allocator still works at MSHUTDOWN, but its object store does not. So members are encoded one by one,
// which lets an empty group be {} while the passes stay a list.
std::string status_as_json() {
  zval status;
  build_status(&status);
  finish_profile(&status);
  smart_str json{};
  zend_string* key = nullptr;
  zval* value = nullptr;
  ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL(status), key, value) {
    smart_str_append_printf(&json, "%c\"%s\":", json.s ? ',' : '{', ZSTR_VAL(key));
    const bool has_lists =
        zend_string_equals_cstr(key, ZEND_STRL(kPassesKey)) || zend_string_equals_cstr(key, ZEND_STRL(kProfileKey));
    const int shape = has_lists ? 0 : PHP_JSON_FORCE_OBJECT;
    php_json_encode(
        &json, value,
        shape | PHP_JSON_UNESCAPED_SLASHES | PHP_JSON_PRESERVE_ZERO_FRACTION | PHP_JSON_INVALID_UTF8_SUBSTITUTE);
  }
  ZEND_HASH_FOREACH_END();
  smart_str_appends(&json, "}\n");
  std::string text(ZSTR_VAL(json.s), ZSTR_LEN(json.s));
  smart_str_free(&json);
  zval_ptr_dtor(&status);
  return text;
}

// Zero, or an errno. O_NONBLOCK keeps a FIFO without a reader from holding up the exit.
int write_file(const std::string& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!text.empty() && error == 0) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

// It is empty for no file.
std::string stats_path() {
  const StatsPath& path = *thread().stats_path;
  return path.pattern.empty() ? "" : path.base_directory + expand(path.pattern).value_or(path.pattern);
}

// A reader never sees half of it. What cannot be replaced, such as a FIFO, is left for the end, as is reporting
// failure.
void replace_file(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) return;
  std::optional<jit::TimeProfile::Lock> lock;
  if (jit::time_profile() != nullptr) lock.emplace(*jit::time_profile());
  const std::string draft = path + "." + worker_id() + ".part";
  if (write_file(draft, status_as_json()) != 0 || rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
  zend_set_memory_limit(PG(memory_limit));
}

}  // namespace

bool set_stats_path(std::string_view pattern) {
  if (!expand(pattern)) return false;
  thread().stats_path->pattern = pattern;
  thread().stats_path->base_directory.clear();
  if (char directory[PATH_MAX]; !pattern.empty() && pattern.front() != '/' && getcwd(directory, sizeof(directory))) {
    thread().stats_path->base_directory = std::string(directory) + "/";
  }
  return true;
}

void write_stats_file() {
  // Even if the option has since been reset, for the signal's handler is about to be unloaded.
  jit::stop_sampling();
  const std::string path = stats_path();
  if (path.empty()) return;
  const int error = write_file(path, status_as_json());
  if (error == 0) return;
  const char* cause = error == ELOOP ? "it is a symbolic link" : std::strerror(error);
  php_log_err(("tracejit cannot write tracejit.stats_file " + path + ": " + cause).c_str());
}

void refresh_stats_file() {
  using Clock = std::chrono::steady_clock;
  if (thread().stats_path->pattern.empty() || Clock::now() < thread().stats_path->next_refresh) return;
  vm::send_reply();
  const Clock::time_point start = Clock::now();
  replace_file(stats_path());
  const Clock::time_point end = Clock::now();
  thread().stats_path->next_refresh = end + std::max<Clock::duration>(kLeastPause, (end - start) * kPausePerWork);
}

}  // namespace tj::ext
