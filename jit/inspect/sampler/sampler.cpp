#include "jit/inspect/sampler/sampler.h"

#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "jit/backend/unwinding.h"
#include "jit/inspect/common/owners.h"
#include "jit/inspect/sampler/sample_clock.h"
#include "jit/inspect/sampler/time_profile.h"
#include "jit/runtime/state.h"
#include "vm/abi/handlers.h"
#include "vm/bytecode/call_stack.h"
#include "vm/helpers/arrays.h"
#include "vm/hooks/signals.h"

namespace tj::jit {

// Making it allocates, so start_sampling() uses it before the first signal can come.
struct Sampler {
  bool is_sampling = false;
  // A sample has to recognise the routines and to unwind through them.
  Routines routines{};
  decltype(frames_of(routines)) routine_frames{};
  // A thread is sampled by its own processor time.
  SampleClock clock;
  uint64_t last_sample_at = 0;  // This is in nanoseconds of that time.
  uint64_t samples = 0;
};

struct SampleSignal {
  uint32_t sampled_threads = 0;
  struct sigaction previous_action {};
};

namespace {

// It is ignored by default, so a stray one harms neither a program that takes this one's place nor a script that
// resets its handlers. SIGPROF is PHP's time limit.
constexpr int kSignal = SIGURG;
constexpr int kMostFrames = 200;
// Reading a PHP stack takes several system calls for each frame.
constexpr uint64_t kSamplesPerStack = 5;

Sampler& sampler() { return *inspected_thread().sampler; }

uint64_t processor_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

struct NativeStack {
  int depth = 0;  // from the interrupted frame on
  std::optional<Activity> activity;
  const SampledCode* code = nullptr;
  const uint8_t* address = nullptr;  // in `code`
  bool is_inside = false;            // rather than in something that it has called
  int depth_below_interpreter = 0;
  uintptr_t opline = 0;

