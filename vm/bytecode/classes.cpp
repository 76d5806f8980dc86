#include "vm/bytecode/classes.h"

#include <algorithm>

#include "vm/bytecode/declared_types.h"
#include "vm/helpers/arrays.h"
#include "vm/hooks/shared_cache.h"
#include "vm/layout/members.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

#if PHP_VERSION_ID >= 80500
constexpr uint32_t kNoisyFunction = ZEND_ACC_DEPRECATED | ZEND_ACC_NODISCARD;
#else
constexpr uint32_t kNoisyFunction = ZEND_ACC_DEPRECATED;
#endif

const Class* builtin_ancestor(const Class* type) {
  while (type != nullptr && type->type != ZEND_INTERNAL_CLASS) type = type->parent;
  return type;
}

// Gives null if there is none, or no room for one.
Learnt::Handlers* entry_of(const Class* builtin, bool adds) {
  auto& table = thread().learnt().handlers_of_builtins;
  const size_t first = reinterpret_cast<uintptr_t>(builtin) / sizeof(Class);
  for (size_t step = 0; step < table.size() && builtin != nullptr; ++step) {
    Learnt::Handlers& entry = table[(first + step) % table.size()];
    const Class* owner = entry.builtin;
    if (owner == nullptr && !adds) return nullptr;
    if (owner == nullptr && entry.builtin.compare_exchange_strong(owner, builtin)) return &entry;
    if (owner == builtin) return &entry;
  }
  return nullptr;
}

// An enum's differ only in how it is cloned and compared.
const zend_object_handlers* handlers_of(const Class* type) {
  if (has_standard_handlers(type) || is_enum(type)) return &std_object_handlers;
  const Learnt::Handlers* entry = entry_of(builtin_ancestor(type), false);
  const void* handlers = entry != nullptr ? entry->handlers.load() : nullptr;
  return handlers != entry ? static_cast<const zend_object_handlers*>(handlers) : nullptr;
}

bool has_standard_properties(const Class* type) {
  const zend_object_handlers* handlers = handlers_of(type);
  return handlers != nullptr && handlers->read_property == zend_std_read_property &&
         handlers->write_property == zend_std_write_property && handlers->has_property == zend_std_has_property &&
         handlers->get_property_ptr_ptr == zend_std_get_property_ptr_ptr;
}

bool has_standard_methods(const Class* type) {
  const zend_object_handlers* handlers = handlers_of(type);
  return handlers != nullptr && handlers->get_method == zend_std_get_method;
}

// By name, since an ancestor is loaded whenever its descendant is.
bool is_named(const Class* type, const String* name, const Class* scope) {
  if (zend_string_equals_literal_ci(name, "self")) return scope != nullptr && is_instance(type, scope);
  const auto matches = [name](const Class* ancestor) { return zend_string_equals_ci(ancestor->name, name); };
  for (const Class* ancestor = type; ancestor != nullptr; ancestor = ancestor->parent) {
    if (matches(ancestor)) return true;
  }
  return std::any_of(type->interfaces, type->interfaces + type->num_interfaces, matches);
}

bool satisfies(const zend_type& declared, const Class* type, const Class* scope) {
  if (ZEND_TYPE_HAS_NAME(declared)) return is_named(type, ZEND_TYPE_NAME(declared), scope);
  if (!ZEND_TYPE_HAS_LIST(declared)) return false;
  const zend_type_list* list = ZEND_TYPE_LIST(declared);
  const std::span<const zend_type> members(list->types, list->num_types);
  const auto passes = [&](const zend_type& member) { return satisfies(member, type, scope); };
  return ZEND_TYPE_IS_INTERSECTION(declared) ? std::ranges::all_of(members, passes)
                                             : std::ranges::any_of(members, passes);
}

// A private member of the calling scope wins over a subclass's member of the same name.
template <typename Member, typename Owner>
const Member* find_member(const Class* type, HashTable Class::*table, const String* name, const Class* scope,
                          Owner flags_and_owner) {
  if (scope != nullptr && scope != type && is_instance(type, scope)) {
    if (const auto* own = find<Member>(&(scope->*table), name)) {
      const auto [flags, owner] = flags_and_owner(own);
      if ((flags & ZEND_ACC_PRIVATE) != 0 && owner == scope) return own;
    }
  }
  const auto* member = find<Member>(&(type->*table), name);
  if (member == nullptr) return nullptr;
  const auto [flags, owner] = flags_and_owner(member);
  return is_visible(flags, owner, scope) ? member : nullptr;
}

