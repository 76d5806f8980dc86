// Turns the engine's type declarations into rules. For sources in vm/.
#pragma once

#include "vm/bytecode/bytecode.h"
#include "vm/layout/zend.h"

namespace tj::vm {

inline const String* only_class_name(const zend_type& type, const Class* scope) {
  const String* name = ZEND_TYPE_HAS_NAME(type) ? ZEND_TYPE_NAME(type) : nullptr;
  if (name == nullptr || zend_string_equals_literal_ci(name, "parent")) return nullptr;
  if (!zend_string_equals_literal_ci(name, "self")) return name;
  return scope != nullptr ? scope->name : nullptr;
}

inline TypeRule rule_of(const zend_type& type, const Class* scope) {
  if (!ZEND_TYPE_IS_SET(type)) return {};
  const uint32_t mask = ZEND_TYPE_PURE_MASK(type);
  const bool takes_objects = ZEND_TYPE_IS_COMPLEX(type) || (mask & MAY_BE_STATIC) != 0;
  const uint32_t more = (takes_objects ? kObject : 0) |
                        ((mask & MAY_BE_CALLABLE) != 0 ? kString | kArray | kObject : 0) |
                        ((mask & (MAY_BE_VOID | MAY_BE_NEVER)) != 0 ? kNull : 0);
  return {.accepted = static_cast<TypeSet>(mask & MAY_BE_ANY),
          .possible = static_cast<TypeSet>((mask & MAY_BE_ANY) | more),
          .has_classes = ZEND_TYPE_IS_COMPLEX(type) || (mask & MAY_BE_CALLABLE) != 0,
          .accepts_static = (mask & MAY_BE_STATIC) != 0,
          .declaration = &type,
          .scope = scope,
          .class_name =
              (mask & (MAY_BE_OBJECT | MAY_BE_CALLABLE | MAY_BE_STATIC)) == 0 ? only_class_name(type, scope) : nullptr};
}

}  // namespace tj::vm
