#include "jit/frames/frames.h"

#include <utility>

#include "jit/frames/type_tests.h"
#include "vm/bytecode/classes.h"
#include "vm/helpers/collector.h"

namespace tj::jit {
namespace {

using Content = Shadow::Content;
using Kind = Shadow::Kind;

ir::AliasSet alias_of(SlotKey key) { return frame_of(key) == kGlobalsFrame ? alias::kGlobals : alias::kFrames; }

}  // namespace

ir::Ref Frames::base_of(SlotKey key) {
  return frame_of(key) == kGlobalsFrame ? b_.address(ir::Lifetime::Engine, vm::layout().globals)
                                        : frame(frame_of(key)).base;
}

Shadow& Frames::insert(const Shadow& shadow) {
  const auto place = env_.lower_bound(shadow.key);
  if (place != env_.shadows.end() && place->key == shadow.key) return *place = shadow;
  return *env_.shadows.insert(place, shadow);
}

bool Frames::is_variable(SlotKey key) {
  if (frame_of(key) == kGlobalsFrame || offset_of(key) < vm::frame_at::kFirstSlot) return false;
  const FrameState& owner = frame(frame_of(key));
  return owner.is_running && vm::frame_at::slot_number(offset_of(key)) < owner.profile->code.variable_count;
}

bool Frames::is_exposed(uint32_t frame_number) {
  return frame_number != kGlobalsFrame && frame(frame_number).is_running &&
         frame(frame_number).profile->code.has_exposed_variables;
}

bool Frames::is_read_after_fatal_error(SlotKey key) {
  const vm::Code& code = frame(frame_of(key)).profile->code;
  return code.has_exposed_variables || code.is_generator ||
         vm::frame_at::slot_number(offset_of(key)) < code.parameter_count;
}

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

ir::Ref Frames::word(SlotKey key, Kind kind) {
  Shadow* shadow = find(key);
  if (shadow == nullptr || shadow->kind != kind) shadow = &insert({.key = key, .kind = kind});
  load(*shadow, true);
  return shadow->value.payload;
}

void Frames::set_word(SlotKey key, ir::Ref value, Kind kind) {
  Shadow* shadow = find(key);
  if (shadow == nullptr || shadow->kind != kind) shadow = &insert({.key = key, .kind = kind});
  shadow->value.payload = value;
  changed();
}

void Frames::assume_word(SlotKey key, ir::Ref value, Kind kind) {
  insert({.key = key, .kind = kind, .value = {.payload = value}, .stored_payload = value});
  changed();
}

Shadow& Frames::slot(SlotKey key, vm::TypeSet assumed) {
  Shadow* shadow = find(key);
  if (shadow != nullptr && (shadow->kind == Kind::Slot || shadow->kind == Kind::Holder)) return *shadow;
  const ir::Ref tag = fixed_tag(b_, assumed);
  const Content content = vm::is_subset(assumed, vm::kUncounted) ? Content::Inert : Content::Counted;
  return insert({.key = key, .content = content, .value = {.tag = tag, .types = assumed}, .stored_tag = tag});
}

void Frames::load(Shadow& shadow, bool with_payload) {
  Value& value = shadow.value;
  const int32_t offset = offset_of(shadow.key);
  if (shadow.kind == Kind::Slot && !value.tag) {
    value.tag = shadow.stored_tag =
        b_.load(ir::Width::U32, base_of(shadow.key), offset + vm::zval_at::kTag, alias::kFrames);
  }
  if (!with_payload || value.payload || (shadow.kind == Kind::Slot && !value.has_payload())) return;
  const ir::Width width = shadow.kind == Kind::Half ? ir::Width::U32 : payload_width(value.types);
  value.payload = shadow.stored_payload = b_.load(width, base_of(shadow.key), offset, alias_of(shadow.key));
  name(shadow.key, value);
}

void Frames::name(SlotKey key, const Value& value) {
  if (!value.payload || b_.graph().is_floating(value.payload) || !is_variable(key)) return;
  const char*& label = b_.graph()[value.payload].name;
  if (label == nullptr)
    label = frame(frame_of(key)).profile->code.variable_name(vm::frame_at::slot_number(offset_of(key)));
}

Value Frames::peek(SlotKey key, vm::TypeSet assumed) {
  Shadow& shadow = slot(key, assumed);
  load(shadow, false);
  return shadow.value;
}

Value Frames::find_ssa_var(SlotKey key, vm::TypeSet assumed) {
  Shadow& shadow = slot(key, assumed);
  load(shadow, true);
  return shadow.value;
}

void Frames::refine(Value value, vm::TypeSet types) {
  if (b_.graph().is_floating(value.tag)) return;
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.tag != value.tag || !shadow.value.may_be(types) || shadow.value.is(types)) continue;
    const bool tag_is_stored = !shadow.tag_lags();
    const bool payload_is_stored = !shadow.payload_lags();
    // A float is better loaded afresh than moved from a general register.
    if (payload_is_stored && (shadow.value.types & types) == vm::kDouble) shadow.value.payload = {};
    shadow.value = narrowed(b_, shadow.value, types);
    if (payload_is_stored) shadow.stored_payload = shadow.value.payload;
    if (tag_is_stored) shadow.stored_tag = shadow.value.tag;
    if (tag_is_stored && shadow.value.is(vm::kUncounted)) shadow.content = Content::Inert;
  }
}