const zend_property_info* find_declaration(const Class* type, const String* name, const Class* scope) {
  if (!has_standard_properties(type)) return nullptr;
  const auto* info = find_member<zend_property_info>(
      type, &Class::properties_info, name, scope,
      [](const zend_property_info* member) { return std::pair(member->flags, member->ce); });
  return info != nullptr && (info->flags & ZEND_ACC_STATIC) == 0 ? info : nullptr;
}

bool may_call(const Function* method, const Class* scope) {
  return is_visible(method->common.fn_flags, method->common.scope, scope);
}

bool may_write(const zend_property_info* property, const Class* scope) {
  if (property->ce == scope) return true;
#if PHP_VERSION_ID >= 80400
  if ((property->flags & ZEND_ACC_PPP_SET_MASK) != 0) {
    return (property->flags & ZEND_ACC_PROTECTED_SET) != 0 && scope != nullptr && is_instance(scope, property->ce);
  }
#endif
  return (property->flags & ZEND_ACC_READONLY) == 0;
}

}  // namespace

bool outlives_request(const Class* type) {
  return type->type == ZEND_INTERNAL_CLASS || (type->ce_flags & ZEND_ACC_IMMUTABLE) != 0;
}

bool oplines_outlive_request(const Function* function) {
  const zend_op_array& code = function->op_array;
  return shared_cache::holds(code);
}

bool outlives_request(const Function* function) {
  if (function->type == ZEND_INTERNAL_FUNCTION) return (function->common.fn_flags & ZEND_ACC_ARENA_ALLOCATED) == 0;
  return (function->common.fn_flags & ZEND_ACC_IMMUTABLE) != 0 &&
         ZEND_MAP_PTR_IS_OFFSET(function->op_array.run_time_cache);
}

bool is_superseded(const Class* type) {
  if (type == nullptr || is_builtin(type)) return false;
  const auto* current = static_cast<const Class*>(zend_hash_find_ptr_lc(EG(class_table), type->name));
  return current != nullptr && current != type;
}

bool is_superseded(const Function* function) {
  if (function->type == ZEND_INTERNAL_FUNCTION) return false;
  if (function->common.scope != nullptr) return is_superseded(function->common.scope);
  const void* current = zend_hash_find_ptr_lc(EG(function_table), function->common.function_name);
  return current != nullptr && current != function;
}

bool is_builtin(const Class* type) { return type->type == ZEND_INTERNAL_CLASS; }
const String* class_name(const Class* type) { return type->name; }
const Class* parent_of(const Class* type) { return type->parent; }
bool is_final(const Class* type) { return (type->ce_flags & ZEND_ACC_FINAL) != 0; }
bool is_enum(const Class* type) { return (type->ce_flags & ZEND_ACC_ENUM) != 0; }
bool is_instance(const Class* type, const Class* of) { return instanceof_function(type, of); }

TypeRule rule_of_declaration(const void* declaration, const Class* scope) {
  return rule_of(*static_cast<const zend_type*>(declaration), scope);
}

bool accepts_class(const TypeRule& rule, const Class* type) {
  if ((rule.accepted & kObject) != 0) return true;
  if (!rule.has_classes) return false;
  const auto& declared = *static_cast<const zend_type*>(rule.declaration);
  if ((ZEND_TYPE_PURE_MASK(declared) & MAY_BE_CALLABLE) != 0 && type == zend_ce_closure) return true;
  return satisfies(declared, type, rule.scope);
}

// PHP 8.2 gives an enum's cases theirs after it has made them.
bool has_standard_handlers(const Class* type) {
#if PHP_VERSION_ID >= 80300
  if (type->default_object_handlers != &std_object_handlers) return false;
#endif
  return type->create_object == nullptr && !is_enum(type);
}

void learn_handlers(const Object* object) {
  const Class* builtin = has_standard_handlers(object->ce) ? nullptr : builtin_ancestor(object->ce);
  Learnt::Handlers* entry = entry_of(builtin, true);
  if (entry == nullptr || entry->handlers == object->handlers) return;
  const void* known = nullptr;
  if (!entry->handlers.compare_exchange_strong(known, object->handlers) && known != object->handlers)
    entry->handlers = entry;
}

bool knows_handlers(const Class* type) {
  return has_standard_handlers(type) || is_enum(type) || entry_of(builtin_ancestor(type), false) != nullptr;
}

