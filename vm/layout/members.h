// Looking names up in the engine's tables, and who may see a member. For sources in vm/.
#pragma once

#include "vm/layout/handles.h"
#include "vm/layout/zend.h"

namespace tj::vm {

template <typename Entry>
Entry* find(const HashTable* table, const String* name) {
  return static_cast<Entry*>(zend_hash_find_ptr(table, const_cast<String*>(name)));
}

inline bool is_visible(uint32_t flags, const Class* owner, const Class* scope) {
  if ((flags & ZEND_ACC_PUBLIC) != 0 || owner == scope) return true;
  return (flags & ZEND_ACC_PROTECTED) != 0 && scope != nullptr &&
         (instanceof_function(scope, owner) || instanceof_function(owner, scope));
}

}  // namespace tj::vm
