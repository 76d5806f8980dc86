// Stubs are part of the module's text, so they cost nothing at start-up and are never writable. They are jumped to
// from the interpreter's loop, with the frame in r14, the opline in r15, rsp aligned and caller-saved registers free.
#include "vm/abi/stubs.h"

#include <sys/mman.h>

#include <atomic>

#include "vm/abi/stacks.h"
#include "vm/helpers/frames.h"
#include "vm/hooks/entry.h"
#include "vm/hooks/probes.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

constexpr size_t kStubsPerKind = 1024;
constexpr size_t kStubCount = 2 * kStubsPerKind;
constexpr size_t kStubSize = 64;
constexpr size_t kPageSize = 4096;

}  // namespace

extern "C" {
[[gnu::visibility("hidden")]] extern const char tj_stubs[];
[[gnu::visibility("hidden")]] extern const char tj_run_probe_callback[];
// Link-time optimisation does not see what assembly uses, so that is marked.
// By stub. An element is set once, before any opline points to its stub.
alignas(kPageSize) [[gnu::used]] std::atomic<const void*> tj_original_handlers[kStubCount];
[[gnu::used]] TJ_THREAD_LOCAL constinit PerThread<StubState> tj_stub_state;
[[gnu::used]] const Opline* tj_finish_returned(Frame* frame) { return finish_returned(frame); }
}

// The numbers in the assembly below.
static_assert(kStubsPerKind == 1024 && kStubSize == 64 && static_cast<int>(ProbeKind::Loop) == 0);
static_assert(sizeof(Opline) == 32 && offsetof(Opline, handler) == 0 && kBucketCount == 0x8000 && sizeof(Probe) == 64);
static_assert(offsetof(Probe, opline) == 0 && offsetof(Probe, count) == 8 && kFirstListed == 0x8000);
static_assert(offsetof(StubState, count_limits) == 0 && sizeof(CountLimits) == 8 &&
              offsetof(StubState, native_stack) == 8);
static_assert(offsetof(StubState, entries) == 40 && offsetof(StubState, current_frame) == 56);
static_assert(offsetof(StubState, counts) == 96 && offsetof(StubState, buckets) == 0x10080);
static_assert(offsetof(Probe, callback) == 16 && offsetof(Probe, state) == 24);
static_assert(offsetof(Probe, code) == 40 && offsetof(Probe, scope) == 48 && offsetof(CompiledEntries, enter) == 0);
static_assert(offsetof(StackBounds, limit) == 0 && offsetof(StackBounds, base) == 8 &&
              offsetof(StackBounds, lowest) == 16);
static_assert(offsetof(Frame, opline) == 0 && offsetof(Frame, func) == 24 && offsetof(zend_op_array, scope) == 16);

