// Looking names up in the engine's tables, and who may see a member. For sources in vm/.
#pragma once

#include "vm/helpers/arrays.h"
#include "vm/layout/handles.h"
#include "vm/layout/zend.h"

namespace tj::vm {

template <typename Entry>
Entry* find(const HashTable* table, const String* name) {
  const Zval* entry = find_string(table, name);
  return Z_ISUNDEF_P(entry) ? nullptr : static_cast<Entry*>(Z_PTR_P(entry));
}

inline bool is_visible(uint32_t flags, const Class* owner, const Class* scope) {
  if ((flags & ZEND_ACC_PUBLIC) != 0 || owner == scope) return true;
  return (flags & ZEND_ACC_PROTECTED) != 0 && scope != nullptr &&
         (instanceof_function(scope, owner) || instanceof_function(owner, scope));
}

}  // namespace tj::vm
