#include "vm/helpers/release.h"

#include <bit>

#include "vm/abi/stacks.h"
#include "vm/helpers/collector.h"
#include "vm/helpers/heap.h"
#include "vm/layout/closure.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

std::vector<Counted*>& queue() { return thread().releases.waiting; }

void destroy_container(Counted* counted);

[[gnu::always_inline]] inline void destroy(Counted* counted) {
  GC_TYPE(counted) == IS_STRING ? deallocate(counted) : destroy_container(counted);
}

[[gnu::noinline]] void put_off(Counted* counted, bool for_destructor) {
  if (queue().empty()) thread().releases.awaits_destructor = for_destructor;
  GC_ADDREF(counted);
  queue().push_back(counted);
}

void survive(Counted* counted) {
  Counted* suspect = suspect_in(counted);
  if (suspect == nullptr) return;
  if (collection_is_due()) return put_off(counted, false);
  add_suspect(suspect);
}

[[gnu::noinline]] void put_last(Counted* counted) { queue().push_back(counted); }

[[gnu::always_inline]] inline void release(Counted* counted) {
  if (!queue().empty()) [[unlikely]] {
    put_last(counted);
  } else if (GC_DELREF(counted) == 0) {
    destroy(counted);
  } else if (GC_MAY_LEAK(counted) || GC_TYPE_INFO(counted) == GC_REFERENCE) {
    survive(counted);
  }
}

[[gnu::always_inline]] inline void release(const zval* value) {
  if (Z_REFCOUNTED_P(value)) release(Z_COUNTED_P(value));
}

[[gnu::noinline]] void destroy_array(zend_array* array) {
  if (array->pDestructor != ZVAL_PTR_DTOR || HT_HAS_ITERATORS(array))
    return put_off(reinterpret_cast<Counted*>(array), true);
  GC_REMOVE_FROM_BUFFER(array);
  if (HT_IS_PACKED(array)) {
    for (const zval *value = array->arPacked, *end = value + array->nNumUsed; value != end; ++value) release(value);
  } else {
    const bool owns_keys = !HT_HAS_STATIC_KEYS_ONLY(array);
    // A closure's table may have an undefined value that is no hole.
    const bool has_holes = !HT_IS_WITHOUT_HOLES(array);
    for (const Bucket *bucket = array->arData, *end = bucket + array->nNumUsed; bucket != end; ++bucket) {
      if (has_holes && Z_ISUNDEF(bucket->val)) continue;
      release(&bucket->val);
      if (owns_keys && bucket->key != nullptr) release_string(bucket->key);
    }
  }
  if ((HT_FLAGS(array) & HASH_FLAG_UNINITIALIZED) == 0) deallocate(HT_GET_DATA_ADDR(array));
  deallocate_fixed(array);
}

bool has_typed_reference(const zval* first, const zval* end) {
  for (const zval* value = first; value != end; ++value) {
    if (Z_ISREF_P(value) && ZEND_REF_HAS_TYPE_SOURCES(Z_REF_P(value))) return true;
  }
  return false;
}

// Lets the engine free an object whose members are held meanwhile, so that nothing else is freed from inside it.
template <typename ForEachMember>
[[gnu::noinline]] void destroy_by_engine(zend_object* object, ForEachMember for_each_member) {
  constexpr size_t kMostMembers = 64;
  Counted* members[kMostMembers];
  size_t count = 0;
  for_each_member([&](const zval* value) {
    if (Z_REFCOUNTED_P(value) && count++ < kMostMembers) members[count - 1] = Z_COUNTED_P(value);
  });
  if (count > kMostMembers) return put_off(reinterpret_cast<Counted*>(object), true);
  for (size_t index = 0; index < count; ++index) GC_ADDREF(members[index]);
  const bool was_protected = gc_protect(true);  // adds no suspects: the releases below do
  zend_objects_store_del(object);
  gc_protect(was_protected);
  for (size_t index = 0; index < count; ++index) release(members[index]);
}

[[gnu::always_inline]] inline void free_object(zend_object* object) {
  zend_objects_store& store = EG(objects_store);
  const uint32_t handle = object->handle;
  deallocate(object);
  SET_OBJ_BUCKET_NUMBER(store.object_buckets[handle], store.free_list_head);
  store.free_list_head = static_cast<int>(handle);
}

void destroy_closure(zend_object* object) {
  auto* closure = reinterpret_cast<Closure*>(object);
  zend_op_array* code = &closure->function.op_array;
  // The last owner of its oplines frees those too, which the hooks must not hear of from inside compiled code.
  if (code->type != ZEND_USER_FUNCTION || (code->refcount != nullptr && *code->refcount == 1) ||
      object->properties != nullptr || (GC_FLAGS(object) & IS_OBJ_FREE_CALLED) != 0) {
    return put_off(reinterpret_cast<Counted*>(object), true);
  }
  GC_REMOVE_FROM_BUFFER(object);
  // This comes first, since a captured closure may share the oplines and has to see whether it is their last owner.
  if (code->refcount != nullptr) --*code->refcount;
  auto* captured = static_cast<Counted*>(static_cast<void*>(ZEND_MAP_PTR(code->static_variables_ptr)));
  if ((code->fn_flags & ZEND_ACC_FAKE_CLOSURE) == 0 && captured != nullptr) release(captured);
  if ((code->fn_flags & ZEND_ACC_HEAP_RT_CACHE) != 0) deallocate(ZEND_MAP_PTR(code->run_time_cache));
  release_string(code->function_name);
  release(&closure->bound_this);
  free_object(object);
}

