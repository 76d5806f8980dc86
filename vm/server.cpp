#include "vm/server.h"

#include <unistd.h>

#include <string_view>

#include "vm/zend.h"

namespace tj::vm {

bool serves_many_requests() { return std::string_view(sapi_module.name) != "cli"; }

bool may_change_root() { return serves_many_requests() || geteuid() == 0; }

// FPM's own last step, which does what fastcgi_finish_request() does, and nothing when it comes again.
void send_reply() {
  if (std::string_view(sapi_module.name) != "fpm-fcgi") return;
  zend_try { sapi_module.deactivate(); }
  zend_end_try();
}

}  // namespace tj::vm
