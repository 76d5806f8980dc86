#include "vm/hooks/loading.h"

#include <algorithm>
#include <utility>

#include "vm/abi/handlers.h"
#include "vm/abi/stubs.h"
#include "vm/hooks/conflicts.h"
#include "vm/hooks/patch.h"
#include "vm/hooks/probes.h"
#include "vm/hooks/shared_cache.h"
#include "vm/layout/zend.h"
#include "vm/state/process.h"
#include "vm/state/thread.h"

namespace tj::vm {

// The hooks have taken the places of these functions, and pass each call on to them.
struct LoadingHooks::Wrapped {
  zend_result (*post_startup)();
  decltype(zend_compile_file) compile_file;
  decltype(zend_compile_string) compile_string;
  zif_handler opcache_compile_file;
};

namespace {

LoadingHooks& loading_hooks() { return process().loading; }

// The script is checked before any early code, whose stubs may date from before a restart in opcache's RINIT. After
// such a restart the early code's memory is someone else's.
void patch_script(zend_op_array* script, Declarations before) {
  patch_compiled_code(script, before);
  if (std::exchange(thread().loading.early_code_lacks_stubs, false) && !shared_cache::request_saw_restart())
    patch_all_loaded_code();
}

// `compile` can longjmp, so nothing here has a destructor.
template <typename Compile>
zend_op_array* compile_and_patch(Compile compile) {
  const Declarations before = count_declarations();
  ++thread().loading.compilations_running;
  zend_op_array* script = compile();
  --thread().loading.compilations_running;
  shared_cache::note_compilation_finished();

  if (!PG(modules_activated)) {
    thread().loading.early_code_lacks_stubs = true;
    return script;
  }
  if (std::exchange(thread().loading.awaits_script, false)) loading_hooks().events.on_script_starting();
  if (are_callbacks_enabled() && is_executor_replaced()) loading_hooks().events.on_executor_replaced();
  if (are_callbacks_enabled()) {
    patch_script(script, before);
  } else {
    thread().loading.code_lacks_stubs = true;
  }
  thread().loading.has_loaded_script = true;
  return script;
}

zend_op_array* wrap_compile_file(zend_file_handle* file, int type) {
  return compile_and_patch([&] { return loading_hooks().next->compile_file(file, type); });
}

zend_op_array* wrap_compile_string(zend_string* source, const char* filename, zend_compile_position position) {
  return compile_and_patch([&] { return loading_hooks().next->compile_string(source, filename, position); });
}

// This function caches a script and declares what is in it without going through zend_compile_file.
void wrap_opcache_compile_file(Frame* call, zval* result) {
  compile_and_patch([&]() -> zend_op_array* {
    loading_hooks().next->opcache_compile_file(call, result);
    return nullptr;
  });
}

// Opcache wraps the compiler in its own post-startup callback. Only a wrapper outside it sees the oplines that run.
zend_result wrap_compiler_after_startup() {
  if (loading_hooks().next->post_startup && loading_hooks().next->post_startup() != SUCCESS) return FAILURE;
  shared_cache::finish_preloading();
  loading_hooks().preloaded_code_lacks_stubs = shared_cache::has_preloaded_code();

  loading_hooks().next->compile_file = std::exchange(zend_compile_file, wrap_compile_file);
  loading_hooks().next->compile_string = std::exchange(zend_compile_string, wrap_compile_string);
  auto* function =
      static_cast<zend_function*>(zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("opcache_compile_file")));
  if (function && function->type == ZEND_INTERNAL_FUNCTION) {
    loading_hooks().next->opcache_compile_file =
        std::exchange(function->internal_function.handler, wrap_opcache_compile_file);
  }
  loading_hooks().events.on_engine_started();
  return SUCCESS;
}

// Runs after opcache's start-up, which MINIT does not.
int chain_post_startup(zend_extension*) {
  loading_hooks().next->post_startup = std::exchange(zend_post_startup_cb, wrap_compiler_after_startup);
  return SUCCESS;
}

// The engine calls this only for the last owner of the oplines, and has freed them already.
void on_op_array_destroyed(zend_op_array* code) {
  if (!the_thread.exists() || !thread().loading.had_hooks) return;
  if (hook_events().on_code_freed) hook_events().on_code_freed(code->opcodes, code->last);
  forget_probes(code->opcodes, code->last);
  thread().loading.freed_oplines += code->last;
}

// Code that comes from opcache may have had its stubs from another process.
uint64_t guess_size_from_files() {
  constexpr uint64_t kOplinesPerFile = 300;
  return kOplinesPerFile * EG(included_files).nNumOfElements;
}

size_t on_op_array_stored(zend_op_array* code, void*) {
  shared_cache::note_code_being_stored(code->opcodes, thread().loading.compilations_running > 0);
  return 0;  // the bytes that this extension adds
}

}  // namespace

bool install_hooks(const LoadingEvents& new_events, const zend_extension& identity) {
  if (!share_stubs_between_workers() || !shared_cache::start()) return false;
  prepare_handler_functions();
  loading_hooks().events = new_events;
  zend_extension extension = identity;
  extension.startup = chain_post_startup;
  extension.op_array_dtor = on_op_array_destroyed;
  extension.op_array_persist = on_op_array_stored;
  zend_register_extension(&extension, nullptr);
  return true;
}

void uninstall_hooks() {
  if (zend_compile_file == wrap_compile_file) zend_compile_file = loading_hooks().next->compile_file;
  if (zend_compile_string == wrap_compile_string) zend_compile_string = loading_hooks().next->compile_string;
  shared_cache::stop();
}

void set_hooks_enabled(bool enabled) {
  set_callbacks_enabled(enabled);
  if (!enabled) return;
  thread().loading.had_hooks = true;
  if (loading_hooks().preloaded_code_lacks_stubs && loading_hooks().preloaded_code_lacks_stubs.exchange(false))
    patch_all_declarations();
  if (std::exchange(thread().loading.code_lacks_stubs, false)) patch_all_loaded_code();
}

uint64_t program_size() { return std::max(thread().loading.patched_oplines, guess_size_from_files()); }

uint64_t live_program_size() {
  const RequestLoading& loading = thread().loading;
  const uint64_t live = loading.patched_oplines - std::min(loading.freed_oplines, loading.patched_oplines);
  return std::max(live, guess_size_from_files());
}

void start_hooked_request() {
  thread().loading.awaits_script = true;
  shared_cache::start_request();
}

void end_hooked_request() {
  set_callbacks_enabled(false);
  thread().loading = {};
  shared_cache::note_compilation_finished();
}

}  // namespace tj::vm
