// Rule: a shadow's `stored_` variables are what memory holds, and nothing but store() and load() changes them.
// Every decision to skip a store rests on that. In `$i++` the tag stays the same constant, so only the payload lags.
#include "jit/frames/slots.h"

#include <utility>

#include "jit/frames/type_tests.h"

namespace tj::jit {
namespace {

using Content = Shadow::Content;
using Kind = Shadow::Kind;

ir::AliasSet alias_of(SlotKey key) { return frame_of(key) == kGlobalsFrame ? alias::kGlobals : alias::kFrames; }

}  // namespace

ir::Ref Slots::base_of(SlotKey key) {
  return frame_of(key) == kGlobalsFrame ? b_.address(ir::Lifetime::Engine, vm::layout().globals)
                                        : frame(frame_of(key)).base;
}

Shadow& Slots::insert(const Shadow& shadow) {
  const auto place = env_.lower_bound(shadow.key);
  if (place != env_.shadows.end() && place->key == shadow.key) return *place = shadow;
  return *env_.shadows.insert(place, shadow);
}

bool Slots::is_variable(SlotKey key) {
  if (frame_of(key) == kGlobalsFrame || offset_of(key) < vm::frame_at::kFirstSlot) return false;
  const FrameState& owner = frame(frame_of(key));
  return owner.is_running && vm::frame_at::slot_number(offset_of(key)) < owner.profile->code.variable_count;
}

bool Slots::is_exposed(uint32_t frame_number) {
  return frame_number != kGlobalsFrame && frame(frame_number).is_running &&
         frame(frame_number).profile->code.has_exposed_variables;
}

bool Slots::is_read_after_fatal_error(SlotKey key) {
  const vm::Code& code = frame(frame_of(key)).profile->code;
  return code.has_exposed_variables || code.is_generator ||
         vm::frame_at::slot_number(offset_of(key)) < code.parameter_count;
}

ir::Ref Slots::word(SlotKey key, Kind kind) {
  Shadow* shadow = find(key);
  if (shadow == nullptr || shadow->kind != kind) shadow = &insert({.key = key, .kind = kind});
  load(*shadow, true);
  return shadow->value.payload;
}

void Slots::set_word(SlotKey key, ir::Ref value, Kind kind) {
  Shadow* shadow = find(key);
  if (shadow == nullptr || shadow->kind != kind) shadow = &insert({.key = key, .kind = kind});
  shadow->value.payload = value;
  changed();
}

void Slots::assume_word(SlotKey key, ir::Ref value, Kind kind) {
  insert({.key = key, .kind = kind, .value = {.payload = value}, .stored_payload = value});
  changed();
}

Shadow& Slots::slot(SlotKey key, vm::TypeSet assumed) {
  Shadow* shadow = find(key);
  if (shadow != nullptr && (shadow->kind == Kind::Slot || shadow->kind == Kind::Holder)) return *shadow;
  const ir::Ref tag = fixed_tag(b_, assumed);
  const Content content = vm::is_subset(assumed, vm::kUncounted) ? Content::Inert : Content::Counted;
  return insert({.key = key, .content = content, .value = {.tag = tag, .types = assumed}, .stored_tag = tag});
}

void Slots::load(Shadow& shadow, bool with_payload) {
  Value& value = shadow.value;
  const int32_t offset = offset_of(shadow.key);
  if (shadow.kind == Kind::Slot && !value.tag) {
    value.tag = shadow.stored_tag =
        b_.load(ir::Width::U32, base_of(shadow.key), offset + vm::zval_at::kTag, alias::kFrames);
    // A join may have kept the payload and not the tag.
    note_payload(value);
  }
  if (!with_payload || value.payload || (shadow.kind == Kind::Slot && !value.has_payload())) return;
  const ir::Width width = shadow.kind == Kind::Half ? ir::Width::U32 : payload_width(value.types);
  value.payload = shadow.stored_payload = b_.load(width, base_of(shadow.key), offset, alias_of(shadow.key));
  name(shadow.key, value);
  if (shadow.kind == Kind::Slot) note_payload(value);
}

void Slots::note_payload(const Value& value) {
  const bool is_open = value.payload && value.tag && !value.is(vm::kCountedTypes | vm::kIndirect);
  if (is_open && !b_.graph().is_floating(value.tag) && !b_.graph().is_floating(value.payload))
    hazards_.push_back({ir::Hazard::Kind::Payload, value.payload, value.tag});
}

void Slots::note_element(ir::Ref address, ir::Ref index) {
  if (!b_.graph().is_floating(index)) hazards_.push_back({ir::Hazard::Kind::Element, address, index});
}

void Slots::trust(ir::Ref payload) {
  const auto hazard = std::ranges::find(hazards_.rbegin(), hazards_.rend(), payload, &ir::Hazard::address);
  if (hazard != hazards_.rend()) hazard->address = {};
}

void Slots::name(SlotKey key, const Value& value) {
  if (!value.payload || b_.graph().is_floating(value.payload) || !is_variable(key)) return;
  const char*& label = b_.graph()[value.payload].name;
  if (label == nullptr)
    label = frame(frame_of(key)).profile->code.variable_name(vm::frame_at::slot_number(offset_of(key)));
}

Value Slots::peek(SlotKey key, vm::TypeSet assumed) {
  Shadow& shadow = slot(key, assumed);
  load(shadow, false);
  return shadow.value;
}

Value Slots::find_ssa_var(SlotKey key, vm::TypeSet assumed) {
  Shadow& shadow = slot(key, assumed);
  load(shadow, true);
  return shadow.value;
}

void Slots::refine(Value value, vm::TypeSet types) {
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

void Slots::refine_declared_class(const Value& value, const vm::String* name) {
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.payload == value.payload && shadow.value.tag == value.tag) shadow.value.declared_class = name;
  }
}