asm(R"(
  .pushsection .text.tj_stubs, "ax", @progbits
  .globl tj_stubs, tj_run_probe_callback
  .hidden tj_stubs, tj_run_probe_callback

  .balign 64
  .type tj_run_probe_callback, @function
tj_run_probe_callback:                      # %edx is the count plus 1, %esi the limit, %r8 the handler, %rdi the state
  mov %r15, (%r14)                          # A new frame has no opline yet, and a fatal error would read it.
  sub $0x8001, %edx
  jb .Ltj_count_overflowed
  shl $6, %edx
  lea 0x10080(%rdi,%rdx), %rcx              # From here on, %rcx is the bucket.
  cmp %r15, (%rcx)
  jne .Ltj_not_listed
  cmpq $0, 16(%rcx)
  je .Ltj_run_handler
  mov 40(%rcx), %rsi
  mov 24(%r14), %rdx
  test %rsi, %rsi
  jz .Ltj_call_back
  mov 16(%rdx), %rdx
  cmp 48(%rcx), %rdx
  jne .Ltj_call_back
  cmp 8(%rdi), %rsp
  jbe .Ltj_below_limit
  cmp 16(%rdi), %rsp
  ja .Ltj_call_back
  mov 40(%rdi), %rax
  mov %r14, %rdi
  call *%rax
  cmp %rax, %r15
  sete %dl
  test %rax, %rax
  jnz .Ltj_resume
  mov %r14, %rdi
  call tj_finish_returned
  xor %edx, %edx
  jmp .Ltj_resume
.Ltj_below_limit:                           # or on another stack, which the callback finds out
  cmp 24(%rdi), %rsp
  ja .Ltj_skip_probe
.Ltj_call_back:
  mov 24(%rcx), %rdi
  mov %r14, %rsi
  mov %r15, %rdx
  call *16(%rcx)
.Ltj_resume:                                # %rax and %dl are a Resume
)" TJ_LOAD_STUB_STATE("%rcx") R"(
  mov 56(%rcx), %rcx
  mov %rax, %r15
  mov (%rcx), %r14
  test %dl, %dl
  jnz .Ltj_skip_probe
  jmp *(%r15)
.Ltj_skip_probe:
  mov (%r15), %rdx
  lea tj_stubs(%rip), %rcx
  mov %rdx, %rax
  sub %rcx, %rax
  cmp $2048 * 64, %rax
  jb .Ltj_has_stub
  jmp *%rdx
.Ltj_has_stub:
  shr $6, %eax
  lea tj_original_handlers(%rip), %rcx
  jmp *(%rcx,%rax,8)
.Ltj_not_listed:
  mov 8(%rcx), %edx
  inc %edx
  cmp %esi, %edx
  jae .Ltj_count_overflowed
  mov %edx, 8(%rcx)
.Ltj_run_handler:
  jmp *%r8
.Ltj_count_overflowed:
  mov %r14, %rdi
  mov %r15, %rsi
  call tj_on_count_overflow
  jmp .Ltj_resume
  .size tj_run_probe_callback, . - tj_run_probe_callback

  .balign 64
  .type tj_stubs, @function
tj_stubs:
  .set .Ltj_stub, 0
  .rept 2048
)" TJ_LOAD_STUB_STATE("%rdi") R"(
  mov 4 * (.Ltj_stub >> 10)(%rdi), %esi
  mov tj_original_handlers + 8 * .Ltj_stub(%rip), %r8
  test %esi, %esi
  jz 1f
  mov %r15d, %eax
  shr $4, %eax
  and $0xfffe, %eax
  movzwl 96(%rdi,%rax), %edx
  inc %edx
  cmp %esi, %edx
  jae tj_run_probe_callback
  mov %dx, 96(%rdi,%rax)
1:
  jmp *%r8
  .set .Ltj_stub, .Ltj_stub + 1
  .org tj_stubs + 64 * .Ltj_stub, 0xcc
  .endr
  .size tj_stubs, . - tj_stubs
  .popsection
)");

namespace {

// Another worker can replace the handler at any moment, so each question about it reads it once.
const void* load_handler(const Opline* opline) {
  return reinterpret_cast<const void*>(__atomic_load_n(&opline->handler, __ATOMIC_ACQUIRE));
}

// At least kStubCount for what is not a stub.
size_t stub_index(const void* handler) {
  return (reinterpret_cast<uintptr_t>(handler) - reinterpret_cast<uintptr_t>(tj_stubs)) / kStubSize;
}

}  // namespace

bool share_stubs_between_workers() {
  static_assert(sizeof(tj_original_handlers) % kPageSize == 0);
  return mmap(tj_original_handlers, sizeof(tj_original_handlers), PROT_READ | PROT_WRITE,
              MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

// Stubs are assigned in order of first use, which keeps both this search and the code in use short.
const void* stub_for(const void* engine_handler, ProbeKind kind) {
  const size_t first = static_cast<size_t>(kind) * kStubsPerKind;
  for (size_t index = first; index < first + kStubsPerKind; ++index) {
    const void* owner = tj_original_handlers[index].load();
    if (!owner && tj_original_handlers[index].compare_exchange_strong(owner, engine_handler)) owner = engine_handler;
    if (owner == engine_handler) return tj_stubs + index * kStubSize;
  }
  return nullptr;
}

std::span<const char> stub_code() { return {tj_run_probe_callback, tj_stubs + kStubCount * kStubSize}; }

std::optional<ProbeKind> probe_kind(const Opline* opline) {
  const size_t index = stub_index(load_handler(opline));
  if (index >= kStubCount) return std::nullopt;
  return static_cast<ProbeKind>(index / kStubsPerKind);
}

const void* original_handler(const Opline* opline) {
  const void* handler = load_handler(opline);
  const size_t index = stub_index(handler);
  return index < kStubCount ? tj_original_handlers[index].load() : handler;
}

}  // namespace tj::vm
