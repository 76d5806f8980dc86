// Rule: wherever the engine may look at the frames, it finds what the interpreter would have put there.
//
// A call brings memory up to date first, with materialise(). An exit takes a snapshot of the difference instead, and
// pays for it only if it is taken. A variable whose live range has ended is left out of both, unless it is counted:
// in `$t = $a + 1; return f($t * 2);` nothing ever stores $t.
#include "jit/frames/frames.h"

#include <utility>

#include "jit/frames/type_tests.h"
#include "vm/bytecode/classes.h"
#include "vm/helpers/collector.h"

namespace tj::jit {
namespace {

using Content = Shadow::Content;
using Kind = Shadow::Kind;

}  // namespace

void Frames::push(const FrameState& frame) {
  ir::require(env_.frames.size() < kGlobalsFrame, "frames can be numbered");
  env_.frames.push_back(frame);
  changed();
}

void Frames::pop() {
  env_.erase(key_of(top_number(), 0), key_of(top_number() + 1, 0));
  env_.frames.pop_back();
  changed();
}

VariableSet Frames::dead_variables(uint32_t frame_number) {
  if (frame_number == kGlobalsFrame || !frame(frame_number).is_running) return 0;
  const uint32_t count = frame(frame_number).profile->code.variable_count;
  return ~frame(frame_number).live & (count < kTrackedVariables ? (VariableSet{1} << count) - 1 : ~VariableSet{0});
}

bool Frames::is_dead(SlotKey key) {
  const uint32_t number = vm::frame_at::slot_number(offset_of(key));
  return is_variable(key) && number < kTrackedVariables && (dead_variables(frame_of(key)) >> number & 1) != 0;
}

void Frames::retire_dead() {
  uint32_t number = kGlobalsFrame;
  VariableSet dead = 0;
  for (Shadow& shadow : env_.shadows) {
    const Value& value = shadow.value;
    if (shadow.kind != Kind::Slot || (!value.tag && !value.payload)) continue;
    if (std::exchange(number, frame_of(shadow.key)) != frame_of(shadow.key)) dead = dead_variables(number);
    const uint32_t variable = vm::frame_at::slot_number(offset_of(shadow.key));
    if (variable >= kTrackedVariables || (dead >> variable & 1) == 0) continue;
    // Even a string's count shows, in debug_zval_dump().
    if (may_be_counted(b_.graph(), value)) continue;
    const bool memory_will_do = shadow.content == Content::Inert;
    shadow.value = {.tag = memory_will_do ? ir::Ref{} : fixed_tag(b_, vm::kUndef),
                    .types = memory_will_do ? vm::kUncounted : vm::kUndef};
  }
}

void Frames::materialise() {
  retire_dead();
  for (Shadow& shadow : env_.shadows) store(shadow);
}

void Frames::spill_variables() {
  materialise();
  const uint32_t count = current().profile->code.variable_count;
  forget_between(here(vm::frame_at::slot(0)), here(vm::frame_at::slot(count)));
}

// Nothing that a callee does can read such a variable, or depend on who holds an object that is in no cycle.
bool Frames::may_hide(const Shadow& shadow) {
  const Value& value = shadow.value;
  if (!value.is(vm::kObject) || value.exact_class == nullptr || !shadow.payload_lags()) return false;
  return b_.graph()[value.payload].op == ir::Op::Allocate && is_variable(shadow.key) &&
         !is_read_after_fatal_error(shadow.key) && vm::holds_only_scalars(value.exact_class);
}

void Frames::materialise_for_call() {
  retire_dead();
  for (Shadow& shadow : env_.shadows) {
    if (!may_hide(shadow)) {
      store(shadow);
      continue;
    }
    settle(shadow);
    if (std::exchange(shadow.content, Content::Inert) != Content::Inert) store_tag(shadow, fixed_tag(b_, vm::kNull));
  }
}

void Frames::forget_after_call() {
  const ir::Graph& graph = b_.graph();
  const auto keep_if_floating = [&](ir::Ref& ref) {
    if (ref && !graph.is_floating(ref)) ref = {};
  };
  const SlotKey opline = here(vm::frame_at::kOpline);
  std::erase_if(env_.shadows, [&](const Shadow& shadow) {
    const bool is_rope = shadow.kind == Kind::Word && frame_of(shadow.key) != kGlobalsFrame &&
                         offset_of(shadow.key) >= vm::frame_at::kFirstSlot;
    return shadow.key == opline || is_rope || (is_exposed(frame_of(shadow.key)) && is_variable(shadow.key));
  });
  for (Shadow& shadow : env_.shadows) {
    if (!shadow.is_stored() || frame_of(shadow.key) == kGlobalsFrame || may_hide(shadow)) continue;
    for (ir::Ref* ref : {&shadow.value.tag, &shadow.value.payload, &shadow.stored_tag, &shadow.stored_payload})
      keep_if_floating(*ref);
  }
  changed();
}

ir::Ref Frames::report_suspect(SlotKey key) {
  Shadow& shadow = slot(key);
  store(shadow);
  shadow.value.is_unreported = false;
  changed();
  return b_.emit({.op = ir::Op::Call,
                  .type = ir::Type::Int,
                  .imm = reinterpret_cast<int64_t>(vm::report_if_suspect),
                  .alias = ir::kRefcounts,
                  .name = "vm::report_if_suspect"},
                 {address(key)});
}

ir::SnapshotId Frames::snapshot(const Resumption& resumption, std::span<const Value> releases) {
  retire_dead();
  ir::Vector<Deferred>& deferred = plans_.deferred;
  const auto first = static_cast<uint32_t>(deferred.size());
  for (const Shadow& shadow : env_.shadows) {
    const Value& value = shadow.value;
    const int32_t offset = offset_of(shadow.key);
    if (shadow.payload_lags()) {
      deferred.push_back(
          {shadow.kind == Kind::Half ? Action::Store32 : Action::Store64, offset, base_of(shadow.key), value.payload});
    }
    if (shadow.tag_lags())
      deferred.push_back({Action::Store32, offset + vm::zval_at::kTag, base_of(shadow.key), value.tag});
    if (is_borrowed(value)) deferred.push_back({Action::Retain, 0, value.tag, value.payload});
    if (shadow.is_unreported()) deferred.push_back({Action::Report, offset, base_of(shadow.key), {}});
  }
  for (const Value& value : releases) deferred.push_back({Action::Release, 0, value.tag, value.payload});
  return plans_.add(b_.graph(), resumption, first);
}

Edge Frames::suspend() { return {b_.block(), std::move(env_)}; }

void Frames::resume(Edge&& edge) {
  env_ = std::move(edge.environment);
  b_.enter(edge.block);
  changed();
}

void Frames::require_in_memory() {
  for (const Shadow& shadow : env_.shadows) {
    // The VM stack may be left higher than it is while a frame ends: the caller sets it next.
    if (current().has_ended && shadow.key != key_of(kGlobalsFrame, vm::layout().current_frame)) continue;
    const bool lags = shadow.tag_lags() || shadow.payload_lags();
    ir::require(!lags || may_hide(shadow), "no slot lags at a call that runs PHP");
    ir::require(!is_borrowed(shadow.value), "no value is borrowed at a call that runs PHP");
  }
}

void Frames::require_nothing_outstanding() {
  for (const Shadow& shadow : env_.shadows) {
    // Opcache leaves a temporary unfreed where it knows that it is not counted.
    if (current().has_ended && !is_variable(shadow.key)) continue;
    ir::require(!is_borrowed(shadow.value), "no loan is dropped on a way out of the region");
    ir::require(!shadow.is_unreported(), "no suspect goes unreported on a way out of the region");
  }
}

}  // namespace tj::jit
