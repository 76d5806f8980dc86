#include "vm/hooks/shared_cache.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <new>
#include <optional>
#include <utility>

#include "vm/layout/zend.h"
#include "vm/state/process.h"
#include "vm/state/thread.h"

namespace tj::vm::shared_cache {

struct SharedState {
  // The sum of these two changes between a restart and the first stub after it.
  std::atomic<uint64_t> restarts;
  std::atomic<uint64_t> suspected_restarts;
  // Preloading may happen in a child process.
  uintptr_t preloaded_first = UINTPTR_MAX;
  uintptr_t preloaded_last = 0;
  // Process ids and not a count, so that a killed worker does not stop patching for good.
  std::atomic<pid_t> file_writers[256];
};

namespace {

SharedState& shared() { return *process().cache.shared; }
RequestView& request() { return thread().cache; }

zend_string* find_setting(std::string_view name) {
  const auto* entry =
      static_cast<zend_ini_entry*>(zend_hash_str_find_ptr(EG(ini_directives), name.data(), name.size()));
  return entry ? entry->value : nullptr;
}

const zval* member(const zval* array, std::string_view key) {
  if (!array || Z_TYPE_P(array) != IS_ARRAY) return nullptr;
  return zend_hash_str_find(Z_ARRVAL_P(array), key.data(), key.size());
}

std::optional<uint64_t> ask_for_restart_count() {
  if (!setting("opcache.restrict_api").empty()) return std::nullopt;
  auto* get_status =
      static_cast<zend_function*>(zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("opcache_get_status")));
  if (!get_status || get_status->type != ZEND_INTERNAL_FUNCTION) return std::nullopt;

  zval with_scripts;
  zval status;
  ZVAL_FALSE(&with_scripts);
  zend_call_known_function(get_status, nullptr, nullptr, &status, 1, &with_scripts, nullptr);
  std::optional<uint64_t> total;
  for (const char* key : {"oom_restarts", "hash_restarts", "manual_restarts"}) {
    const zval* count = member(member(&status, "opcache_statistics"), key);
    if (count && Z_TYPE_P(count) == IS_LONG) total = total.value_or(0) + Z_LVAL_P(count);
  }
  zval_ptr_dtor(&status);
  return total;
}

bool is_preloaded(const zend_op_array& code) {
  if (code.fn_flags & ZEND_ACC_PRELOADED) return true;
  const auto address = reinterpret_cast<uintptr_t>(code.opcodes);
  return address >= shared().preloaded_first && address <= shared().preloaded_last;
}

bool is_writing(std::atomic<pid_t>& slot) {
  pid_t writer = slot.load();
  if (writer == 0) return false;
  if (kill(writer, 0) == 0 || errno != ESRCH) return true;
  slot.compare_exchange_strong(writer, 0);
  return false;
}

std::atomic<pid_t>* claim_writer_slot() {
  for (;; sched_yield()) {
    for (std::atomic<pid_t>& slot : shared().file_writers) {
      pid_t none = 0;
      if (!is_writing(slot) && slot.compare_exchange_strong(none, getpid())) return &slot;
    }
  }
}

}  // namespace

bool start() {
  void* memory = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  process().cache.shared = new (memory) SharedState{};
  process().cache.is_preloading = true;
  return true;
}

void stop() {
  if (process().cache.shared != nullptr) munmap(std::exchange(process().cache.shared, nullptr), sizeof(SharedState));
}

void finish_preloading() { process().cache.is_preloading = false; }

bool has_preloaded_code() { return shared().preloaded_last != 0; }

void start_request() { request().has_checked_restarts = request().has_found_restart = false; }

bool is_checked() { return request().has_checked_restarts; }

uint64_t restarts() { return request().known_restarts; }

bool request_saw_restart() { return request().has_found_restart; }

// The file cache may load a script into the request's arena instead. is_zend_ptr() could tell, but in early releases of
// PHP 8.2 and 8.3 it crashes once the request has a huge block.
bool holds(const zend_op_array& code) {
  if (code.refcount || (GC_FLAGS(code.filename) & IS_STR_PERMANENT) == 0) return false;
  return setting("opcache.file_cache").empty() || !zend_arena_contains(CG(arena), code.opcodes);
}

// The cache never restarts under a request that uses it, so one check serves a request. Code that has stubs got them
// after the last restart, from a worker that had made this check; only code without them needs the slow question.
bool has_restarted(const zend_op_array& code, bool code_has_stubs) {
  if (request().has_checked_restarts || is_preloaded(code)) return false;
  request().has_checked_restarts = true;
  if (!code_has_stubs) {
    if (const std::optional<uint64_t> count = ask_for_restart_count()) {
      shared().restarts = *count;
    } else {
      ++shared().suspected_restarts;
    }
  }
  const uint64_t restarts = shared().restarts + shared().suspected_restarts;
  request().has_found_restart = std::exchange(request().known_restarts, restarts) != restarts;
  return request().has_found_restart;
}

void note_code_being_stored(const void* address, bool in_compilation) {
  if (process().cache.is_preloading) {
    shared().preloaded_first = std::min(shared().preloaded_first, reinterpret_cast<uintptr_t>(address));
    shared().preloaded_last = std::max(shared().preloaded_last, reinterpret_cast<uintptr_t>(address));
  } else if (in_compilation && !request().writer_slot && !setting("opcache.file_cache").empty()) {
    request().writer_slot = claim_writer_slot();
  }
}

void note_compilation_finished() {
  if (!request().writer_slot) return;
  request().writer_slot->store(0);
  request().writer_slot = nullptr;
}

bool is_any_worker_writing_files() {
  return std::any_of(std::begin(shared().file_writers), std::end(shared().file_writers), is_writing);
}

bool is_write_protected() { return is_setting_on("opcache.protect_memory"); }

// Opcache uses huge pages where the system has some, and the kernel refuses to protect a part of one. Its mapping
// consists of whole pages, so the smallest size that the kernel accepts stays within it.
bool set_writable(const zend_op_array& code, bool writable) {
  constexpr uintptr_t kPageSizes[] = {uintptr_t{4} << 10, uintptr_t{2} << 20, uintptr_t{1} << 30};
  const int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
  for (const uintptr_t page_bytes : kPageSizes) {
    const uintptr_t first = reinterpret_cast<uintptr_t>(code.opcodes) & -page_bytes;
    const uintptr_t end = (reinterpret_cast<uintptr_t>(code.opcodes + code.last) + page_bytes - 1) & -page_bytes;
    if (mprotect(reinterpret_cast<void*>(first), end - first, protection) == 0) return true;
    if (errno != EINVAL) break;
  }
  return false;
}

std::string_view setting(std::string_view name) {
  const zend_string* value = find_setting(name);
  return value ? std::string_view(ZSTR_VAL(value), ZSTR_LEN(value)) : std::string_view();
}

bool is_setting_on(std::string_view name) {
  zend_string* value = find_setting(name);
  return value && zend_ini_parse_bool(value);
}

}  // namespace tj::vm::shared_cache
