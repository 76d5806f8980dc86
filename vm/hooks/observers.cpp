#include "vm/hooks/observers.h"

#include <algorithm>

#include "vm/layout/zend.h"

namespace tj::vm {

bool calls_may_be_observed() { return ZEND_OBSERVER_ENABLED; }

uint64_t is_unobserved(const Function* function) {
  auto* common = &const_cast<Function*>(function)->common;
  if (ZEND_MAP_PTR(common->run_time_cache) == nullptr || RUN_TIME_CACHE(common) == nullptr) return 0;
#if PHP_VERSION_ID >= 80400
  return zend_observer_handler_is_unobserved(ZEND_OBSERVER_DATA(const_cast<Function*>(function)));
#else
  // The list of begin handlers is followed by that of end handlers. An empty one starts with this mark.
  const auto* const not_observed = reinterpret_cast<const void*>(2);
  const auto* cache = static_cast<const void* const*>(RUN_TIME_CACHE(common));
  const auto* first = cache + zend_observer_fcall_op_array_extension;
  const auto is_empty = [&](const void* handler) { return handler == nullptr || handler == not_observed; };
  return *first == not_observed && std::all_of(first, cache + zend_op_array_extension_handles, is_empty);
#endif
}

}  // namespace tj::vm
