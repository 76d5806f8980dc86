// Steps the engine's own handlers from a hot opline, and notes what each saw in its function's Profile.
#pragma once

#include <cstdint>

#include "jit/profile/profiles.h"

namespace tj::jit {

struct RecordingPlan {
  LoopRange range;         // it ends where the frame leaves these oplines, or is about to return or yield
  uint32_t iterations;     // of any one loop; the rest is left to RecordingHost::run_loop
  uint32_t idle_oplines;   // it also ends once this many oplines in a row have taught nothing
  const vm::Opline* root;  // a loop with this head is not handed over, but ends it
};

// What the recorder does with the parts of a program that it has seen enough of.
struct RecordingHost {
  // Runs a loop of the current frame from its head, compiled if possible. Gives the opline that the then current frame
  // goes on at; null if the frame has returned; `head` itself if it did nothing.
  const vm::Opline* (*run_loop)(Profile& profile, vm::Frame* frame, uint32_t head);
  // `depth` counts the frames that are being recorded.
  void (*on_recorded)(const Profile& profile, const vm::Instr& instr, uint32_t depth);
};

// Gives the opline at which the then current frame goes on, null if `frame` has returned, or the halt op if it has
// yielded. It holds nothing that needs cleaning up, so a fatal error may jump across it and a fiber may suspend in it.
const vm::Opline* record(Profiles& profiles, const RecordingHost& host, vm::Frame* frame, const vm::Opline* opline,
                         const RecordingPlan& plan);

}  // namespace tj::jit
