#include "jit/frames/frames.h"

#include <utility>

#include "jit/frames/type_tests.h"
#include "vm/bytecode/classes.h"
#include "vm/helpers/collector.h"

namespace tj::jit {
namespace {

using Content = Cell::Content;
using Kind = Cell::Kind;

ir::AliasSet alias_of(SlotKey key) { return frame_of(key) == kGlobalsFrame ? alias::kGlobals : alias::kFrames; }

}  // namespace

ir::Ref Frames::base_of(SlotKey key) {
  return frame_of(key) == kGlobalsFrame ? b_.address(ir::Lifetime::Engine, vm::layout().globals)
                                        : frame(frame_of(key)).base;
}

Cell& Frames::insert(const Cell& cell) {
  const auto place = env_.lower_bound(cell.key);
  if (place != env_.cells.end() && place->key == cell.key) return *place = cell;
  return *env_.cells.insert(place, cell);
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
  Cell* cell = find(key);
  if (cell == nullptr || cell->kind != kind) cell = &insert({.key = key, .kind = kind});
  load(*cell, true);
  return cell->value.payload;
}

void Frames::set_word(SlotKey key, ir::Ref value, Kind kind) {
  Cell* cell = find(key);
  if (cell == nullptr || cell->kind != kind) cell = &insert({.key = key, .kind = kind});
  cell->value.payload = value;
  changed();
}

void Frames::assume_word(SlotKey key, ir::Ref value, Kind kind) {
  insert({.key = key, .kind = kind, .value = {.payload = value}, .stored_payload = value});
  changed();
}

Cell& Frames::slot(SlotKey key, vm::TypeSet assumed) {
  Cell* cell = find(key);
  if (cell != nullptr && (cell->kind == Kind::Slot || cell->kind == Kind::Holder)) return *cell;
  const ir::Ref tag = fixed_tag(b_, assumed);
  const Content content = vm::is_subset(assumed, vm::kUncounted) ? Content::Inert : Content::Counted;
  return insert({.key = key, .content = content, .value = {.tag = tag, .types = assumed}, .stored_tag = tag});
}

void Frames::load(Cell& cell, bool with_payload) {
  Value& value = cell.value;
  const int32_t offset = offset_of(cell.key);
  if (cell.kind == Kind::Slot && !value.tag) {
    value.tag = cell.stored_tag =
        b_.load(ir::Width::U32, base_of(cell.key), offset + vm::zval_at::kTag, alias::kFrames);
  }
  if (!with_payload || value.payload || (cell.kind == Kind::Slot && !value.has_payload())) return;
  const ir::Width width = cell.kind == Kind::Half ? ir::Width::U32 : payload_width(value.types);
  value.payload = cell.stored_payload = b_.load(width, base_of(cell.key), offset, alias_of(cell.key));
  name(cell.key, value);
}

void Frames::name(SlotKey key, const Value& value) {
  if (!value.payload || b_.graph().is_floating(value.payload) || !is_variable(key)) return;
  const char*& label = b_.graph()[value.payload].name;
  if (label == nullptr)
    label = frame(frame_of(key)).profile->code.variable_name(vm::frame_at::slot_number(offset_of(key)));
}

Value Frames::peek(SlotKey key, vm::TypeSet assumed) {
  Cell& cell = slot(key, assumed);
  load(cell, false);
  return cell.value;
}

Value Frames::find_ssa_var(SlotKey key, vm::TypeSet assumed) {
  Cell& cell = slot(key, assumed);
  load(cell, true);
  return cell.value;
}

void Frames::refine(Value value, vm::TypeSet types) {
  if (b_.graph().is_floating(value.tag)) return;
  for (Cell& cell : env_.cells) {
    if (cell.value.tag != value.tag || !cell.value.may_be(types) || cell.value.is(types)) continue;
    const bool tag_is_stored = !cell.tag_lags();
    const bool payload_is_stored = !cell.payload_lags();
    // A float is better loaded afresh than moved from a general register.
    if (payload_is_stored && (cell.value.types & types) == vm::kDouble) cell.value.payload = {};
    cell.value = narrowed(b_, cell.value, types);
    if (payload_is_stored) cell.stored_payload = cell.value.payload;
    if (tag_is_stored) cell.stored_tag = cell.value.tag;
    if (tag_is_stored && cell.value.is(vm::kUncounted)) cell.content = Content::Inert;
  }
}

void Frames::refine_declared_class(const Value& value, const vm::String* name) {
  for (Cell& cell : env_.cells) {
    if (cell.value.payload == value.payload && cell.value.tag == value.tag) cell.value.declared_class = name;
  }
}

void Frames::refine_class(ir::Ref object, const vm::Class* type) {
  if (!object) return;
  for (Cell& cell : env_.cells) {
    if (cell.value.payload == object && cell.value.is(vm::kObject)) cell.value.exact_class = type;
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
  Cell& cell = slot(key);
  cell.value = value;
  changed();
  if (!is_cv) return;

  cell.value.owes_root = false;
  name(key, value);
  const uint32_t number = vm::frame_at::slot_number(offset_of(key));
  if (number < kTrackedVariables) frame(frame_of(key)).live |= VariableSet{1} << number;
  if (cell.content != Content::Counted || !is_read_after_fatal_error(key)) return;
  if (is_borrowed(value)) {
    store_tag(cell, fixed_tag(b_, vm::kNull));
    cell.content = Content::Inert;
  } else {
    store(cell);
  }
}

Value Frames::vacate(SlotKey key, vm::TypeSet assumed) {
  Value value =
      may_be_counted(b_.graph(), slot(key, assumed).value) || !is_variable(key) ? find_ssa_var(key) : slot(key).value;
  for (Cell& other : env_.cells) {
    if (other.value.lender != key) continue;
    if (is_borrowed(value)) {
      other.value.lender = value.lender;
    } else if (other.value.payload == value.payload && other.value.tag == value.tag) {
      // The count changes hands.
      other.value.lender = kOwned;
      other.value.owes_root = !is_variable(other.key) && other.value.may_be(kCollectable);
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

void Frames::settle(Cell& cell) {
  if (cell.value.lender == kOwned) return;
  cell.value = own_for(cell.key, cell.value);
  changed();
}

void Frames::settle_lent_by(Lender lender, unsigned types) {
  for (Cell& cell : env_.cells) {
    if (cell.value.lender == lender && cell.value.may_be(types)) settle(cell);
  }
}

ir::Ref Frames::pay_root(SlotKey key) {
  Cell& cell = slot(key);
  store(cell);
  cell.value.owes_root = false;
  changed();
  return b_.emit({.op = ir::Op::Call,
                  .type = ir::Type::Int,
                  .imm = reinterpret_cast<int64_t>(vm::note_possible_cycle),
                  .alias = ir::kRefcounts,
                  .name = "vm::note_possible_cycle"},
                 {address(key)});
}

void Frames::store_tag(Cell& cell, ir::Ref tag) {
  b_.store(ir::Width::U32, base_of(cell.key), offset_of(cell.key) + vm::zval_at::kTag, tag, alias::kFrames);
  cell.stored_tag = tag;
  changed();
}

void Frames::store_payload(Cell& cell) {
  const ir::Width width = cell.kind == Kind::Half ? ir::Width::U32 : payload_width(cell.value.types);
  b_.store(width, base_of(cell.key), offset_of(cell.key), cell.value.payload, alias_of(cell.key));
  cell.stored_payload = cell.value.payload;
  changed();
}

void Frames::store(Cell& cell) {
  settle(cell);
  if (cell.payload_lags()) store_payload(cell);
  if (cell.tag_lags()) store_tag(cell, cell.value.tag);
  cell.content = may_be_counted(b_.graph(), cell.value) ? Content::Counted : Content::Inert;
}

bool Frames::is_dead(SlotKey key) {
  if (!is_variable(key)) return false;
  const uint32_t number = vm::frame_at::slot_number(offset_of(key));
  return number < kTrackedVariables && (frame(frame_of(key)).live >> number & 1) == 0;
}

void Frames::retire_dead() {
  for (Cell& cell : env_.cells) {
    const Value& value = cell.value;
    if (cell.kind != Kind::Slot || (!value.tag && !value.payload) || !is_dead(cell.key)) continue;
    // Nothing can tell when a string is freed.
    if (may_be_counted(b_.graph(), value) && !(is_borrowed(value) && value.is(vm::kString | vm::kUncounted))) continue;
    const bool memory_will_do = cell.content == Content::Inert;
    cell.value = {.tag = memory_will_do ? ir::Ref{} : fixed_tag(b_, vm::kUndef),
                  .types = memory_will_do ? vm::kUncounted : vm::kUndef};
  }
}

void Frames::materialise() {
  retire_dead();
  for (Cell& cell : env_.cells) store(cell);
}

// Nothing that a callee does can read such a variable, or depend on who holds an object that is in no cycle.
bool Frames::may_hide(const Cell& cell) {
  const Value& value = cell.value;
  if (!value.is(vm::kObject) || value.exact_class == nullptr || !cell.payload_lags()) return false;
  return b_.graph()[value.payload].op == ir::Op::Allocate && is_variable(cell.key) &&
         !is_read_after_fatal_error(cell.key) && vm::holds_only_scalars(value.exact_class);
}

void Frames::materialise_for_call() {
  retire_dead();
  for (Cell& cell : env_.cells) {
    if (!may_hide(cell)) {
      store(cell);
      continue;
    }
    settle(cell);
    if (std::exchange(cell.content, Content::Inert) != Content::Inert) store_tag(cell, fixed_tag(b_, vm::kNull));
  }
}

void Frames::forget_after_call() {
  const ir::Graph& graph = b_.graph();
  const auto keep_if_floating = [&](ir::Ref& ref) {
    if (ref && !graph.is_floating(ref)) ref = {};
  };
  const SlotKey opline = here(vm::frame_at::kOpline);
  std::erase_if(env_.cells, [&](const Cell& cell) {
    const bool is_rope = cell.kind == Kind::Word && frame_of(cell.key) != kGlobalsFrame &&
                         offset_of(cell.key) >= vm::frame_at::kFirstSlot;
    return cell.key == opline || is_rope || (is_exposed(frame_of(cell.key)) && is_variable(cell.key));
  });
  for (Cell& cell : env_.cells) {
    if (!cell.is_stored() || frame_of(cell.key) == kGlobalsFrame || may_hide(cell)) continue;
    for (ir::Ref* ref : {&cell.value.tag, &cell.value.payload, &cell.stored_tag, &cell.stored_payload})
      keep_if_floating(*ref);
  }
  changed();
}

ir::SnapshotId Frames::snapshot(const Resumption& resumption, std::span<const Value> releases) {
  retire_dead();
  ir::Vector<Deferred>& deferred = plans_.deferred;
  const auto first = static_cast<uint32_t>(deferred.size());
  for (const Cell& cell : env_.cells) {
    const Value& value = cell.value;
    const int32_t offset = offset_of(cell.key);
    if (cell.payload_lags()) {
      deferred.push_back(
          {cell.kind == Kind::Half ? Action::Store32 : Action::Store64, offset, base_of(cell.key), value.payload});
    }
    if (cell.tag_lags())
      deferred.push_back({Action::Store32, offset + vm::zval_at::kTag, base_of(cell.key), value.tag});
    if (is_borrowed(value)) deferred.push_back({Action::Retain, 0, value.tag, value.payload});
    if (cell.owes_root()) deferred.push_back({Action::NoteCycle, offset, base_of(cell.key), {}});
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
