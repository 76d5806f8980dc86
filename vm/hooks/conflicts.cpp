#include "vm/hooks/conflicts.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string_view>

#include "vm/hooks/shared_cache.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

using shared_cache::is_setting_on;
using shared_cache::setting;

bool is_opcache_using_shared_memory() {
  const std::string_view sapi = sapi_module.name;
  if ((sapi == "cli" || sapi == "phpdbg") && !is_setting_on("opcache.enable_cli")) return false;
  return is_setting_on("opcache.enable") && !is_setting_on("opcache.file_cache_only");
}

// With a buffer, every mode but "disable" lets ini_set() start it. Settings tell this even under restrict_api.
bool can_opcache_jit_run() {
  const std::string_view mode = setting("opcache.jit");
  const std::string_view buffer_size = setting("opcache.jit_buffer_size");
  const bool has_buffer = !buffer_size.empty() && std::strtoll(std::string(buffer_size).c_str(), nullptr, 0) > 0;
  return has_buffer && is_opcache_using_shared_memory() &&
         zend_binary_strcasecmp(mode.data(), mode.size(), ZEND_STRL("disable")) != 0;
}

// PHP may load the module with RTLD_DEEPBIND. Its `environ` is then the C library's, which stays null if the program
// has a copy of that variable.
char** environment() { return *static_cast<char***>(dlsym(dlopen(nullptr, RTLD_LAZY), "environ")); }

// composer/xdebug-handler restarts a tool with settings of the tool's choice, which win over the ini files. It marks
// the new process with the same variable by which the user can forbid that.
std::string remedy_for_restart() {
  for (char** entry = environment(); entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('='));
    if (name.ends_with("_ALLOW_XDEBUG") && variable.substr(name.size()).starts_with("=internal|"))
      return ", and keep the tool from restarting PHP with that JIT: drop its option for it, such as --force-jit, or "
             "if it has none, put " +
             std::string(name) + "=1 in the environment";
  }
  return "";
}

// Compiled code always calls the handlers of these, which only affect what follows them. Swoole hooks all three.
bool may_be_hooked(unsigned opcode) {
#if PHP_VERSION_ID < 80400
  if (opcode == ZEND_EXIT) return true;
#endif
  return opcode == ZEND_BEGIN_SILENCE || opcode == ZEND_END_SILENCE;
}

bool has_user_opcode_handlers() {
  for (unsigned opcode = 0; opcode <= UINT8_MAX; ++opcode) {
    if (!may_be_hooked(opcode) && zend_get_user_opcode_handler(opcode)) return true;
  }
  return false;
}

// Zero, or the errno of the refusal.
int try_making_memory_executable() {
  const size_t size = getpagesize();
  void* page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return errno;
  const int error = mprotect(page, size, PROT_READ | PROT_EXEC) == 0 ? 0 : errno;
  munmap(page, size);
  return error;
}

std::optional<std::string> find_engine_hook() {
  if (is_executor_replaced()) return "has replaced PHP's executor";
  if (has_user_opcode_handlers()) return "has installed user opcode handlers";
  return std::nullopt;
}

}  // namespace

bool is_executor_replaced() { return zend_execute_ex != execute_ex || zend_execute_internal; }

std::optional<std::string> find_conflict() {
  if (zend_vm_kind() != ZEND_VM_KIND_HYBRID) {
    return "this PHP was not built with the HYBRID VM; use a PHP built by GCC with global register variables";
  }
#ifndef ZEND_HAS_OOM
  if (dlsym(RTLD_DEFAULT, "zend_handle_delayed_oom") != nullptr) {
    return "tracejit was built for an earlier release of PHP, whose memory limit works differently; build it again";
  }
#endif
  if (can_opcache_jit_run()) {
    return "opcache's JIT is on, or can be turned on at run time; set opcache.jit=disable or "
           "opcache.jit_buffer_size=0" +
           remedy_for_restart();
  }
  if (const std::optional<std::string> hook = find_engine_hook()) {
    // With its mode off, Xdebug hooks nothing.
    if (zend_get_extension("Xdebug")) {
      return "Xdebug or another extension " + *hook + "; set xdebug.mode=off (and unset XDEBUG_MODE), or unload it";
    }
    return "another extension " + *hook + "; unload that extension (usually a debugger, profiler or monitoring agent)";
  }
  if (const int error = try_making_memory_executable()) {
    return std::string("memory cannot be made executable (") + std::strerror(error) +
           "); allow it for PHP, as with systemd's MemoryDenyWriteExecute=no or SELinux's execmem";
  }
  return std::nullopt;
}

}  // namespace tj::vm
