// The module's entry points and life cycle.
#include <cerrno>
#include <cstring>
#include <optional>
#include <string>

#include "ext/activation.h"
#include "ext/ini.h"
#include "ext/owners.h"
#include "ext/pool_report.h"
#include "ext/stats_file.h"
#include "ext/status.h"
#include "ext/threads.h"
#include "jit/inspect/inspection.h"
#include "jit/runtime/runtime.h"
#include "vm/helpers/huge_pages.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/server.h"
#include "vm/layout/zend.h"

namespace tj::ext {
namespace {

constexpr char kName[] = "tracejit";

constexpr zend_extension describe_zend_extension();

// The reason, if they cannot be installed.
std::optional<std::string> try_installing_hooks(int module_type) {
  if (module_type == MODULE_TEMPORARY) {
    return "it was loaded by dl(), which is too late; write extension=tracejit in php.ini instead";
  }
  if (process().is_loaded_as_zend_extension)
    return "it was loaded with zend_extension=; write extension= in that line instead";
  // Stubs in opcache's memory would crash the workers that share it and have not loaded the module at this address.
  if (php_get_module_initialized()) {
    return "it was loaded for one pool, which is too late; write extension=tracejit in php.ini instead, and "
           "php_admin_flag[tracejit.enable]=off in the other pools";
  }
  if (has_served_request()) {
    return "PHP has restarted in a process that kept the module loaded; restart the process, or unset "
           "ZEND_DONT_UNLOAD_MODULES";
  }
  if (!vm::install_hooks({finish_startup, start_script, yield_to_other_executor}, describe_zend_extension())) {
    return std::string("shared memory cannot be mapped (") + std::strerror(errno) + "); raise the process's limits";
  }
  jit::start_process(rule_out);
  return std::nullopt;
}

zend_result start_module(int type, int module_number) {
  register_ini_options(module_number, type);
  jit::set_listener(jit::inspector());
  if (const std::optional<std::string> reason = try_installing_hooks(type)) {
    rule_out(*reason);
    finish_startup();
  }
  return SUCCESS;
}

zend_result stop_module(int type, int module_number) {
  if (has_thread_served_request()) write_stats_file();
  jit::stop_sharing();
  vm::uninstall_hooks();
  vm::set_huge_pages(false);
  forget_startup();
  process().is_loaded_as_zend_extension = false;
  zend_unregister_ini_entries_ex(module_number, type);
  return SUCCESS;
}

zend_result on_request_start(int, int) {
  start_request();
  return SUCCESS;
}

// By now the engine has closed the request's streams and freed its objects, but its classes and functions still exist.
void on_executor_shutdown() {
  if (is_in_request()) jit::keep_lessons();
  end_request();
  jit::use_idle_time();
  if (vm::serves_many_requests()) refresh_stats_file();
}

void print_module_info(zend_module_entry* module) {
  print_status_table();
  display_ini_entries(module);
}

ZEND_FUNCTION(tracejit_status) {
  if (zend_parse_parameters_none() == SUCCESS) build_status(return_value);
}

ZEND_FUNCTION(tracejit_metrics) {
  if (zend_parse_parameters_none() != SUCCESS) return;
  const std::string text = metrics();
  RETURN_STRINGL(text.data(), text.size());
}

// Having globals is how a module hears of threads. This is their id, or without threads they themselves.
int module_globals;

// clang-format off
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(metrics_signature, 0, 0, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(status_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

const zend_function_entry functions[] = {
    ZEND_FE(tracejit_status, status_signature)
    ZEND_FE(tracejit_metrics, metrics_signature)
    ZEND_FE_END
};

zend_module_entry module_entry = {
    STANDARD_MODULE_HEADER,
    kName,
    functions,
    start_module,
    stop_module,
    on_request_start,
    nullptr,
    print_module_info,
    TRACEJIT_VERSION,
    sizeof module_globals,
    &module_globals,
    start_thread,
    end_thread,
    nullptr,
    STANDARD_MODULE_PROPERTIES_EX,
};
// clang-format on

// Loaded this way, the hooks could end up inside opcache's. The module starts only to say what to write instead.
int start_as_zend_extension(zend_extension*) {
  if (zend_hash_str_exists(&module_registry, ZEND_STRL(kName))) return SUCCESS;
  process().is_loaded_as_zend_extension = true;
  return zend_startup_module(&module_entry);
}

constexpr zend_extension describe_zend_extension() {
  zend_extension extension{};
  extension.name = kName;
  extension.version = TRACEJIT_VERSION;
  extension.author = "its contributors";
  extension.URL = "";
  extension.copyright = "a tracing JIT";
  extension.startup = start_as_zend_extension;
  extension.deactivate = on_executor_shutdown;
  return extension;
}

}  // namespace
}  // namespace tj::ext

extern "C" {
ZEND_DLEXPORT zend_module_entry* get_module() { return &tj::ext::module_entry; }
ZEND_DLEXPORT zend_extension_version_info extension_version_info = {ZEND_EXTENSION_API_NO, ZEND_EXTENSION_BUILD_ID};
// Every Zend extension has this name. Code that filled it in at load time could write to the one of another.
ZEND_DLEXPORT constinit zend_extension zend_extension_entry = tj::ext::describe_zend_extension();
}
