#include "vm/hooks/assumptions.h"

#include <utility>

#include "vm/bytecode/bytecode.h"
#include "vm/helpers/collector.h"
#include "vm/layout/zend.h"
#include "vm/state/process.h"
#include "vm/state/thread.h"

namespace tj::vm {
namespace {

// One interrupt may be a stray signal. More are likely to go on.
constexpr int kInterruptsOfASampler = 2;

Assumptions& assumptions() { return thread().assumptions; }
Watchers& watchers() { return process().watchers; }

void take(bool Precautions::*precaution) {
  if (!std::exchange(assumptions().taken.*precaution, true)) watchers().on_precaution();
}

void on_interrupt(Frame* frame) {
  if (!std::exchange(thread().is_own_interrupt, false) && !assumptions().taken.polls_everywhere &&
      ++assumptions().foreign_interrupts == kInterruptsOfASampler) {
    take(&Precautions::polls_everywhere);
  }
  if (watchers().next_interrupt_function != nullptr) watchers().next_interrupt_function(frame);
  if (collection_is_due() && frame != nullptr && frame->func != nullptr) collect_at_interrupt(frame);
}

bool is_default_autoloader(zval* callable) {
  if (Z_TYPE_P(callable) == IS_OBJECT && Z_OBJCE_P(callable) == zend_ce_closure) {
    const Function* function = zend_get_closure_method_def(Z_OBJ_P(callable));
    return function->type == ZEND_INTERNAL_FUNCTION && view(function->common.function_name) == "spl_autoload";
  }
  if (Z_TYPE_P(callable) != IS_STRING) return Z_TYPE_P(callable) <= IS_NULL;
  return zend_string_equals_literal_ci(Z_STR_P(callable), "spl_autoload") ||
         zend_string_equals_literal_ci(Z_STR_P(callable), "\\spl_autoload");
}

void ZEND_FASTCALL on_default_autoload(Frame* call, zval* result) {
  take(&Precautions::exposes_variables);
  watchers().default_autoloader(call, result);
}

// By the time that the autoloader runs, its caller may have left a variable out of its frame.
void ZEND_FASTCALL on_autoloader_registered(Frame* call, zval* result) {
  if (ZEND_CALL_NUM_ARGS(call) == 0 || is_default_autoloader(ZEND_CALL_ARG(call, 1)))
    take(&Precautions::exposes_variables);
  watchers().register_autoloader(call, result);
}

template <BuiltinHandler Watchers::*kOriginal>
void ZEND_FASTCALL on_element_moved(Frame* call, zval* result) {
  (watchers().*kOriginal)(call, result);
  if (Z_REFCOUNTED_P(result)) report_moved_element(Z_TYPE_INFO_P(result), Z_LVAL_P(result));
}

// A collection forgets the suspects that it finds alive.
int on_collection() {
  thread().collector.has_suspects_in_arrays = false;
  return watchers().collect_cycles();
}

const void* registered_handler(const zend_internal_function& function) {
  if (function.module == nullptr || function.scope != nullptr) return nullptr;
  for (const zend_function_entry* entry = function.module->functions; entry != nullptr && entry->fname != nullptr;
       ++entry) {
    if (view(function.function_name) == entry->fname) return reinterpret_cast<const void*>(entry->handler);
  }
  return nullptr;
}

bool may_lose_cache(const zend_op_array& code) {
  return code.function_name == nullptr || (code.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_HEAP_RT_CACHE)) != 0;
}

}  // namespace

const Precautions& precautions() { return assumptions().taken; }

BuiltinHandler wrap_builtin(std::string_view name, BuiltinHandler wrapper) {
  auto* function = static_cast<Function*>(zend_hash_str_find_ptr(CG(function_table), name.data(), name.size()));
  if (function == nullptr || function->type != ZEND_INTERNAL_FUNCTION) return nullptr;
  return std::exchange(function->internal_function.handler, wrapper);
}

void watch_assumptions(void (*on_precaution)()) {
  watchers().on_precaution = on_precaution;
  assumptions().own_handlers->clear();
  watchers().next_interrupt_function = std::exchange(zend_interrupt_function, on_interrupt);
  watchers().default_autoloader = wrap_builtin("spl_autoload", on_default_autoload);
  watchers().register_autoloader = wrap_builtin("spl_autoload_register", on_autoloader_registered);
  if (!kMovesElementsOut) return;
  watchers().array_pop = wrap_builtin("array_pop", on_element_moved<&Watchers::array_pop>);
  watchers().array_shift = wrap_builtin("array_shift", on_element_moved<&Watchers::array_shift>);
  watchers().collect_cycles = std::exchange(gc_collect_cycles, on_collection);
}

void raise_interrupt() {
  thread().is_own_interrupt = true;
  zend_atomic_bool_store_ex(&EG(vm_interrupt), true);
}

const void* own_handler(const Function* function) {
  if (function->type != ZEND_INTERNAL_FUNCTION) return nullptr;
  const auto [known, is_new] = assumptions().own_handlers->try_emplace(function);
  if (!is_new) return known->second;
  known->second = registered_handler(function->internal_function);
  // The lowering of array_pop() does what its watcher does.
  if (known->second != nullptr && known->second == reinterpret_cast<const void*>(watchers().array_pop))
    known->second = reinterpret_cast<const void*>(on_element_moved<&Watchers::array_pop>);
  for (const WrappedHandler& driver : process().drivers) {
    if (known->second != nullptr && known->second == reinterpret_cast<const void*>(driver.original))
      known->second = reinterpret_cast<const void*>(driver.wrapper);
  }
  return known->second;
}

const void* const* steady_cache_of(const Frame* frame) {
  return may_lose_cache(frame->func->op_array) ? nullptr : frame->run_time_cache;
}

const void* const* steady_cache_of(const Function* function) {
  const zend_op_array& code = function->op_array;
  return may_lose_cache(code) ? nullptr : static_cast<const void* const*>(RUN_TIME_CACHE(&code));
}

}  // namespace tj::vm
