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

inline bool is_lazy([[maybe_unused]] const Object* object) {
#if PHP_VERSION_ID >= 80400
  return zend_object_is_lazy(const_cast<Object*>(object));
#else
  return false;
#endif
}

// Code sees only the public members of a class with which it shares no ancestor.
inline bool are_kin(const Class* scope, const Class* type) {
  while (scope != nullptr && scope->parent != nullptr) scope = scope->parent;
  while (type->parent != nullptr) type = type->parent;
  return scope == type;
}

inline bool is_visible(uint32_t flags, const Class* owner, const Class* scope) {
  if ((flags & ZEND_ACC_PUBLIC) != 0 || owner == scope) return true;
  return (flags & ZEND_ACC_PROTECTED) != 0 && scope != nullptr &&
         (instanceof_function(scope, owner) || instanceof_function(owner, scope));
}

}  // namespace tj::vm
