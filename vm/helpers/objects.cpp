#include "vm/helpers/objects.h"

#include <array>
#include <utility>

#include "vm/bytecode/bindings.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/heap.h"
#include "vm/helpers/memory.h"
#include "vm/layout/closure.h"
#include "vm/layout/layout.h"
#include "vm/layout/members.h"

namespace tj::vm {

namespace {

// Whether the scope cannot see the property, and nothing else can answer for it.
bool is_out_of_sight(const Object* object, const zend_property_info* property, const Class* scope) {
  const Class* type = object->ce;
  if ((property->flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)) != 0 || (type->ce_flags & ZEND_ACC_USE_GUARDS) != 0 ||
      is_lazy(object))
    return false;
  // A parent's private property leaves its name free for a dynamic one.
  return (property->ce == type || object->properties == nullptr) && !are_kin(scope, type);
}

[[gnu::always_inline]] inline void register_object(Object* object, const Class* type) {
  zend_objects_store& store = EG(objects_store);
  const int handle = store.free_list_head;
  if (handle == -1 || (EG(flags) & EG_FLAGS_OBJECT_STORE_NO_REUSE) != 0 ||
      (type->ce_flags & ZEND_ACC_USE_GUARDS) != 0) {
    return zend_object_std_init(object, const_cast<Class*>(type));
  }
  store.free_list_head = static_cast<int>(GET_OBJ_BUCKET_NUMBER(store.object_buckets[handle]));
  store.object_buckets[handle] = object;
  GC_SET_REFCOUNT(object, 1);
  GC_TYPE_INFO(object) = GC_OBJECT;
  object->handle = handle;
#if PHP_VERSION_ID >= 80400
  object->extra_flags = 0;
#endif
  object->ce = const_cast<Class*>(type);
  object->properties = nullptr;
}

// The size is a constant so that allocate() goes straight to its bin.
template <size_t kSlots>
Object* allocate_object(const Class* type) {
  auto* object = static_cast<Object*>(allocate(offsetof(Object, properties_table) + kSlots * sizeof(zval)));
  object->handlers = &std_object_handlers;
  register_object(object, type);
  return object;
}

void learn_from(const Closure& closure, const zend_op_array& declared) {
  ClosureModel& model = thread().closure_model;
  model.handlers = closure.object.handlers;
  if (declared.static_variables == nullptr) return;
  model.has_seen_variables = true;
  model.replaces_declared_variables = closure.function.op_array.static_variables != declared.static_variables;
}

bool has_model_for(const zend_op_array& declared) {
  const ClosureModel& model = thread().closure_model;
  if (declared.static_variables == nullptr) return model.handlers != nullptr;
  return model.has_seen_variables && ZEND_MAP_PTR_GET(declared.static_variables_ptr) == nullptr;
}

// Closures of one declaration share its run-time cache, if that is for their scope. `shared_cache` is null if not.
Object* copy_closure(const zend_op_array& declared, Class* scope, void* shared_cache) {
  const ClosureModel& model = thread().closure_model;
  auto* closure = static_cast<Closure*>(allocate(sizeof(Closure)));
  zend_op_array& code = closure->function.op_array;
  code = declared;
  code.fn_flags = (code.fn_flags & ~ZEND_ACC_IMMUTABLE) | ZEND_ACC_CLOSURE | (scope != nullptr ? ZEND_ACC_PUBLIC : 0);
  code.scope = scope;
  Array* variables = code.static_variables != nullptr ? copy_array(code.static_variables) : nullptr;
  ZEND_MAP_PTR_INIT(code.static_variables_ptr, variables);
  if (model.replaces_declared_variables) code.static_variables = variables;
  void* cache = shared_cache;
  if (cache == nullptr) {
    cache = std::memset(allocate(code.cache_size), 0, code.cache_size);
    code.fn_flags |= ZEND_ACC_HEAP_RT_CACHE;
  }
  ZEND_MAP_PTR_INIT(code.run_time_cache, static_cast<void**>(cache));
  zend_string_addref(code.function_name);
  if (code.refcount != nullptr) ++*code.refcount;
  ZVAL_UNDEF(&closure->bound_this);
  closure->builtin_handler = nullptr;
  // The engine may look at any object in its store, so the closure is whole before it gets there.
  closure->object.handlers = static_cast<const zend_object_handlers*>(model.handlers);
  register_object(&closure->object, zend_ce_closure);
  return &closure->object;
}

template <size_t... kSlots>
constexpr auto allocators(std::index_sequence<kSlots...> /*sizes*/) {
  return std::array{allocate_object<kSlots>...};
}

}  // namespace