void Frames::refine_declared_class(const Value& value, const vm::String* name) {
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.payload == value.payload && shadow.value.tag == value.tag) shadow.value.declared_class = name;
  }
}

void Frames::refine_class(ir::Ref object, const vm::Class* type) {
  if (!object) return;
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.payload == object && shadow.value.is(vm::kObject)) shadow.value.exact_class = type;
  }
  for (FrameState& state : env_.frames) {
    if (state.self == object) state.self_class = type;
  }
}

void Frames::put(SlotKey key, Value value) {
  ir::require(value.tag && (value.payload || !value.has_payload()), "a slot gets a whole value");
  if (value.lender == kLentBriefly || value.lender == key) value = own_for(key, value);
  const bool is_cv = is_variable(key);
  if (!is_cv) env_.erase(key, key + vm::zval_at::kSize);
  Shadow& shadow = slot(key);
  shadow.value = value;
  changed();
  if (!is_cv) return;

  shadow.value.is_unreported = false;
  name(key, value);
  const uint32_t number = vm::frame_at::slot_number(offset_of(key));
  if (number < kTrackedVariables) frame(frame_of(key)).live |= VariableSet{1} << number;
  if (shadow.content != Content::Counted || !is_read_after_fatal_error(key)) return;
  if (is_borrowed(value)) {
    store_tag(shadow, fixed_tag(b_, vm::kNull));
    shadow.content = Content::Inert;
  } else {
    store(shadow);
  }
}

Value Frames::vacate(SlotKey key, vm::TypeSet assumed) {
  Value value =
      may_be_counted(b_.graph(), slot(key, assumed).value) || !is_variable(key) ? find_ssa_var(key) : slot(key).value;
  for (Shadow& other : env_.shadows) {
    if (other.value.lender != key) continue;
    if (is_borrowed(value)) {
      other.value.lender = value.lender;
    } else if (other.value.payload == value.payload && other.value.tag == value.tag) {
      // The count changes hands.
      other.value.lender = kOwned;
      other.value.is_unreported = !is_variable(other.key) && other.value.may_be(kCollectable);
      value.lender = other.key;
    } else {
      settle(other);
    }
  }
  if (is_variable(key)) {
    slot(key).value = {.tag = fixed_tag(b_, vm::kUndef), .types = vm::kUndef};
  } else {
    env_.erase(key, key + (offset_of(key) == kHolderOffset ? 1 : vm::zval_at::kSize));
  }
  changed();
  return value;
}

