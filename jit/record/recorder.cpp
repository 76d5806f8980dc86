#include "jit/record/recorder.h"

#include <algorithm>
#include <array>

#include "jit/record/observe.h"
#include "vm/abi/handlers.h"
#include "vm/bytecode/classes.h"
#include "vm/helpers/frames.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Callees are recorded too, since they may be inlined, but only so far down and for so long.
constexpr uint32_t kMostDepth = 8;
constexpr uint32_t kMostCalleeSteps = 1000;
constexpr uint32_t kWellKnownCalls = 40;
constexpr uint32_t kMostSteps = 100'000;
// A long body is mostly one path, which a few iterations show as well as many.
constexpr uint32_t kMostLoopSteps = 4000;
constexpr uint32_t kFewestIterations = 6;

bool ends_frame(Opcode opcode) {
  using enum Opcode;
  return opcode == Return || opcode == ReturnByRef || opcode == GeneratorReturn || opcode == GeneratorCreate ||
         opcode == Yield || opcode == YieldFrom;
}

class Recorder {
 public:
  Recorder(Profiles& profiles, const RecordingHost& host, const RecordingPlan& plan)
      : profiles_(profiles), host_(host), plan_(plan) {}

  const vm::Opline* run(vm::Frame* base, const vm::Opline* opline);

 private:
  struct Level {
    vm::Frame* frame;
    Profile* profile;
    uint32_t first_step;
  };

  Level& top() { return levels_[depth_ - 1]; }
  void find_levels(vm::Frame* base);
  const vm::Opline* follow(const vm::Opline* opline);
  const vm::Opline* enter_callee(const vm::Opline* opline);
  const vm::Opline* finish_top(const vm::Opline* opline);
  bool has_iterated_enough(const vm::Opline* head);

  Profiles& profiles_;
  const RecordingHost& host_;
  const RecordingPlan& plan_;
  std::array<Level, 64> levels_{};  // an exit may have left more inlined frames than the recorder would enter
  uint32_t depth_ = 0;
  uint32_t steps_ = 0;
  struct Visits {
    const vm::Opline* head;
    uint32_t count;
    uint32_t first_step;
  };
  std::array<Visits, 16> visits_{};
};

// Leaves no level if the frames are more than it can hold.
void Recorder::find_levels(vm::Frame* base) {
  depth_ = 0;
  for (vm::Frame* frame = vm::current_frame();; frame = vm::caller_of(frame)) {
    if (depth_ == levels_.size()) {
      depth_ = 0;
      return;
    }
    levels_[depth_++] = {frame, &profiles_.of(vm::function_of(frame)), steps_};
    if (frame == base) break;
  }
  std::reverse(levels_.begin(), levels_.begin() + depth_);
}

const vm::Opline* Recorder::finish_top(const vm::Opline* opline) {
  --depth_;
  return vm::run_entered_frames(top().frame, opline);
}

const vm::Opline* Recorder::enter_callee(const vm::Opline* opline) {
  vm::Frame* callee = vm::current_frame();
  const vm::Function* function = vm::function_of(callee);
  if (depth_ < kMostDepth && vm::describe(function).is_ordinary && !vm::describe(function).name.empty()) {
    Profile& profile = profiles_.of(function);
    Observer(profiles_, profile, callee).arguments();
    const bool is_well_known = profile.site(profile.code.body_start).count >= kWellKnownCalls;
    if (!profile.code.is_generator && !profile.is_excluded && !is_well_known) {
      levels_[depth_++] = {callee, &profile, steps_};
      return opline;
    }
  }
  return vm::run_entered_frames(top().frame, opline);
}

// Keeps the levels in step with the engine after one handler.
const vm::Opline* Recorder::follow(const vm::Opline* opline) {
  const vm::Frame* current = vm::current_frame();
  if (current == top().frame) return opline;
  if (depth_ > 1 && current == levels_[depth_ - 2].frame) {
    --depth_;
    return opline;
  }
  return enter_callee(opline);
}

bool Recorder::has_iterated_enough(const vm::Opline* head) {
  Visits& visits = visits_[reinterpret_cast<uintptr_t>(head) / 32 % visits_.size()];
  if (visits.head != head) visits = {head, 0, steps_};
  return ++visits.count > plan_.iterations ||
         (visits.count > kFewestIterations && steps_ - visits.first_step > kMostLoopSteps);
}

const vm::Opline* Recorder::run(vm::Frame* base, const vm::Opline* opline) {
  find_levels(base);
  uint32_t lessons = profiles_.lessons();
  uint32_t learned_at_step = 0;
  for (; depth_ != 0 && steps_ < kMostSteps && steps_ - learned_at_step <= plan_.idle_oplines; ++steps_) {
    if (vm::is_exception_op(opline)) break;
    if (depth_ > 1 && steps_ - top().first_step > kMostCalleeSteps) {
      opline = finish_top(opline);
      continue;
    }
    const auto [frame, profile, first_step] = top();
    const vm::Instr instr = profile->code.decode(profile->code.index_of(opline));
    if (depth_ == 1 && !plan_.range.contains(instr.index)) break;
    Observer observer(profiles_, *profile, frame);
    if (steps_ == 0 && instr.index <= profile->code.body_start && !profile->flow.is_loop_head(instr.index))
      observer.arguments();

    if (profile->flow.is_loop_head(instr.index)) {
      observer.loop_header(instr.index);
      if (has_iterated_enough(opline)) {
        profile->loop_to_change(instr.index).is_well_recorded = true;
        if (depth_ == 1 && opline == plan_.root) break;
        const vm::Opline* next = host_.run_loop(*profile, frame, instr.index);
        if ((next == nullptr && depth_ == 1) || next == vm::layout().halt) return next;
        if (next != opline || vm::current_frame() != frame) {
          opline = next != nullptr ? next : vm::finish_returned(frame);
          find_levels(base);
          continue;
        }
      }
    }

    observer.before(instr);
    host_.on_recorded(*profile, instr, depth_);
    if (depth_ == 1 && ends_frame(instr.opcode)) break;
    // With an exception to rethrow, this unwinds the frame at once.
    if (instr.opcode == Opcode::FastRet && depth_ == 1 && vm::finally_rethrows(frame, instr)) break;

    const vm::Frame* call_before = vm::pending_call(frame);
    opline = vm::step(frame, opline);
    if (!vm::is_exception_op(opline)) observer.after(instr, opline, call_before);
    opline = follow(opline);
    if (profiles_.lessons() != lessons) learned_at_step = steps_;
    lessons = profiles_.lessons();
  }
  return opline;
}

}  // namespace

const vm::Opline* record(Profiles& profiles, const RecordingHost& host, vm::Frame* frame, const vm::Opline* opline,
                         const RecordingPlan& plan) {
  return Recorder(profiles, host, plan).run(frame, opline);
}

}  // namespace tj::jit
