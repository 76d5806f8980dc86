#include "vm/hooks/server.h"

#include <bit>
#include <span>

#include <unistd.h>

#include "vm/layout/handles.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

// The function table would not do, since disable_functions removes entries and agents replace their handlers.
zif_handler find_fastcgi_finish_request() {
  if (std::string_view(sapi_module.name) != "fpm-fcgi") return nullptr;
  const auto* fpm = static_cast<zend_module_entry*>(zend_hash_str_find_ptr(&module_registry, ZEND_STRL("cgi-fcgi")));
  if (fpm == nullptr) return nullptr;
  for (const zend_function_entry* function = fpm->functions; function->fname != nullptr; ++function) {
    if (std::string_view(function->fname) == "fastcgi_finish_request") return function->handler;
  }
  return nullptr;
}

}  // namespace

bool serves_many_requests() { return std::string_view(sapi_module.name) != "cli"; }

std::string_view script_path() {
  return SG(request_info).path_translated != nullptr ? SG(request_info).path_translated : "";
}

std::string_view first_argument() { return SG(request_info).argc > 1 ? SG(request_info).argv[1] : ""; }

bool may_change_root() { return serves_many_requests() || geteuid() == 0; }

size_t extension_count() { return module_registry.nNumOfElements + zend_extensions.count; }

uint64_t engine_identity() {
  uint64_t hash = 0;
  for (const auto& [table, count] : {std::pair(CG(function_table), EG(persistent_functions_count)),
                                     std::pair(CG(class_table), EG(persistent_classes_count)),
                                     std::pair(EG(zend_constants), EG(persistent_constants_count))}) {
    for (const Bucket& entry : std::span(table->arData, count)) {
      if (Z_TYPE(entry.val) != IS_UNDEF)
        hash = (std::rotl(hash, 23) ^ entry.h ^ reinterpret_cast<uintptr_t>(Z_PTR(entry.val))) * 0x9e3779b97f4a7c15U;
    }
  }
  return hash;
}

// FPM's own last step would also free the request's variables, which other extensions may still read.
void send_reply() {
  if (!thread().finish_request) thread().finish_request = find_fastcgi_finish_request();
  const zif_handler finish_request = *thread().finish_request;
  if (finish_request == nullptr || !SG(headers_sent)) return;
  Frame call_without_arguments{};
  zval result;
  zend_try { finish_request(&call_without_arguments, &result); }
  zend_end_try();
}

}  // namespace tj::vm