// A class with magic methods has one more slot, for their guards.
ObjectAllocator object_allocator(const Class* type) {
  constexpr auto kAllocators = allocators(std::make_index_sequence<kMostAllocatedProperties + 2>());
  return kAllocators.at(type->default_properties_count + ((type->ce_flags & ZEND_ACC_USE_GUARDS) != 0 ? 1 : 0));
}

Object* instantiate(const Class* type) {
  Object* object = zend_objects_new(const_cast<Class*>(type));
  object_properties_init(object, const_cast<Class*>(type));
  return object;
}

Object* clone_object(Object* object) { return is_lazy(object) ? nullptr : zend_objects_clone_obj(object); }

const Zval* public_property(const Object* object, const String* name, const Class* scope, uint64_t changes) {
  const Class* type = object->ce;
  if (object->handlers != &std_object_handlers) return nullptr;
  const Zval* entry = find_string(&type->properties_info, name);
  if (Z_ISUNDEF_P(entry)) {
    if (is_lazy(object) || ZSTR_VAL(name)[0] == '\0') return nullptr;
    // An array that was cast from the object may share its table.
    if (object->properties != nullptr && changes != 0) return nullptr;
    const Zval* dynamic = object->properties != nullptr ? find_string(object->properties, name) : entry;
    return Z_ISUNDEF_P(dynamic) && (type->ce_flags & ZEND_ACC_USE_GUARDS) != 0 ? nullptr : dynamic;
  }
  const auto* info = static_cast<const zend_property_info*>(Z_PTR_P(entry));
  // A changed one may be hidden by a private one of the calling scope.
  if ((info->flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC | ZEND_ACC_CHANGED)) != ZEND_ACC_PUBLIC)
    return changes == 0 && is_out_of_sight(object, info, scope) ? layout().undefined : nullptr;
#if PHP_VERSION_ID >= 80400
  if (info->hooks != nullptr) return nullptr;
#endif
  if (changes != 0 && ZEND_TYPE_IS_SET(info->type)) return nullptr;
  const Zval* value = OBJ_PROP(object, info->offset);
  return Z_ISUNDEF_P(value) ? nullptr : value;
}

int64_t has_method(const Object* object, const String* name) {
  const Zval* entry = find_in_any_case(&object->ce->function_table, name);
  if (entry != nullptr && !Z_ISUNDEF_P(entry)) return 1;
  return entry != nullptr && object->handlers->get_method == zend_std_get_method ? 0 : -1;
}

int64_t class_has_method(String* class_name, const String* name) {
  const Class* type = loaded_class(class_name);
  const Zval* entry =
      type != nullptr && type != zend_ce_closure ? find_in_any_case(&type->function_table, name) : nullptr;
  if (entry == nullptr || Z_ISUNDEF_P(entry)) return entry != nullptr ? 0 : -1;
  return (Z_FUNC_P(entry)->common.fn_flags & ZEND_ACC_PRIVATE) == 0 || Z_FUNC_P(entry)->common.scope == type ? 1 : 0;
}

int64_t has_property(const Object* object, const String* name) {
  if (const Zval* entry = find_string(&object->ce->properties_info, name); !Z_ISUNDEF_P(entry)) {
    const auto* info = static_cast<const zend_property_info*>(Z_PTR_P(entry));
    return (info->flags & ZEND_ACC_PRIVATE) == 0 || info->ce == object->ce ? 1 : -1;
  }
  if (object->handlers != &std_object_handlers || is_lazy(object) || ZSTR_VAL(name)[0] == '\0') return -1;
  return object->properties != nullptr && !Z_ISUNDEF_P(find_string(object->properties, name)) ? 1 : 0;
}