  bool find_region(const uint8_t* at) {
    address = at;
    return (code = time_profile()->code.find(at)) != nullptr;
  }
};

uintptr_t value_of(_Unwind_Context* frame, uint8_t reg) {
  return reg == frame_convention().stack_pointer ? _Unwind_GetCFA(frame) : _Unwind_GetGR(frame, reg);
}

[[gnu::no_sanitize_address]] const uint8_t* call_before(uintptr_t return_slot) {
  return *reinterpret_cast<const uint8_t* const*>(return_slot) - 1;
}

void leave_routine(NativeStack& stack, const RoutineFrame& routine, _Unwind_Context* frame, bool is_interrupted) {
  if (routine.start == sampler().routines.leave || routine.start == sampler().routines.uncompiled)
    return;  // they run the interpreter
  // The origin of a call aside says what it is for.
  if (!stack.activity && routine.start < sampler().routines.call_aside)
    stack.activity = routine.start == sampler().routines.exit ? Activity::Exit : Activity::Helper;
  if (!is_interrupted) stack.find_region(call_before(value_of(frame, routine.base) + routine.offset - sizeof(void*)));
}

// The walk also ends by itself at code without unwind tables, such as a counting stub.
_Unwind_Reason_Code visit(_Unwind_Context* frame, void* any_stack) {
  NativeStack& stack = *static_cast<NativeStack*>(any_stack);
  int is_interrupted = 0;
  const auto* next = reinterpret_cast<const uint8_t*>(_Unwind_GetIPInfo(frame, &is_interrupted));
  if (next == nullptr) return _URC_END_OF_STACK;
  if (stack.depth == 0 && is_interrupted == 0) return _URC_NO_REASON;
  const uint8_t* address = is_interrupted != 0 ? next : next - 1;
  if (stack.find_region(address)) {
    stack.is_inside = is_interrupted != 0;
    // The time that a mispredicted call loses shows at its target.
    if (stack.code->is_prologue && next == stack.code->start && !stack.find_region(call_before(_Unwind_GetCFA(frame))))
      stack.find_region(address);
    return _URC_END_OF_STACK;
  }
  for (const RoutineFrame& routine : sampler().routine_frames) {
    if (address < routine.start || address >= routine.end) continue;
    leave_routine(stack, routine, frame, is_interrupted != 0);
    return _URC_END_OF_STACK;
  }
  const auto* function = reinterpret_cast<const void*>(_Unwind_GetRegionStart(frame));
  const vm::Landmarks engine = vm::landmarks();
  if (function == engine.array_copier || function == reinterpret_cast<const void*>(vm::copy_array))
    stack.activity = Activity::ArrayCopy;
  if (function == engine.cycle_collector) stack.activity = Activity::Collector;
  if (function == reinterpret_cast<const void*>(compile)) stack.activity = Activity::Compiler;
  stack.opline = value_of(frame, vm::kOplineRegister);
  if (function == engine.interpreter) stack.depth_below_interpreter = stack.depth;
  const bool is_done = function == engine.interpreter || stack.activity == Activity::Compiler;
  return is_done || ++stack.depth == kMostFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void add_region_sample(const NativeStack& stack, uint64_t nanoseconds) {
  const SampledCode::Span& span = stack.code->span_at(stack.address);
  stack.code->region->time.add(nanoseconds);
  if (Listing* listing = stack.code->listing.get(); listing != nullptr && span.block < listing->time.size())
    listing->time[span.block].add(nanoseconds);
  if (stack.is_inside) return time_profile()->add_sample(span.line, span.inside, {}, nanoseconds);
  if (stack.activity) return time_profile()->add_sample(span.line, *stack.activity, span.detail, nanoseconds);
  const auto frame = span.may_call_builtin ? vm::sample_frame(0) : std::nullopt;
  if (frame && !frame->builtin.empty())
    return time_profile()->add_sample(span.line, Activity::Builtin, frame->builtin, nanoseconds);
  time_profile()->add_sample(span.line, span.below, span.detail, nanoseconds);
}

// Whether it is work that compiled code would have too. Most handlers are functions that the interpreter calls, but
// those that free values are part of it.
bool is_helper(const NativeStack& stack, vm::Opcode opcode) {
  using enum vm::Opcode;
  const bool frees = opcode == Assign || opcode == Free || opcode == FeFree || opcode == Return || opcode == UnsetCv;
  return stack.depth_below_interpreter > (frees ? 0 : 1);
}

void add_sample(uint64_t nanoseconds) {
  if (time_profile()->is_locked()) return time_profile()->add_sample(nullptr, Activity::Compiler, {}, nanoseconds);
  NativeStack stack;
  _Unwind_Backtrace(visit, &stack);
  if (stack.code != nullptr) return add_region_sample(stack, nanoseconds);
  const bool has_frames =
      !stack.activity || stack.activity == Activity::ArrayCopy || stack.activity == Activity::Collector;
  const auto frame = has_frames ? vm::sample_frame(stack.opline) : std::nullopt;
  if (!frame) return time_profile()->add_sample(nullptr, stack.activity.value_or(Activity::Other), {}, nanoseconds);
  LineProfile* line = &time_profile()->line({frame->file, frame->function, frame->first_line}, frame->line);
  if (!frame->builtin.empty())
    return time_profile()->add_sample(line, stack.activity.value_or(Activity::Builtin), frame->builtin, nanoseconds);
  const auto [activity, detail] =
      work_of(frame->opcode, is_helper(stack, frame->opcode) ? Activity::Helper : Activity::Interpreter);
  time_profile()->add_sample(line, stack.activity.value_or(activity), detail, nanoseconds);
}

// The engine's current frame lags behind compiled code. It may be that of a caller of the sampled function, or of a
// callee that has returned.
void add_stack(uint64_t nanoseconds) {
  constexpr ptrdiff_t kMostReturned = 2;
  const FunctionKey* sampled = time_profile()->function_of_last_sample();
  if (sampled == nullptr) return;
  std::array<const FunctionKey*, kMostFrames> stack{sampled};
  auto* end = stack.data() + 1;
  for (auto frame = vm::sample_frame(0); frame && end != stack.data() + stack.size();) {
    *end++ = time_profile()->line({frame->file, frame->function, frame->first_line}, frame->line).function;
    frame = frame->caller != nullptr ? vm::sample_frame(0, frame->caller) : std::nullopt;
  }
  auto* own = std::find(stack.data() + 1, end, sampled);
  const bool has_frame = own != end && own - stack.data() <= 1 + kMostReturned;
  time_profile()->add_stack(CallStack(has_frame ? own : stack.data(), end), nanoseconds);
}

// A sample stands for all the processor time since the last, which includes the kernel's but not this handler's.
void on_signal(int /*signal*/) {
  if (!the_inspected_thread.exists() || time_profile() == nullptr) return;
  const int error = errno;
  const uint64_t nanoseconds = processor_nanoseconds() - sampler().last_sample_at;
  add_sample(nanoseconds);
  if (settings().profile == ProfileMode::Full && ++sampler().samples % kSamplesPerStack == 0) add_stack(nanoseconds);
  sampler().clock.ask_for_next();
  sampler().last_sample_at = processor_nanoseconds();
  errno = error;
}

void take_signal() {
  const std::lock_guard lock(inspected_process().lock);
  SampleSignal& signal = *inspected_process().sample_signal;
  if (signal.sampled_threads++ != 0) return;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  // PHP's handler for the time limit may never return.
  sigfillset(&action.sa_mask);
  sigaction(kSignal, &action, &signal.previous_action);
  vm::watch_signal_claims(kSignal, stop_sampling);
}

void give_signal_back() {
  const std::lock_guard lock(inspected_process().lock);
  SampleSignal& signal = *inspected_process().sample_signal;
  if (--signal.sampled_threads != 0) return;
  vm::stop_watching_signal_claims();
  sigaction(kSignal, &signal.previous_action, nullptr);
}

void start_clock() {
  sampler().clock.start(kSignal, settings().profile == ProfileMode::Full);
  sampler().last_sample_at = processor_nanoseconds();
}

}  // namespace

void start_sampling() {
  // The unwinder sets itself up at its first use, which must not be in a signal handler.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_NO_REASON; }, nullptr);
  sampler().last_sample_at = processor_nanoseconds();
  sampler().is_sampling = true;
  inspected_thread().time_profile = new TimeProfile;
  take_signal();
  start_clock();
}

void restart_sampling() {
  sampler().clock.abandon();
  time_profile()->forget_counts();
  if (sampler().is_sampling) start_clock();
}

void stop_sampling() {
  if (!std::exchange(sampler().is_sampling, false)) return;
  sampler().clock.stop();
  give_signal_back();
}

void sample_through(const Routines& shared) {
  const TimeProfile::Lock lock(*time_profile());
  sampler().routines = shared;
  sampler().routine_frames = frames_of(shared);
}

}  // namespace tj::jit
