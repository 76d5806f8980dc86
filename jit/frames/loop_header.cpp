// Rule: the header claims nothing of memory that some iteration could make false. It says that a tag is stored only if
// every back edge stores it too, and that a value is borrowed only if its lender outlives the loop.
// Otherwise the second iteration would skip a store, or a count, that only the first can do without.
#include "jit/frames/loop_header.h"

#include "jit/frames/type_tests.h"

namespace tj::jit {
namespace {

using Content = Shadow::Content;
using Kind = Shadow::Kind;

SlotKey current_frame_key() { return key_of(kGlobalsFrame, vm::layout().current_frame); }
SlotKey stack_top_key() { return key_of(kGlobalsFrame, vm::layout().stack_top); }

// A wide set gains little from being exact, and each type that it lacks would cost a compilation.
vm::TypeSet generalise(vm::TypeSet types) {
  if (is_one_kind(types & ~(vm::kUndef | vm::kNull)) || types == vm::kNumber || is_one_kind(types)) return types;
  return vm::is_subset(types, vm::kUncounted) ? vm::kUncounted : types | vm::kAnyValue;
}

}  // namespace

const LoopVariable* LoopHeader::variable(SlotKey key) const {
  const auto found = std::ranges::lower_bound(shape_.variables, key, {}, &LoopVariable::key);
  return found != shape_.variables.end() && found->key == key ? &*found : nullptr;
}

// Any call may change an exposed variable.
bool LoopHeader::varies(SlotKey key) const {
  const LoopVariable* mentioned = variable(key);
  return (mentioned != nullptr && mentioned->is_assigned) ||
         (frames_.is_exposed(frame_of(key)) && frames_.is_variable(key));
}

bool LoopHeader::is_steady_lender(Lender lender) const {
  if (!is_slot_lender(lender)) return lender == kLentForGood;
  return !varies(lender);
}

void LoopHeader::guard_types(SlotKey key, vm::TypeSet types) {
  const Value value = frames_.peek(key);
  if (value.is(types)) return;
  b_.guard(has_types(b_, value, types), exit_(ExitKind::LoopHeader));
  frames_.refine(value, types);
}

// A type that nothing is known of is checked once, here, rather than in every iteration.
void LoopHeader::check_entry(const LoopVariable& variable) {
  if (variable.kind != Kind::Slot) {
    if (!shape_.makes_calls) frames_.word(variable.key, variable.kind);
    return;
  }
  if (shape_.makes_calls && frames_.is_exposed(frame_of(variable.key))) return;
  const bool is_dead = frames_.is_dead(variable.key);
  const bool is_unknown = vm::is_subset(vm::kAnyValue, frames_.slot(variable.key).value.types);
  const vm::TypeSet expected = variable.expected == 0 ? 0 : variable.expected | variable.widened;
  if (is_unknown && expected != 0) {
    if (is_dead && vm::is_subset(expected, vm::kUncounted)) {
      guard_types(variable.key, vm::kUncounted);
    } else if (!is_dead && (is_one_kind(expected) || expected == vm::kNumber) &&
               frames_.slot(variable.key).value.may_be(expected)) {
      guard_types(variable.key, expected);
    }
  }
  const vm::TypeSet types = frames_.slot(variable.key).value.types;
  if (!shape_.makes_calls && !is_dead && (is_one_kind(types) || types == vm::kNumber))
    frames_.find_ssa_var(variable.key);
}

void LoopHeader::prepare_entry() {
  for (const LoopVariable& variable : shape_.variables) check_entry(variable);
  frames_.retire_dead();
  if (shape_.makes_calls) {
    frames_.materialise();
    frames_.forget_after_call();
    return;
  }
  ir::Vector<Shadow>& shadows = frames_.environment().shadows;
  for (Shadow& shadow : shadows) {
    const bool may_stay =
        is_steady_lender(shadow.value.lender) && (!varies(shadow.key) || (shape_.was_peeled && shape_.keeps_loans));
    if (!may_stay) frames_.settle(shadow);
  }
  const auto is_left_out = [&](const Shadow& shadow) { return varies(shadow.key) && variable(shadow.key) == nullptr; };
  for (Shadow& shadow : shadows) {
    if (is_left_out(shadow)) frames_.store(shadow);
  }
  std::erase_if(shadows, is_left_out);
}

vm::TypeSet LoopHeader::header_types(const Shadow& entry) const {
  const LoopVariable& mentioned = *variable(entry.key);
  if (!mentioned.is_assigned && mentioned.widened == 0 && mentioned.expected != 0) return entry.value.types;
  if (mentioned.expected == 0) return vm::kAnyVariable;
  const bool is_steady = shape_.was_peeled && entry.value.may_be(mentioned.expected);
  const vm::TypeSet types = entry.value.types | mentioned.widened | (is_steady ? 0 : mentioned.expected);
  if (frames_.is_dead(entry.key) && vm::is_subset(types | mentioned.expected, vm::kUncounted)) return vm::kUncounted;
  return generalise(frames_.is_dead(entry.key) ? types | mentioned.expected : types);
}

// The header's shadow for one that comes in, but for its phis.
LoopHeader::Carried LoopHeader::carry(Shadow& entry) {
  Carried carried{.shadow = entry, .varies = varies(entry.key)};
  Shadow& shadow = carried.shadow;
  if (!carried.varies) {
    // What lags may have been stored by the time a back edge comes. The current frame must always be a real one.
    if (shadow.tag_lags()) shadow.stored_tag = {};
    if ((shadow.payload_lags() && shadow.key != current_frame_key()) || shadow.key == stack_top_key())
      shadow.stored_payload = {};
    return carried;
  }

  const bool is_assigned = variable(entry.key)->is_assigned;
  if (shadow.kind == Kind::Slot) {
    shadow.value.types = header_types(entry);
    shadow.value.exact_class = nullptr;
    shadow.value.declared_class = nullptr;
    carried.is_dead = frames_.is_dead(shadow.key) && shadow.value.is(vm::kUncounted);
    if (carried.is_dead) {
      shadow.value = entry.value;
      shadow.stored_tag = shadow.stored_payload = {};
      return carried;
    }
    shadow.value.tag = fixed_tag(b_, shadow.value.types);
  }
  const bool stays_in_memory =
      shape_.makes_calls || (!entry.value.payload && !entry.tag_lags() && !is_one_kind(shadow.value.types));
  if (stays_in_memory) {
    frames_.store(entry);
    shadow.content = shadow.value.is(vm::kUncounted) ? Content::Inert : Content::Counted;
    shadow.stored_tag = shadow.value.tag;
    shadow.value.payload = shadow.stored_payload = {};
    return carried;
  }

  frames_.load(entry, true);
  if (shadow.kind == Kind::Slot && !shadow.value.tag) carried.tags.push_back(entry.value.tag);
  if (shadow.kind != Kind::Slot) {
    carried.payloads.push_back(entry.value.payload);
  } else if (shadow.value.has_payload()) {
    carried.payloads.push_back(payload_as(b_, entry.value, shadow.value.types));
  }
  // A variable that only calls could change stays stored. make_phis() completes this.
  const bool stays_stored =
      !is_assigned && !entry.tag_lags() && !entry.payload_lags() && !frames_.is_borrowed(entry.value);
  shadow.stored_payload = stays_stored ? entry.value.payload : ir::Ref{};
  const bool keeps_tag = shadow.value.tag ? entry.stored_tag == shadow.value.tag : stays_stored;
  shadow.stored_tag = keeps_tag ? entry.value.tag : ir::Ref{};
  if (keeps_tag && !shadow.value.is(vm::kUncounted)) shadow.content = Content::Counted;
  shadow.value.payload = {};
  return carried;
}

void LoopHeader::make_phis(Carried& carried) {
  Shadow& shadow = carried.shadow;
  if (!carried.tags.empty()) {
    shadow.value.tag = b_.open_phi(ir::Type::Int);
    if (shadow.stored_tag) shadow.stored_tag = shadow.value.tag;
  }
  if (!carried.payloads.empty()) {
    shadow.value.payload = b_.open_phi(b_.graph()[carried.payloads[0]].type);
    if (shadow.stored_payload) shadow.stored_payload = shadow.value.payload;
    frames_.note_payload(shadow.value);
    if (frames_.is_variable(shadow.key)) {
      const uint32_t number = vm::frame_at::slot_number(offset_of(shadow.key));
      b_.graph()[shadow.value.payload].name = frames_.current().profile->code.variable_name(number);
    }
  }
}

void LoopHeader::open() {
  prepare_entry();
  const SlotKey opline = frames_.here(vm::frame_at::kOpline);
  if (const Shadow* shadow = frames_.find(opline); shadow != nullptr && !shadow->payload_lags()) frames_.forget(opline);
  ir::Vector<Shadow>& shadows = frames_.environment().shadows;
  carried_.reserve(shadows.size());
  for (Shadow& entry : shadows) carried_.push_back(carry(entry));

  if (shape_.may_hoist) b_.emit({.op = ir::Op::Checkpoint, .snapshot = exit_(ExitKind::Hoisted)}, {});
  header_ = b_.add_block();
  b_.jump(header_);
  b_.enter(header_);
  for (size_t index = 0; index < carried_.size(); ++index) {
    make_phis(carried_[index]);
    frames_.environment().shadows[index] = carried_[index].shadow;
  }
}

// Guards come first, while the path's state is still whole.
void LoopHeader::check_back_edge(const Carried& carried) {
  const Shadow& header = carried.shadow;
  if (!carried.varies || header.kind != Kind::Slot) return;
  const vm::TypeSet wanted = carried.is_dead ? vm::kUncounted : header.value.types;
  const Value value = frames_.slot(header.key).value;
  if (value.is(wanted)) return;
  const bool is_unknown = vm::is_subset(vm::kAnyValue, value.types);
  const vm::TypeSet expected = variable(header.key)->expected;
  if (value.may_be(wanted) && vm::is_subset(value.types & expected, wanted) && (is_unknown || value.may_be(expected))) {
    return guard_types(header.key, wanted);
  }
  const bool has_guess = is_unknown && value.may_be(expected & ~wanted);
  misfits_.push_back({header.key, has_guess ? expected : value.types});
}

void LoopHeader::fit_loan(const Carried& carried, Shadow& shadow) {
  const Value& wanted = carried.shadow.value;
  if (!frames_.is_borrowed(wanted)) return frames_.settle(shadow);
  if (shadow.value.lender == wanted.lender || !may_be_counted(b_.graph(), shadow.value)) return;
  if (carried.varies) return misfits_.push_back({shadow.key, 0});
  // A rare call settled it. The lender still has its own count, so this one is not the last.
  frames_.settle(shadow);
  b_.emit({.op = ir::Op::ReleaseQuiet, .alias = ir::kRefcounts}, {wanted.tag, wanted.payload});
}

void LoopHeader::fit(Carried& carried) {
  const Shadow& header = carried.shadow;
  if (header.kind == Kind::Note || header.key == frames_.here(vm::frame_at::kOpline)) return;
  if (header.key == current_frame_key()) {
    Shadow& shadow = *frames_.find(header.key);
    if (!header.stored_payload || shadow.stored_payload == header.stored_payload) return;
    shadow.value.payload = header.stored_payload;
    return frames_.store_payload(shadow);
  }
  if (header.kind != Kind::Slot && header.kind != Kind::Holder && frames_.find(header.key) == nullptr) {
    if (!carried.payloads.empty()) carried.payloads.push_back(frames_.word(header.key, header.kind));
    return;
  }
  Shadow& shadow = header.kind == Kind::Slot ? frames_.slot(header.key) : *frames_.find(header.key);
  fit_loan(carried, shadow);
  if (!carried.tags.empty() || !carried.payloads.empty()) frames_.load(shadow, true);
  if (!carried.tags.empty()) carried.tags.push_back(shadow.value.tag);
  if (!carried.payloads.empty()) {
    carried.payloads.push_back(header.kind == Kind::Slot ? payload_as(b_, shadow.value, header.value.types)
                                                         : shadow.value.payload);
  }
  if (!header.is_stored()) return;

  const bool needs_tag = header.kind == Kind::Slot && !carried.is_dead && !header.tag_lags();
  const bool has_payload = header.kind != Kind::Slot || header.value.has_payload();
  if (has_payload && !carried.is_dead && !header.payload_lags() && shadow.payload_lags()) frames_.store_payload(shadow);
  if (needs_tag && shadow.tag_lags()) frames_.store_tag(shadow, shadow.value.tag);
  if (header.kind == Kind::Slot && !needs_tag && header.content == Content::Inert && shadow.content != Content::Inert) {
    frames_.store_tag(shadow, fixed_tag(b_, vm::kUndef));
  }
}

void LoopHeader::close(std::span<Edge> back_edges, VariableSet live) {
  for (Edge& edge : back_edges) {
    frames_.merge({&edge, 1}, live);
    frames_.retire_dead();
    for (const Carried& carried : carried_) check_back_edge(carried);
    if (!misfits_.empty()) continue;
    frames_.retire_dead();
    for (Shadow& shadow : frames_.environment().shadows) {
      if (!std::ranges::binary_search(carried_, shadow.key, {},
                                      [](const Carried& carried) { return carried.shadow.key; })) {
        frames_.store(shadow);
      }
    }
    for (Carried& carried : carried_) fit(carried);
    b_.jump(header_);
  }
  if (!misfits_.empty()) return;
  for (const Carried& carried : carried_) {
    if (!carried.tags.empty()) b_.complete_phi(carried.shadow.value.tag, carried.tags);
    if (!carried.payloads.empty()) b_.complete_phi(carried.shadow.value.payload, carried.payloads);
  }
}

}  // namespace tj::jit
