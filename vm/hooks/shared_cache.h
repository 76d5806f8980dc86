// What the hooks must know of opcache: which code is in its shared memory, when that restarts, and when it may be
// written to.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "vm/layout/handles.h"

namespace tj::vm::shared_cache {

struct SharedState;

// What this process knows of the cache.
struct ProcessView {
  SharedState* shared = nullptr;  // All workers map the same one.
  bool is_preloading = false;
};

// What the current request has found out about the cache, and what it holds there.
struct RequestView {
  uint64_t known_restarts = 0;  // It stays from the request before.
  bool has_checked_restarts = false;
  bool has_found_restart = false;
  std::atomic<pid_t>* writer_slot = nullptr;  // It is held while a script may be on its way to the file cache.
};

// Must precede every fork, that of preloading too. Sets errno on failure.
bool start();
void stop();
// Code that is cached from now on is not preloaded.
void finish_preloading();
bool has_preloaded_code();
void start_request();

// Whether this request has found out if the cache has restarted. Until it has, older pointers into it may be stale.
bool is_checked();
// It grows with each restart, and is as of the last such check.
uint64_t restarts();
// Whether what it found was a restart.
bool request_saw_restart();

// Whether the oplines outlive the request.
bool holds(const _zend_op_array& code);

// Call this for code that the cache holds, before that code gets stubs or runs. True if the cache has restarted since
// this thread last asked, which can be so only for a request's first code that is not preloaded.
bool has_restarted(const _zend_op_array& code, bool code_has_stubs);

// A worker publishes a script first and writes it to the file cache afterwards, and a stub would crash that.
void note_code_being_stored(const void* address, bool in_compilation);
void note_compilation_finished();
bool is_any_worker_writing_files();

// With opcache.protect_memory, shared oplines are read-only.
bool is_write_protected();
bool set_writable(const _zend_op_array& code, bool writable);

// Empty or false if opcache is not loaded.
std::string_view setting(std::string_view name);
bool is_setting_on(std::string_view name);

}  // namespace tj::vm::shared_cache
