#include "vm/abi/frame_chain.h"

#include "vm/abi/stub_state.h"

namespace tj::vm {

extern "C" [[gnu::visibility("hidden")]] const char tj_start_chained[];

static_assert(offsetof(StubState, frame_chain) == 64 && offsetof(StubState, chained_code) == 72);

asm(R"(
  .pushsection .text.tj_start_chained, "ax", @progbits
  .globl tj_start_chained
  .hidden tj_start_chained
  .type tj_start_chained, @function
tj_start_chained:
)" TJ_LOAD_STUB_STATE("%r11") R"(
  mov 64(%r11), %rbp
  jmp *72(%r11)
  .size tj_start_chained, . - tj_start_chained
  .popsection
)");

const void* with_frame_chain(const FrameLink* chain, const void* code) {
  stub_state().frame_chain = chain;
  stub_state().chained_code = code;
  return tj_start_chained;
}

}  // namespace tj::vm