void Frames::hold(SlotKey holder, const Value& value) {
  insert({.key = holder, .kind = Kind::Holder, .value = value.lender == kLentBriefly ? own(value) : value});
  changed();
}

void Frames::rule_out(SlotKey key, vm::TypeSet types) {
  Value& value = slot(key).value;
  if (!value.tag) value.types &= ~types;
}

void Frames::forget(SlotKey key) {
  env_.erase(
      key,
      key + (offset_of(key) < vm::frame_at::kFirstSlot || frame_of(key) == kGlobalsFrame ? 1 : vm::zval_at::kSize));
  changed();
}

void Frames::assume(SlotKey key, const Value& value) {
  const Content content = value.is(vm::kUncounted) ? Content::Inert : Content::Counted;
  insert({.key = key, .content = content, .value = value, .stored_tag = value.tag, .stored_payload = value.payload});
  changed();
}

bool Frames::is_borrowed(const Value& value) const {
  return value.lender != kOwned && may_be_counted(b_.graph(), value);
}

Value Frames::retain(Value value, int64_t flags) {
  if (is_borrowed(value))
    b_.emit({.op = ir::Op::Retain, .imm = flags, .alias = ir::kRefcounts}, {value.tag, value.payload});
  value.lender = kOwned;
  return value;
}

Value Frames::own(const Value& value) { return retain(value, 0); }
Value Frames::own_as_temporary(const Value& value) { return retain(value, ir::kForTemporary); }

Value Frames::own_for(SlotKey key, const Value& value) {
  return is_variable(key) || offset_of(key) == kHolderOffset ? own(value) : own_as_temporary(value);
}

void Frames::settle(Shadow& shadow) {
  if (shadow.value.lender == kOwned) return;
  shadow.value = own_for(shadow.key, shadow.value);
  changed();
}

void Frames::settle_lent_by(Lender lender, unsigned types) {
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.lender == lender && shadow.value.may_be(types)) settle(shadow);
  }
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

void Frames::store_tag(Shadow& shadow, ir::Ref tag) {
  b_.store(ir::Width::U32, base_of(shadow.key), offset_of(shadow.key) + vm::zval_at::kTag, tag, alias::kFrames);
  shadow.stored_tag = tag;
  changed();
}

void Frames::store_payload(Shadow& shadow) {
  const ir::Width width = shadow.kind == Kind::Half ? ir::Width::U32 : payload_width(shadow.value.types);
  b_.store(width, base_of(shadow.key), offset_of(shadow.key), shadow.value.payload, alias_of(shadow.key));
  shadow.stored_payload = shadow.value.payload;
  changed();
}

void Frames::store(Shadow& shadow) {
  settle(shadow);
  if (shadow.payload_lags()) store_payload(shadow);
  if (shadow.tag_lags()) store_tag(shadow, shadow.value.tag);
  shadow.content = may_be_counted(b_.graph(), shadow.value) ? Content::Counted : Content::Inert;
}

bool Frames::is_dead(SlotKey key) {
  if (!is_variable(key)) return false;
  const uint32_t number = vm::frame_at::slot_number(offset_of(key));
  return number < kTrackedVariables && (frame(frame_of(key)).live >> number & 1) == 0;
}

void Frames::retire_dead() {
  for (Shadow& shadow : env_.shadows) {
    const Value& value = shadow.value;
    if (shadow.kind != Kind::Slot || (!value.tag && !value.payload) || !is_dead(shadow.key)) continue;
    // Nothing can tell when a string is freed.
    if (may_be_counted(b_.graph(), value) && !(is_borrowed(value) && value.is(vm::kString | vm::kUncounted))) continue;
    const bool memory_will_do = shadow.content == Content::Inert;
    shadow.value = {.tag = memory_will_do ? ir::Ref{} : fixed_tag(b_, vm::kUndef),
                    .types = memory_will_do ? vm::kUncounted : vm::kUndef};
  }
}

void Frames::materialise() {
  retire_dead();
  for (Shadow& shadow : env_.shadows) store(shadow);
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

}  // namespace tj::jit