void Slots::refine_class(ir::Ref object, const vm::Class* type) {
  if (!object) return;
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.payload == object && shadow.value.is(vm::kObject)) shadow.value.exact_class = type;
  }
  for (FrameState& state : env_.frames) {
    if (state.self == object) state.self_class = type;
  }
}

void Slots::put(SlotKey key, Value value) {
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

void Slots::hold(SlotKey holder, const Value& value) {
  insert({.key = holder, .kind = Kind::Holder, .value = value.lender == kLentBriefly ? own(value) : value});
  changed();
}

void Slots::rule_out(SlotKey key, vm::TypeSet types) {
  Value& value = slot(key).value;
  if (!value.tag) value.types &= ~types;
}

void Slots::forget(SlotKey key) {
  env_.erase(
      key,
      key + (offset_of(key) < vm::frame_at::kFirstSlot || frame_of(key) == kGlobalsFrame ? 1 : vm::zval_at::kSize));
  changed();
}

void Slots::forget_between(SlotKey first, SlotKey end) {
  env_.erase(first, end);
  changed();
}

void Slots::assume(SlotKey key, const Value& value) {
  const Content content = value.is(vm::kUncounted) ? Content::Inert : Content::Counted;
  insert({.key = key, .content = content, .value = value, .stored_tag = value.tag, .stored_payload = value.payload});
  changed();
}

void Slots::store_tag(Shadow& shadow, ir::Ref tag) {
  b_.store(ir::Width::U32, base_of(shadow.key), offset_of(shadow.key) + vm::zval_at::kTag, tag, alias::kFrames);
  shadow.stored_tag = tag;
  changed();
}

void Slots::store_payload(Shadow& shadow) {
  const ir::Width width = shadow.kind == Kind::Half ? ir::Width::U32 : payload_width(shadow.value.types);
  b_.store(width, base_of(shadow.key), offset_of(shadow.key), shadow.value.payload, alias_of(shadow.key));
  shadow.stored_payload = shadow.value.payload;
  changed();
}

void Slots::store(Shadow& shadow) {
  settle(shadow);
  if (shadow.payload_lags()) store_payload(shadow);
  if (shadow.tag_lags()) store_tag(shadow, shadow.value.tag);
  shadow.content = may_be_counted(b_.graph(), shadow.value) ? Content::Counted : Content::Inert;
}

}  // namespace tj::jit