[[gnu::noinline]] void destroy_unusual_object(zend_object* object) {
  const Class* type = object->ce;
  const bool is_weakly_referenced = (GC_FLAGS(object) & IS_OBJ_WEAKLY_REFERENCED) != 0;
  if (type == zend_ce_closure && !is_weakly_referenced) return destroy_closure(object);
  bool is_quiet = !is_weakly_referenced && type->destructor == nullptr &&
                  object->handlers->free_obj == zend_object_std_dtor &&
                  object->handlers->dtor_obj == zend_objects_destroy_object;
#if PHP_VERSION_ID >= 80400
  is_quiet = is_quiet && !zend_object_is_lazy(object);
#endif
  if (!is_quiet) return put_off(reinterpret_cast<Counted*>(object), true);
  destroy_by_engine(object, [&](auto visit) {
    if (object->properties != nullptr && (GC_FLAGS(object->properties) & IS_ARRAY_IMMUTABLE) == 0) {
      zval table;
      ZVAL_ARR(&table, object->properties);
      visit(&table);
    }
    for (int index = 0; index < type->default_properties_count; ++index) visit(&object->properties_table[index]);
  });
}

[[gnu::noinline]] void destroy_object(zend_object* object) {
  const Class* type = object->ce;
  const zval* first = object->properties_table;
  const zval* end = first + type->default_properties_count;
  // One more slot names the property that a magic method has been called for, or has a table of those.
  const bool has_guards = (type->ce_flags & ZEND_ACC_USE_GUARDS) != 0;
  bool is_plain = object->handlers == &std_object_handlers && type->destructor == nullptr &&
                  (!has_guards || Z_TYPE_P(end) != IS_ARRAY) &&
                  (GC_FLAGS(object) & (IS_OBJ_WEAKLY_REFERENCED | IS_OBJ_FREE_CALLED)) == 0;
#if PHP_VERSION_ID >= 80400
  is_plain = is_plain && !zend_object_is_lazy(object);
#endif
  if (!is_plain || (ZEND_CLASS_HAS_TYPE_HINTS(type) && has_typed_reference(first, end))) [[unlikely]] {
    return destroy_unusual_object(object);
  }
  GC_REMOVE_FROM_BUFFER(object);
  if (object->properties != nullptr && (GC_FLAGS(object->properties) & IS_ARRAY_IMMUTABLE) == 0)
    release(reinterpret_cast<Counted*>(object->properties));
  for (const zval* value = first; value != end; ++value) release(value);
  if (has_guards && Z_TYPE_P(end) == IS_STRING) release_string(Z_STR_P(end));
  free_object(object);
}

[[gnu::noinline]] void destroy_reference(zend_reference* reference) {
  release(&reference->val);
  deallocate_fixed(reference);
}

void destroy_container(Counted* counted) {
  // The engine frees a deep structure in less stack than this recursion takes.
  if (!has_native_stack_room()) return put_off(counted, false);
  switch (GC_TYPE(counted)) {
    case IS_ARRAY: return destroy_array(reinterpret_cast<zend_array*>(counted));
    case IS_OBJECT: return destroy_object(reinterpret_cast<zend_object*>(counted));
    case IS_REFERENCE: return destroy_reference(reinterpret_cast<zend_reference*>(counted));
    default: return put_off(counted, true);
  }
}

[[gnu::always_inline]] inline void destroy_now(Counted* counted) {
  destroy(counted);
  if (!queue().empty()) finish_releases();
}

}  // namespace

bool release_quietly(void* value) {
  auto* counted = static_cast<Counted*>(value);
  if (GC_REFCOUNT(counted) == 0) {
    destroy(counted);
  } else {
    survive(counted);
  }
  return !queue().empty();
}

void release_now(void* value) {
  auto* counted = static_cast<Counted*>(value);
  if (GC_REFCOUNT(counted) != 0) return gc_check_possible_root(counted);
  destroy_now(counted);
}

void release_variables(Frame* frame, uint64_t candidates) {
  const auto release_one = [](const zval* variable) {
    if (!Z_REFCOUNTED_P(variable)) return;
    Counted* counted = Z_COUNTED_P(variable);
    GC_DELREF(counted) == 0 ? destroy_now(counted) : gc_check_possible_root(counted);
  };
  const zval* variables = ZEND_CALL_VAR_NUM(frame, 0);
  for (uint64_t rest = candidates; rest != 0; rest &= rest - 1) release_one(variables + std::countr_zero(rest));
  if (candidates >> kLastCandidate == 0) return;
  for (int number = kLastCandidate + 1; number < frame->func->op_array.last_var; ++number)
    release_one(variables + number);
}

void release_temporaries(Zval* first, uint32_t count) {
  for (const zval* value = first; value != first + count; ++value) {
    if (Z_REFCOUNTED_P(value) && GC_DELREF(Z_COUNTED_P(value)) == 0) destroy_now(Z_COUNTED_P(value));
  }
}

void queue_release(Counted* counted) { queue().push_back(counted); }

void finish_releases() {
  if (queue().empty()) return;
  // A destructor may use the queue again, switch fibers or bail out, so the batch moves to the request's heap.
  const size_t count = queue().size();
  auto** batch = static_cast<Counted**>(safe_emalloc(count, sizeof(void*), 0));
  std::copy(queue().begin(), queue().end(), batch);
  forget_releases();
  collect_if_due();
  for (size_t index = 0; index < count; ++index) {
    if (GC_DELREF(batch[index]) == 0) {
      rc_dtor_func(batch[index]);
    } else {
      gc_check_possible_root(batch[index]);
    }
  }
  efree(batch);
}

bool queue_awaits_destructor() { return thread().releases.awaits_destructor; }

void forget_releases() {
  queue().clear();
  thread().releases.awaits_destructor = false;
}

}  // namespace tj::vm
