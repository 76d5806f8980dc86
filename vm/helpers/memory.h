// For the sources in vm/helpers.
//
// Helpers are called from compiled code whose frames are not in memory, so they never warn, throw or run PHP code.
// One that could need a large allocation near the memory limit declines instead, by giving null before it has changed
// anything, and the interpreter does the opline: its fatal error then has the right line and the right globals.
#pragma once

#include "vm/layout/zend.h"

namespace tj::vm {

inline bool may_allocate(size_t bytes) {
  constexpr size_t kSmall = size_t{32} << 10;
  if (bytes <= kSmall) [[likely]] {
    return true;
  }
  const auto limit = static_cast<size_t>(PG(memory_limit));  // -1 for none
  const size_t used = zend_memory_usage(true) + ZEND_MM_CHUNK_SIZE;
  return used < limit && bytes < limit - used;
}

inline zval to_zval(uint64_t tag, uint64_t payload) {
  zval value;
  Z_LVAL(value) = static_cast<zend_long>(payload);
  Z_TYPE_INFO(value) = tag;
  return value;
}

}  // namespace tj::vm
