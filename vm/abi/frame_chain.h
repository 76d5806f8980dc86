// Starts code with a made-up chain of frame pointers above it.
#pragma once

#include <cstdint>

namespace tj::vm {

// What a frame pointer points at.
struct FrameLink {
  const FrameLink* next;
  const uint8_t* return_address;
};

// Gives code to call at once in place of `code`. Its caller has to restore the frame pointer.
const void* with_frame_chain(const FrameLink* chain, const void* code);

}  // namespace tj::vm