std::optional<Property> find_property(const Class* type, const String* name, const Class* scope) {
  const zend_property_info* info = find_declaration(type, name, scope);
  if (info == nullptr) return std::nullopt;
  const bool is_private = (info->flags & ZEND_ACC_PRIVATE) != 0;
  const bool is_readonly = (info->flags & ZEND_ACC_READONLY) != 0;
  bool unless_hooked = false;
#if PHP_VERSION_ID >= 80400
  if (info->hooks != nullptr) return std::nullopt;
  unless_hooked = !is_private && !is_readonly && !is_final(type) && (info->flags & ZEND_ACC_FINAL) == 0;
#endif
  // A subclass that declares a readonly property again takes over the right to initialise it.
  const bool holds = is_private || is_final(type) || !is_readonly;
  return Property{info,  info->offset, rule_of(info->type, info->ce), is_readonly, may_write(info, scope),
                  holds, unless_hooked};
}

bool is_plain_dynamic_property(const Class* type, const String* name) {
  return has_standard_handlers(type) && (type->ce_flags & ZEND_ACC_ALLOW_DYNAMIC_PROPERTIES) != 0 &&
         (type->ce_flags & ZEND_ACC_USE_GUARDS) == 0 && type->default_properties_count == 0 &&
         zend_hash_num_elements(&type->properties_info) == 0 && ZSTR_VAL(name)[0] != '\0';
}

bool has_hooks([[maybe_unused]] const Class* type) {
#if PHP_VERSION_ID >= 80400
  return type->num_hooked_props != 0;
#else
  return false;
#endif
}

std::optional<HookedProperty> find_hooked_property([[maybe_unused]] const Class* type,
                                                   [[maybe_unused]] const String* name,
                                                   [[maybe_unused]] const Code& code,
                                                   [[maybe_unused]] bool is_on_this) {
#if PHP_VERSION_ID >= 80400
  const zend_property_info* info = find_declaration(type, name, code.scope);
  if (info == nullptr || info->hooks == nullptr) return std::nullopt;
  HookedProperty hooked{info->hooks[ZEND_PROPERTY_HOOK_GET], info->hooks[ZEND_PROPERTY_HOOK_SET], std::nullopt,
                        may_write(info, code.scope)};
  if ((info->flags & ZEND_ACC_VIRTUAL) == 0)
    hooked.backing = {info, info->offset, rule_of(info->type, info->ce), false, hooked.is_writable, false, false};
  const auto* own = static_cast<const zend_property_info*>(code.hooked_property());
  if (own == nullptr || own->prototype != info->prototype) return hooked;
  // In its own hooks the property is its backing value, but only on $this.
  hooked.get = hooked.set = nullptr;
  if (is_on_this) return hooked;
#endif
  return std::nullopt;
}

const Function* find_method(const Class* type, const String* lowercase_name, const Class* scope) {
  if (!has_standard_methods(type)) return nullptr;
  return find_member<Function>(type, &Class::function_table, lowercase_name, scope, [](const Function* member) {
    return std::pair(member->common.fn_flags, member->common.scope);
  });
}

const Function* find_method_in_any_case(const Class* type, const String* name, const Class* scope) {
  const Zval* entry = has_standard_methods(type) ? find_in_any_case(&type->function_table, name) : nullptr;
  if (entry == nullptr || Z_ISUNDEF_P(entry)) return nullptr;
  const Function* method = Z_FUNC_P(entry);
  // Only a changed one can be hidden by a private method of the calling scope.
  if ((method->common.fn_flags & ZEND_ACC_CHANGED) == 0 && may_call(method, scope)) return method;
  return find_method(type, reinterpret_cast<const Bucket*>(entry)->key, scope);
}

const Function* find_static_method(const Class* type, const String* lowercase_name, const Class* scope) {
  if (type->get_static_method != nullptr || (type->ce_flags & ZEND_ACC_TRAIT) != 0) return nullptr;
  const auto* method = find<Function>(&type->function_table, lowercase_name);
  return method != nullptr && may_call(method, scope) ? method : nullptr;
}

bool cannot_be_overridden(const Function* method, const Class* scope) {
  const uint32_t flags = method->common.fn_flags;
  return is_final(scope) || (flags & (ZEND_ACC_PRIVATE | ZEND_ACC_FINAL)) != 0;
}