uint64_t lacks_public_property(const Object* object, const String* name) {
  if (object->handlers != &std_object_handlers || is_lazy(object) || ZSTR_VAL(name)[0] == '\0') return 0;
  // An ArrayObject can give the object that it wraps an int as a key.
  if (object->properties != nullptr)
    return Z_ISUNDEF_P(find_string(object->properties, name)) && Z_ISUNDEF_P(find_symbol(object->properties, name));
  const Zval* entry = find_string(&object->ce->properties_info, name);
  return Z_ISUNDEF_P(entry) || (static_cast<const zend_property_info*>(Z_PTR_P(entry))->flags & ZEND_ACC_PUBLIC) == 0;
}

void make_typed_reference(Object* object, uint64_t offset) {
  Zval* property = OBJ_PROP(object, offset);
  ZVAL_NEW_REF(property, property);
  ZEND_REF_ADD_TYPE_SOURCE(Z_REF_P(property), zend_get_property_info_for_slot(object, property));
}

Zval* reserve_property(Object* object, String* name) {
  Array* table = zend_std_get_properties(object);
  return GC_REFCOUNT(table) == 1 ? reserve_name(table, name) : nullptr;
}

Object* create_closure(const Function* parent, const Opline* declare, const Class* called_scope, Object* bound_this) {
  auto* function = reinterpret_cast<Function*>(parent->op_array.dynamic_func_defs[declare->op2.num]);
  const bool is_static = ((function->common.fn_flags | parent->common.fn_flags) & ZEND_ACC_STATIC) != 0;
  Class* scope = parent->common.scope;
  const zend_op_array& declared = function->op_array;
  void* cache = ZEND_MAP_PTR_GET(declared.run_time_cache);
  const bool may_share_cache = declared.scope == scope && (declared.fn_flags & ZEND_ACC_HEAP_RT_CACHE) == 0;
  const bool makes_shared_cache =
      cache == nullptr && (declared.scope == scope || (declared.fn_flags & ZEND_ACC_IMMUTABLE) == 0);
  if (has_model_for(declared) && !makes_shared_cache && (scope != nullptr || bound_this == nullptr)) {
    auto* copy = reinterpret_cast<Closure*>(copy_closure(declared, scope, may_share_cache ? cache : nullptr));
    copy->called_scope = const_cast<Class*>(called_scope);
    if (bound_this != nullptr && !is_static) ZVAL_OBJ_COPY(&copy->bound_this, bound_this);
    return &copy->object;
  }
  zval self;
  ZVAL_OBJ(&self, bound_this);
  zval closure;
  zend_create_closure(&closure, function, scope, const_cast<Class*>(called_scope),
                      bound_this != nullptr && !is_static ? &self : nullptr);
  learn_from(*reinterpret_cast<const Closure*>(Z_OBJ(closure)), declared);
  return Z_OBJ(closure);
}

const Array* static_variables(Function* function) {
  zend_op_array& code = function->op_array;
  if (ZEND_MAP_PTR_GET(code.static_variables_ptr) == nullptr)
    ZEND_MAP_PTR_SET(code.static_variables_ptr, zend_array_dup(code.static_variables));
  return static_cast<const Array*>(ZEND_MAP_PTR_GET(code.static_variables_ptr));
}

uint64_t is_instance_of_any(const Class* type, const Class* wanted) {
  return wanted != nullptr && instanceof_function(type, wanted);
}

uint64_t is_instance_by_name(const Class* type, String* lowercase_name) {
  return is_instance_of_any(type, find<Class>(EG(class_table), lowercase_name));
}

double float_power(double base, double exponent) { return std::pow(base, exponent); }
double float_modulo(double dividend, double divisor) { return std::fmod(dividend, divisor); }

}  // namespace tj::vm
