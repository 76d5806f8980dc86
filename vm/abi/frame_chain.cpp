#include "vm/abi/frame_chain.h"

namespace tj::vm {

struct ChainedStart {
  const FrameLink* chain;
  const void* code;
};

extern "C" {
ChainedStart tj_chained_start;
[[gnu::visibility("hidden")]] extern const char tj_start_chained[];
}

asm(R"(
  .pushsection .text.tj_start_chained, "ax", @progbits
  .globl tj_start_chained
  .hidden tj_start_chained
  .type tj_start_chained, @function
tj_start_chained:
  mov tj_chained_start(%rip), %rbp
  jmp *tj_chained_start + 8(%rip)
  .size tj_start_chained, . - tj_start_chained
  .popsection
)");

const void* with_frame_chain(const FrameLink* chain, const void* code) {
  tj_chained_start = {chain, code};
  return tj_start_chained;
}

}  // namespace tj::vm
