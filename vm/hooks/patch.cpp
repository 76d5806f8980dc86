// Invariant: a function's or script's entry gets its stub last, after all the code that it declares. A stub there
// means that nothing is left to do, which is all that a cache hit has to test.
#include "vm/hooks/patch.h"

#include <optional>
#include <span>

#include "vm/abi/stubs.h"
#include "vm/hooks/probes.h"
#include "vm/hooks/shared_cache.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

// Workers may race to do this, and all store the same stub.
void patch_probe(Opline* probe, ProbeKind kind) {
  if (has_stub(probe)) return;
  if (const void* stub = stub_for(original_handler(probe), kind)) {
    __atomic_store_n(&probe->handler, reinterpret_cast<decltype(probe->handler)>(const_cast<void*>(stub)),
                     __ATOMIC_RELEASE);
  }
}

template <typename Visit>
void for_each_jump_target(Opline* opline, Visit visit) {
  const uint32_t flags = zend_get_opcode_flags(opline->opcode);
  const bool is_last_catch = opline->opcode == ZEND_CATCH && (opline->extended_value & ZEND_LAST_CATCH);
  if ((ZEND_VM_OP1_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR) visit(OP_JMP_ADDR(opline, opline->op1));
  if ((ZEND_VM_OP2_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR && !is_last_catch) {
    visit(OP_JMP_ADDR(opline, opline->op2));
  }
  if ((flags & ZEND_VM_EXT_MASK) == ZEND_VM_EXT_JMP_ADDR) visit(ZEND_OFFSET_TO_OPLINE(opline, opline->extended_value));
  if (opline->opcode == ZEND_SWITCH_LONG || opline->opcode == ZEND_SWITCH_STRING || opline->opcode == ZEND_MATCH) {
    const zval* offset = nullptr;
    ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(RT_CONSTANT(opline, opline->op2)), offset) {
      visit(ZEND_OFFSET_TO_OPLINE(opline, Z_LVAL_P(offset)));
    }
    ZEND_HASH_FOREACH_END();
  }
}

bool receives_argument(const Opline& opline) {
  return opline.opcode == ZEND_RECV || opline.opcode == ZEND_RECV_INIT || opline.opcode == ZEND_RECV_VARIADIC;
}

Opline* entry_of(const zend_op_array& code) {
  Opline* const last = code.opcodes + code.last - 1;
  Opline* entry = code.opcodes;
  if (code.fn_flags & ZEND_ACC_GENERATOR) {
    while (entry < last && entry->opcode != ZEND_GENERATOR_CREATE) ++entry;
    return entry < last ? entry + 1 : last;
  }
  while (entry < last && receives_argument(*entry)) ++entry;
  return entry;
}

// Loops come first, since a probe keeps its first stub and one that is both kinds is a loop.
void patch_probes(const zend_op_array& code, Opline* entry) {
  const std::span<Opline> oplines(code.opcodes, code.last);
  ProbeKind entry_kind = ProbeKind::Entry;
  for (Opline& opline : oplines) {
    for_each_jump_target(&opline, [&](Opline* target) {
      if (target > &opline) return;
      if (target == entry) {
        entry_kind = ProbeKind::Loop;
      } else {
        patch_probe(target, ProbeKind::Loop);
      }
    });
  }
  if (code.last_try_catch > 0 || (code.fn_flags & ZEND_ACC_GENERATOR)) {
    bool follows_yield = false;
    for (Opline& opline : oplines) {
      if (follows_yield || opline.opcode == ZEND_CATCH) patch_probe(&opline, ProbeKind::Entry);
      follows_yield = opline.opcode == ZEND_YIELD || opline.opcode == ZEND_YIELD_FROM;
    }
  }
  patch_probe(entry, entry_kind);
}

// Counts entries and not positions, which change when a table with holes grows.
template <typename Entry, typename Visit>
void for_each_entry_after(const HashTable* table, uint32_t older_entries, Visit visit) {
  uint32_t position = table->nNumUsed;
  for (uint32_t entries = table->nNumOfElements; entries > older_entries;) {
    const zval& value = table->arData[--position].val;
    if (Z_TYPE(value) == IS_UNDEF) continue;
    --entries;
    visit(*static_cast<const Entry*>(Z_PTR(value)));
  }
}

// Lives for one walk over code that was loaded before the walk began.
class Patcher {
 public:
  // Also the place where a restart of the cache is noticed, since no stale probe may be reached after one.
  static bool needs_stubs(const zend_op_array& code) {
    if (!(code.fn_flags & ZEND_ACC_DONE_PASS_TWO) || (code.fn_flags & ZEND_ACC_ABSTRACT)) return false;
    const bool has_stubs = has_stub(entry_of(code));
    if (shared_cache::is_checked() || !shared_cache::holds(code)) return !has_stubs;
    if (shared_cache::has_restarted(code, has_stubs)) {
      count_all_probes();
      hook_events().on_shared_code_flushed();
    }
    if (shared_cache::is_checked()) hook_events().on_shared_code_checked(!thread().loading.has_loaded_script);
    return !has_stubs;
  }

  void patch_code(const zend_op_array& code) {
    if (!needs_stubs(code)) return;
    const bool is_shared = shared_cache::holds(code);
    if (is_shared && !access().allowed) return;  // left for the next include
    for (const zend_op_array* inner : std::span(code.dynamic_func_defs, code.num_dynamic_func_defs)) patch_code(*inner);

    const bool is_protected = is_shared && access().write_protected;
    if (is_protected && !shared_cache::set_writable(code, true)) return;
    patch_probes(code, entry_of(code));
    thread().loading.patched_oplines += code.last;
    if (is_protected) shared_cache::set_writable(code, false);
  }

  void patch_function(const zend_function& function) {
    if (ZEND_USER_CODE(function.type) && !(function.common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)) {
      patch_code(function.op_array);
    }
  }

  void patch_declarations(Declarations before) {
    for_each_entry_after<zend_function>(CG(function_table), before.functions,
                                        [&](const zend_function& function) { patch_function(function); });
    for_each_entry_after<Class>(CG(class_table), before.classes, [&](const Class& type) { patch_class(type); });
  }

  void patch_call_stack(const Frame* frame) {
    for (; frame; frame = frame->prev_execute_data) {
      if (frame->func) patch_function(*frame->func);
    }
  }

  // A generator needs no visit: it keeps its closure alive, and any other function is in a table.
  void patch_live_objects() {
    const zend_objects_store& store = EG(objects_store);
    for (uint32_t handle = 1; handle < store.top; ++handle) {
      Object* object = store.object_buckets[handle];
      if (!IS_OBJ_VALID(object) || (OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED)) continue;
      if (object->ce == zend_ce_closure) {
        patch_function(*zend_get_closure_method_def(object));
      } else if (object->ce == zend_ce_fiber) {
        const auto* fiber = reinterpret_cast<const zend_fiber*>(object);
        // One that has a caller only waits for another fiber, and is part of the running call stack.
        if (fiber->context.status == ZEND_FIBER_STATUS_SUSPENDED && !fiber->caller) {
          patch_call_stack(fiber->execute_data);
        }
      }
    }
  }

 private:
  struct SharedAccess {
    bool allowed;
    bool write_protected;
  };

  // Asked once, so that a walk patches all of a script or none of it.
  const SharedAccess& access() {
    if (!access_) access_ = {!shared_cache::is_any_worker_writing_files(), shared_cache::is_write_protected()};
    return *access_;
  }

  void patch_class(const Class& type) {
    if (type.type != ZEND_USER_CLASS) return;
    for_each_entry_after<zend_function>(&type.function_table, 0,
                                        [&](const zend_function& method) { patch_function(method); });
    patch_property_hooks(type);
  }

  void patch_property_hooks([[maybe_unused]] const Class& type) {
#if PHP_VERSION_ID >= 80400
    for_each_entry_after<zend_property_info>(&type.properties_info, 0, [&](const zend_property_info& property) {
      if (!property.hooks) return;
      for (const zend_function* hook : std::span(property.hooks, ZEND_PROPERTY_HOOK_COUNT)) {
        if (hook) patch_function(*hook);
      }
    });
#endif
  }

  std::optional<SharedAccess> access_;
};

}  // namespace

Declarations count_declarations() { return {CG(function_table)->nNumOfElements, CG(class_table)->nNumOfElements}; }

void patch_compiled_code(zend_op_array* script, Declarations before) {
  if (script && !Patcher::needs_stubs(*script)) return;
  Patcher patcher;
  patcher.patch_declarations(before);
  if (script) patcher.patch_code(*script);
}

void remove_probe(const Function* function, const Opline* probe) {
  const zend_op_array& code = function->op_array;
  if (shared_cache::holds(code) || probe == entry_of(code)) return;
  code.opcodes[probe - code.opcodes].handler =
      reinterpret_cast<decltype(probe->handler)>(const_cast<void*>(original_handler(probe)));
}

void patch_all_declarations() { Patcher().patch_declarations({}); }

void patch_all_loaded_code() {
  Patcher patcher;
  patcher.patch_declarations({});
  patcher.patch_live_objects();
  patcher.patch_call_stack(EG(current_execute_data));
}

}  // namespace tj::vm
