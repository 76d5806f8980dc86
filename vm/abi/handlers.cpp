#include "vm/abi/handlers.h"

#include "vm/abi/stubs.h"
#include "vm/layout/zend.h"
#include "vm/state/thread.h"

namespace tj::vm {

extern "C" [[gnu::visibility("hidden")]] const Opline* tj_call_handler(Frame* frame, const Opline* opline,
                                                                       const void* function);

asm(R"(
  .pushsection .text.tj_call_handler, "ax", @progbits
  .globl tj_call_handler
  .hidden tj_call_handler
  .balign 16
  .type tj_call_handler, @function
tj_call_handler:
  .cfi_startproc
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %r14, (%rsp)
  .cfi_rel_offset %r14, 0
  mov %r15, 8(%rsp)
  .cfi_rel_offset %r15, 8
  mov %rdi, %r14
  mov %rsi, %r15
  call *%rdx
  mov %r15, %rax
  mov (%rsp), %r14
  mov 8(%rsp), %r15
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  ret
  .cfi_endproc
  .size tj_call_handler, . - tj_call_handler
  .popsection
)");

namespace {

// The engine looks the label up in a table that has no stubs, so it is asked about a copy.
const void* look_up_function(const Opline* opline) {
  if (opline == zend_get_halt_op()) return nullptr;
  Opline unpatched{};
  unpatched.handler = reinterpret_cast<decltype(unpatched.handler)>(const_cast<void*>(original_handler(opline)));
  return zend_get_opcode_handler_func(&unpatched);
}

}  // namespace

// The engine fills its table at the first look-up, without a lock.
void prepare_handler_functions() {
#ifdef ZTS
  Opline nothing{};
  zend_vm_set_opcode_handler(&nothing);
  zend_get_opcode_handler_func(&nothing);
#endif
}

const void* handler_function(const Opline* opline) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const auto handler = reinterpret_cast<uintptr_t>(__atomic_load_n(&opline->handler, __ATOMIC_RELAXED));
  HandlerCache::Entry& cached = thread().handler_cache.entries[handler * kGoldenRatio >> (64 - HandlerCache::kBits)];
  if (cached.handler != handler) cached = {handler, look_up_function(opline)};
  return cached.function;
}

const Opline* step(Frame* frame, const Opline* opline) {
  return tj_call_handler(frame, opline, handler_function(opline));
}

}  // namespace tj::vm
