// Turns the engine's type declarations into rules. For sources in vm/.
#pragma once

#include "vm/bytecode.h"
#include "vm/zend.h"

namespace tj::vm {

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
          .scope = scope};
}

}  // namespace tj::vm