std::optional<Instantiation> find_instantiation(const Class* type, const Class* scope) {
  constexpr uint32_t kNotInstantiable = ZEND_ACC_INTERFACE | ZEND_ACC_TRAIT | ZEND_ACC_ENUM |
                                        ZEND_ACC_IMPLICIT_ABSTRACT_CLASS | ZEND_ACC_EXPLICIT_ABSTRACT_CLASS;
  if ((type->ce_flags & kNotInstantiable) != 0 || !has_standard_handlers(type)) return std::nullopt;
  if (type->constructor != nullptr && !may_call(type->constructor, scope)) return std::nullopt;
  const bool has_final_defaults = (type->ce_flags & ZEND_ACC_CONSTANTS_UPDATED) != 0;
  if (!has_final_defaults && type->type == ZEND_INTERNAL_CLASS) return std::nullopt;
  const zval* defaults = type->default_properties_table;
  const auto count = static_cast<uint32_t>(type->default_properties_count);
  // A built-in class's defaults are outside the request's heap, and have to be duplicated.
  const auto is_counted = [](const zval& value) { return Z_REFCOUNTED(value); };
  if (type->type == ZEND_INTERNAL_CLASS && std::any_of(defaults, defaults + count, is_counted)) return std::nullopt;
  return Instantiation{type->constructor, count, defaults, has_final_defaults, type->destructor != nullptr};
}

bool holds_only_scalars(const Class* type) {
  if (!has_standard_handlers(type) || type->destructor != nullptr ||
      (type->ce_flags & ZEND_ACC_ALLOW_DYNAMIC_PROPERTIES) != 0)
    return false;
  return std::ranges::all_of(std::span(type->properties_info_table, type->default_properties_count),
                             [](const zend_property_info* info) {
                               return info != nullptr && is_subset(rule_of(info->type, info->ce).possible, kUncounted);
                             });
}

uint32_t property_flags(const Zval* value) { return Z_PROP_FLAG_P(value); }
const Function* constructor_of(const Class* type) { return type->constructor; }
bool has_plain_clone(const Class* type) { return has_standard_handlers(type) && type->clone == nullptr; }

FunctionFacts describe(const Function* function) {
  const auto& common = function->common;
  const bool is_user = function->type != ZEND_INTERNAL_FUNCTION;
  bool takes_references = false;
  const uint32_t parameters = common.num_args + ((common.fn_flags & ZEND_ACC_VARIADIC) != 0 ? 1 : 0);
  for (uint32_t number = 0; number < parameters && common.arg_info != nullptr; ++number) {
    takes_references |= ZEND_ARG_SEND_MODE(&common.arg_info[number]) != 0;
  }
  constexpr uint32_t kUnusual =
      kNoisyFunction | ZEND_ACC_CALL_VIA_TRAMPOLINE | ZEND_ACC_ABSTRACT | ZEND_ACC_NEVER_CACHE;
  return {.name = common.function_name != nullptr ? view(common.function_name) : std::string_view(),
          .scope = common.scope,
          .opcodes = opcodes_of(function),
          .is_static = (common.fn_flags & ZEND_ACC_STATIC) != 0,
          .is_private = (common.fn_flags & ZEND_ACC_PRIVATE) != 0,
          .is_generator = is_user && (common.fn_flags & ZEND_ACC_GENERATOR) != 0,
          .is_ordinary = (common.fn_flags & kUnusual) == 0,
          .takes_references = takes_references,
          .handler = is_user ? nullptr : reinterpret_cast<const void*>(function->internal_function.handler)};
}

const Opline* opcodes_of(const Function* function) {
  return function->type != ZEND_INTERNAL_FUNCTION ? function->op_array.opcodes : nullptr;
}

const Class* scope_of(const Function* function) { return function->common.scope; }

bool is_closure(const Function* function) { return (function->common.fn_flags & ZEND_ACC_CLOSURE) != 0; }

uint32_t frame_bytes(const Function* function, uint32_t argument_count) {
  return zend_vm_calc_used_stack(argument_count, const_cast<Function*>(function));
}

bool takes_by_reference(const Function* function, uint32_t argument) {
  return ARG_SHOULD_BE_SENT_BY_REF(function, argument);
}

const Function* frameless_function([[maybe_unused]] const Instr& call) {
#if PHP_VERSION_ID >= 80400
  return ZEND_FLF_FUNC(call.opline);
#else
  return nullptr;
#endif
}

}  // namespace tj::vm
