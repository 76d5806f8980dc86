// Reading live frames, and running and ending them as the engine would.
#pragma once

#include <cstdint>

#include "vm/bytecode/bytecode.h"

namespace tj::vm {

Frame* current_frame();
const Function* function_of(const Frame* frame);
Frame* caller_of(const Frame* frame);
const Opline* saved_opline(const Frame* frame);
void save_opline(Frame* frame, const Opline* opline);
const Frame* pending_call(const Frame* frame);
bool is_closure_call(const Frame* call);
int64_t bytes_to_stack_top(const Frame* frame);
uint32_t argument_count(const Frame* frame);
const Class* called_class(const Frame* frame);
const Object* this_of(const Frame* frame);
const Zval* slot_of(const Frame* frame, uint32_t offset);

// Whether a FAST_RET is about to throw again what its finally block caught.
bool finally_rethrows(const Frame* frame, const Instr& fast_ret);
bool exception_is_pending();
bool is_exception_op(const Opline* opline);
// Makes the frame handle the pending exception, and gives the opline that does so.
const Opline* rethrow(Frame* frame);
// Handles it in the current frame, which goes to its `catch` or, if it has no `try` there, ends. Gives the next opline.
const Opline* unwind_frame(Frame* frame);

// A frame has *returned* once its result is written, its variables are released and its caller is the current
// frame. What is left is the caller's to do: to release $this or the closure, to pop it, and to rethrow.
// For a generator's frame, a yield stands in for that.

// Interprets from `opline`, which belongs to the current frame, until `frame` has returned. The engine then releases
// the frame's closure, and the frame's flag for it is cleared. A second count would be simpler, but the cycle collector
// could not account for it, and would keep a fiber that is suspended above the frame alive.
void run_until_returned(Frame* frame, const Opline* opline);
// Does the caller's part for a frame that it called itself, and gives the opline at which it goes on.
const Opline* pop_returned(Frame* frame);
// Does the caller's part for the interpreter, and gives the opline at which that goes on.
const Opline* finish_returned(Frame* frame);
// Runs one opline, and any frame that it enters. Gives the next opline of `frame`.
const Opline* run_opline(Frame* frame, const Opline* opline);
// Does the rest of run_opline(), after the opline's handler has given `next`.
const Opline* run_entered_frames(Frame* frame, const Opline* next);
// Makes a call's frame ready to run, once its caller and its result's place are set. Gives its first opline.
const Opline* start_frame(Frame* call);

// Gives the function's run-time cache, and makes one if it has none yet.
void** run_time_cache(Function* function);
// For a function that outlives the request: where Layout::request_pointers has its run-time cache, and its size.
struct CacheSlot {
  int32_t offset;
  uint32_t bytes;
};
CacheSlot cache_slot(const Function* function);
void* make_run_time_cache(int64_t offset, uint64_t bytes);

// For a returning frame.
void release_extras(Frame* frame);

}  // namespace tj::vm
