#include "vm/bytecode/bindings.h"

#include "vm/bytecode/classes.h"
#include "vm/bytecode/declared_types.h"
#include "vm/helpers/frames.h"
#include "vm/layout/members.h"

namespace tj::vm {
namespace {

// A counted value outside the request's heap would have to be duplicated.
const zval* if_shareable(const zval* value) {
  return Z_REFCOUNTED_P(value) && Z_TYPE_P(value) != IS_OBJECT && (GC_FLAGS(Z_COUNTED_P(value)) & GC_PERSISTENT) != 0
             ? nullptr
             : value;
}

const Class* resolve_class(const String* name) {
  const auto* type = find<Class>(EG(class_table), name);
  return type != nullptr && (type->ce_flags & ZEND_ACC_LINKED) != 0 ? type : nullptr;
}

// The engine's call handlers rely on the cache of a function that was looked up.
const Function* resolve_function(const String* name) {
  auto* function = find<Function>(EG(function_table), name);
  if (function != nullptr && function->type == ZEND_USER_FUNCTION) run_time_cache(function);
  return function;
}

// An extension may change a constant that it defines for one request.
bool is_fixed(const zend_constant* constant) {
  return (ZEND_CONSTANT_FLAGS(constant) & CONST_PERSISTENT) != 0 ||
         ZEND_CONSTANT_MODULE_NUMBER(constant) == PHP_USER_CONSTANT;
}

const zval* resolve_constant(const String* name) {
  const auto* constant = find<zend_constant>(EG(zend_constants), name);
  if (constant == nullptr || (ZEND_CONSTANT_FLAGS(constant) & CONST_DEPRECATED) != 0) return nullptr;
  return is_fixed(constant) ? if_shareable(&constant->value) : nullptr;
}

bool constants_are_updated(Class* type) {
  if ((type->ce_flags & ZEND_ACC_CONSTANTS_UPDATED) != 0) return true;
  if (ZEND_MAP_PTR(type->mutable_data) == nullptr) return false;
  const auto* data = static_cast<zend_class_mutable_data*>(ZEND_MAP_PTR_GET_IMM(type->mutable_data));
  return data != nullptr && (data->ce_flags & ZEND_ACC_CONSTANTS_UPDATED) != 0;
}

// Any constant of a backed enum first makes its table of cases, and throws for as long as that fails.
bool may_lack_cases(const Class* type) {
  return (type->ce_flags & (ZEND_ACC_ENUM | ZEND_ACC_CONSTANTS_UPDATED)) == ZEND_ACC_ENUM &&
         type->enum_backing_type != IS_UNDEF && type->type == ZEND_USER_CLASS;
}

const zval* resolve_class_constant(Class* type, const String* name) {
  if (may_lack_cases(type) && !constants_are_updated(type)) return nullptr;
  const auto* constant = find<zend_class_constant>(CE_CONSTANTS_TABLE(type), name);
  if (constant == nullptr || Z_TYPE(constant->value) == IS_CONSTANT_AST) return nullptr;
  return if_shareable(&constant->value);
}

bool may_read(const zend_class_constant* constant, const Class* scope) {
  return (ZEND_CLASS_CONST_FLAGS(constant) & ZEND_ACC_DEPRECATED) == 0 &&
         is_visible(ZEND_CLASS_CONST_FLAGS(constant), constant->ce, scope);
}

const zval* resolve_static_property(Class* type, const zend_property_info* info) {
  if (info == nullptr || (info->flags & ZEND_ACC_STATIC) == 0 || !constants_are_updated(type)) return nullptr;
  if (CE_STATIC_MEMBERS(type) == nullptr) zend_class_init_statics(type);
  zval* value = CE_STATIC_MEMBERS(type) + info->offset;
  ZVAL_DEINDIRECT(value);
  return value;
}

}  // namespace

const void* Binding::resolve() const {
  auto* type = static_cast<Class*>(const_cast<void*>(owner));
  switch (kind) {
    case Kind::Class: return resolve_class(name);
    case Kind::Function: return resolve_function(name);
    case Kind::Constant: return resolve_constant(name);
    case Kind::ClassConstant: return resolve_class_constant(type, name);
    case Kind::StaticProperty:
      return resolve_static_property(type, find<zend_property_info>(&type->properties_info, name));
    case Kind::Defaults:
      if (!constants_are_updated(type)) return nullptr;
      return type->default_properties_count != 0 ? CE_DEFAULT_PROPERTIES_TABLE(type) : owner;
  }
  return nullptr;
}

const void* Binding::resolve_for_good() const {
  if (kind == Kind::Class) {
    // A user's alias of a built-in class goes with the request.
    const auto* type = find<Class>(CG(class_table), name);
    return type != nullptr && type->type == ZEND_INTERNAL_CLASS && zend_string_equals_ci(type->name, name) ? type
                                                                                                           : nullptr;
  }
  if (kind == Kind::Function) {
    const auto* function = find<Function>(CG(function_table), name);
    return function != nullptr && function->type == ZEND_INTERNAL_FUNCTION ? function : nullptr;
  }
  if (kind == Kind::Constant) {
    const auto* constant = find<zend_constant>(EG(zend_constants), name);
    return constant != nullptr && (ZEND_CONSTANT_FLAGS(constant) & CONST_PERSISTENT) != 0 ? resolve() : nullptr;
  }
  if (kind != Kind::ClassConstant || may_lack_cases(static_cast<const Class*>(owner))) return nullptr;
  const auto* constant = find<zend_class_constant>(&static_cast<const Class*>(owner)->constants_table, name);
  return Z_TYPE(constant->value) != IS_CONSTANT_AST && !Z_REFCOUNTED(constant->value) ? &constant->value : nullptr;
}

bool may_read_constant(const Class* type, const String* name, const Class* scope) {
  const auto* constant = find<zend_class_constant>(&type->constants_table, name);
  return constant != nullptr && (type->ce_flags & ZEND_ACC_TRAIT) == 0 && may_read(constant, scope);
}

std::optional<TypeRule> find_static_property(const Class* type, const String* name, const Class* scope) {
  const auto* info = find<zend_property_info>(&type->properties_info, name);
  if (info == nullptr || (info->flags & ZEND_ACC_STATIC) == 0 || (type->ce_flags & ZEND_ACC_TRAIT) != 0) {
    return std::nullopt;
  }
#if PHP_VERSION_ID >= 80400
  if ((info->flags & ZEND_ACC_PPP_SET_MASK) != 0 && info->ce != scope) return std::nullopt;
#endif
  if (!is_visible(info->flags, info->ce, scope)) return std::nullopt;
  return rule_of(info->type, info->ce);
}

const Class* owner_of_static_property(const Class* type, const String* name) {
  return find<zend_property_info>(&type->properties_info, name)->ce;
}

const Zval* static_property_in(const Class* type, const String* name, const Class* owner) {
  const auto* info = find<zend_property_info>(&type->properties_info, name);
  return info != nullptr && info->ce == owner ? resolve_static_property(const_cast<Class*>(type), info) : nullptr;
}

const Zval* class_constant_in(const Class* type, const String* name, const Class* scope) {
  if ((type->ce_flags & (ZEND_ACC_TRAIT | ZEND_ACC_ENUM)) != 0) return nullptr;
  const auto* constant = find<zend_class_constant>(CE_CONSTANTS_TABLE(const_cast<Class*>(type)), name);
  if (constant == nullptr || Z_TYPE(constant->value) == IS_CONSTANT_AST || !may_read(constant, scope)) return nullptr;
  return if_shareable(&constant->value);
}

const Class* loaded_class(String* name) {
  if (ZSTR_HAS_CE_CACHE(name) || ZSTR_VAL(name)[0] == '\\')
    return zend_lookup_class_ex(name, nullptr, ZEND_FETCH_CLASS_NO_AUTOLOAD);
  const Zval* entry = find_in_any_case(EG(class_table), name);
  if (entry == nullptr) return zend_lookup_class_ex(name, nullptr, ZEND_FETCH_CLASS_NO_AUTOLOAD);
  return !Z_ISUNDEF_P(entry) && (Z_CE_P(entry)->ce_flags & ZEND_ACC_LINKED) != 0 ? Z_CE_P(entry) : nullptr;
}

uint64_t is_defined(void** slot, const String* name) {
  // A miss is kept as the number of constants that there were.
  void* const missing = ENCODE_SPECIAL_CACHE_NUM(zend_hash_num_elements(EG(zend_constants)));
  if (*slot == missing) return 0;
  if (*slot != nullptr && !IS_SPECIAL_CACHE_VAL(*slot)) return 1;
  void* constant = find<zend_constant>(EG(zend_constants), name);
  *slot = constant != nullptr ? constant : missing;
  return constant != nullptr ? 1 : 0;
}

void load_class(const Zval* name) {
  zend_fetch_class_by_name(Z_STR(name[0]), Z_STR(name[1]), ZEND_FETCH_CLASS_DEFAULT | ZEND_FETCH_CLASS_EXCEPTION);
}

void initialise_class(Class* type) { zend_update_class_constants(type); }

uint64_t assume_builtin(const Function** cache, uint64_t offset, const Function* builtin, uint64_t qualified_hash) {
  const Function*& slot = cache[offset / sizeof(void*)];
  const HashTable* functions = EG(function_table);
  for (uint32_t at = HT_HASH(functions, qualified_hash | functions->nTableMask); at != HT_INVALID_IDX;) {
    const Bucket* bucket = HT_HASH_TO_BUCKET(functions, at);
    if (bucket->h == qualified_hash) return slot == builtin ? 1 : 0;
    at = Z_NEXT(bucket->val);
  }
  if (slot == nullptr) slot = builtin;
  return slot == builtin ? 1 : 0;
}

const Function* resolve_namespaced_call(const Opline* init, void** cache) {
  void*& slot = cache[init->result.num / sizeof(void*)];
  if (slot == nullptr) {
    const zval* names = RT_CONSTANT(init, init->op2);
    const Function* function = resolve_function(Z_STR(names[1]));
    slot = const_cast<Function*>(function != nullptr ? function : resolve_function(Z_STR(names[2])));
  }
  return static_cast<const Function*>(slot);
}

uint64_t resolve_frameless_choice(const Opline* jump, void** cache) {
#if PHP_VERSION_ID >= 80400
  static_assert(flag::kFramelessHit == ZEND_JMP_FL_HIT && flag::kFramelessHit - 1 == ZEND_JMP_FL_MISS);
#endif
  auto& slot = reinterpret_cast<uintptr_t&>(cache[jump->extended_value / sizeof(void*)]);
  if (slot == 0)
    slot = flag::kFramelessHit - (zend_hash_exists(EG(function_table), Z_STR_P(RT_CONSTANT(jump, jump->op1))) ? 1 : 0);
  return slot;
}

const Zval* resolve_unqualified_constant(const Opline* fetch, void** cache) {
  static_assert(offsetof(zend_constant, value) == 0);
  void*& slot = cache[fetch->extended_value / sizeof(void*)];
  if (slot == nullptr || IS_SPECIAL_CACHE_VAL(slot)) {
    const zval* names = RT_CONSTANT(fetch, fetch->op2);
    const bool is_qualified = zend_hash_exists(EG(zend_constants), Z_STR(names[1]));
    slot = const_cast<zval*>(resolve_constant(Z_STR(names[is_qualified ? 1 : 2])));
  }
  return slot != nullptr && is_fixed(static_cast<zend_constant*>(slot)) ? static_cast<const Zval*>(slot) : nullptr;
}

uint64_t calls_function(const Opline* init, void** cache, const Function* expected) {
  return resolve_namespaced_call(init, cache) == expected ? 1 : 0;
}

uint64_t chooses_frameless_call(const Opline* jump, void** cache) {
  return resolve_frameless_choice(jump, cache) == flag::kFramelessHit ? 1 : 0;
}

uint64_t fetches_constant(const Opline* fetch, void** cache, const Zval* expected) {
  return resolve_unqualified_constant(fetch, cache) == expected ? 1 : 0;
}

}  // namespace tj::vm
