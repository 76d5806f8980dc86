#include "jit/record/observe.h"

#include <algorithm>
#include <utility>

#include "vm/bytecode/bindings.h"
#include "vm/bytecode/classes.h"
#include "vm/bytecode/values.h"
#include "vm/helpers/fixed_arrays.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/iterators.h"
#include "vm/helpers/strings.h"
#include "vm/hooks/assumptions.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using vm::Type;

// Which bool it was says nothing about the next one.
vm::TypeSet kind_of(const vm::Zval* value) {
  const vm::TypeSet type = vm::type_bit(vm::type_of(value));
  return (type & vm::kBool) != 0 ? vm::kBool : type;
}

// Whether the operand's slot holds something other than a tagged value.
bool op1_is_untagged(Opcode opcode) {
  using enum Opcode;
  return opcode == RopeAdd || opcode == RopeEnd || opcode == New || opcode == InitStaticMethodCall ||
         opcode == FetchClassConstant || opcode == FastRet || opcode == DiscardException;
}

}  // namespace

bool Observer::is(const vm::Zval* value, Type type) { return value != nullptr && vm::type_of(value) == type; }

void Observer::note(Seen& seen, const vm::Zval* value) {
  const vm::TypeSet direct = seen.direct | kind_of(value);
  const vm::TypeSet referent = seen.referent | (is(value, Type::Reference) ? kind_of(vm::target_of(value)) : 0);
  if (direct != seen.direct || referent != seen.referent) {
    seen = {direct, referent};
    learned();
  }
  if (&seen == &site_->target) target_ = vm::target_of(value);
}

void Observer::note(unsigned facts) {
  if ((facts & ~site_->facts) == 0) return;
  site_->facts |= facts;
  learned();
}

void Observer::note(const vm::Class* type) {
  if (type != nullptr && profile_.is_lasting && !vm::outlives_request(type)) return note(Site::kManyTargets);
  if (type == nullptr || site_->targets().has(type)) return;
  profile_.add_class(*site_, type) ? learned() : note(Site::kManyTargets);
}

// Gives the operand's value, past any indirection and reference.
const vm::Zval* Observer::operand(const vm::Operand& operand, Seen& seen) {
  if (!operand.is_slot()) return operand.constant;
  const vm::Zval* value = vm::slot_of(frame_, operand.number);
  if (operand.kind == vm::Operand::Kind::Intermediate && &seen == &site_->op1) {
    note(is(value, Type::Indirect) ? Site::kIndirect : Site::kDirect);
  }
  if (is(value, Type::Indirect)) value = vm::target_of(value);
  note(seen, value);
  return vm::target_of(value);
}

void Observer::note_array(const vm::Zval* array) {
  constexpr std::array kFactOfKind = {Site::kEmptyArray, Site::kPackedArray, Site::kHashArray};
  note(kFactOfKind[static_cast<size_t>(vm::array_kind(array))] |
       (vm::is_shared(array) ? Site::kSharedArray : Site::Fact{}));
}

std::optional<int64_t> Observer::integer_operand(const vm::Zval* value) {
  if (is(value, Type::Long)) return vm::long_of(value);
  if (!is(value, Type::String)) return std::nullopt;
  if (const int64_t number = vm::int_spelt_by(vm::string_of(value)); number != INT64_MIN) return number;
  note(Site::kSpeltFloat);
  return std::nullopt;
}

void Observer::note_integers(Opcode operation, const vm::Zval* left, const vm::Zval* right) {
  if (operation == Opcode::Concat) return;
  const std::optional<int64_t> first = integer_operand(left);
  const std::optional<int64_t> second = integer_operand(right);
  if (!first || !second) return;
  const int64_t a = *first;
  const int64_t b = *second;
  int64_t result = 0;
  bool overflows = false;
  switch (operation) {
    case Opcode::Add: overflows = __builtin_add_overflow(a, b, &result); break;
    case Opcode::Sub: overflows = __builtin_sub_overflow(a, b, &result); break;
    case Opcode::Mul: overflows = __builtin_mul_overflow(a, b, &result); break;
    case Opcode::Div: overflows = b != 0 && b != -1 && a % b != 0; break;
    case Opcode::Sl:
    case Opcode::Sr: return note(b > 63 ? Site::kOutOfRange : Site::Fact{});
    default: return;
  }
  note(overflows ? Site::kOverflows : Site::kExact);
}

void Observer::note_element(const vm::Zval* container, const vm::Zval* key) {
  if (is(container, Type::Array)) {
    note_array(container);
    note(site_->target, key != nullptr ? vm::element_at(container, key) : vm::layout().undefined);
  } else if (is(container, Type::String) && is(key, Type::Long)) {
    if (static_cast<uint64_t>(vm::long_of(key)) >= vm::view(vm::string_of(container)).size()) note(Site::kOutOfRange);
  } else if (is(container, Type::Object)) {
    note(vm::class_of(container));
    if (!is(key, Type::Long) || !vm::is_fixed_array(vm::class_of(container))) return;
    if (const vm::Zval* element = vm::fixed_array_element(vm::object_of(container), vm::long_of(key))) {
      note(Site::kFixedArray);
      note(site_->target, element);
    }
  }
}

void Observer::note_iterator(const vm::Zval* iterator) {
  const vm::IteratorKind kind = vm::learn_iterator(iterator);
  if (kind == vm::IteratorKind::Other) return note(Site::kOtherObject);
  const vm::Zval* object = vm::iterated_object(iterator);
  note(kind == vm::IteratorKind::Generator ? Site::kGenerator : Site::kIterator);
  if (kind == vm::IteratorKind::Methods) return note(vm::class_of(object));
  const vm::Function* function = vm::suspended_function(object);
  if (function == nullptr) return note(Site::kManyTargets);
  note_by_oplines(function);
}

void Observer::note_iteration(const vm::Zval* array, uint32_t position) {
  if (!is(array, Type::Array)) return;
  note_array(array);
  const vm::Zval* element = vm::element_at_position(array, position);
  if (element == nullptr) return;
  note(site_->target, element);
  if (!is(element, Type::Undef)) note(vm::has_string_key(array, position) ? Site::kStringKey : Site::kNumberKey);
}

void Observer::before(const vm::Instr& instr) {
  site_ = &profile_.site_to_change(instr.index);
  if (site_->count++ == 0) {
    ++profile_.recording().oplines;
    learned();
  }
  const Opcode opcode = instr.opcode;
  const bool op2_is_class = opcode == Opcode::Instanceof || instr.is_on_static_property();
  const bool op2_is_written = (opcode == Opcode::FeFetchR || opcode == Opcode::FeFetchRw) && !instr.op2.is_variable();
  const vm::Zval* op1 = op1_is_untagged(opcode) ? nullptr : operand(instr.op1, site_->op1);
  const vm::Zval* op2 = op2_is_class || op2_is_written ? nullptr : operand(instr.op2, site_->op2);
  const vm::Zval* data = operand(instr.data, site_->data);
  target_ = nullptr;

  using enum Opcode;
  switch (opcode) {
    case Add:
    case Sub:
    case Mul:
    case Div:
    case Sl:
    case Sr: return note_integers(opcode, op1, op2);
    case AssignOp: return note_integers(static_cast<Opcode>(instr.extended), op1, op2);
    case IsEqual:
    case IsNotEqual:
    case Case:
      if (is(op1, Type::Object)) note(vm::is_enum(vm::class_of(op1)) ? Site::kEnum : Site::kOtherObject);
      return;
    case FetchDimFuncArg:
    case FetchDimR:
    case FetchDimIs:
    case FetchDimW:
    case FetchDimRw:
    case FetchDimUnset:
    case FetchListR:
    case IssetIsemptyDimObj:
    case UnsetDim:
    case AssignDim:
    case AssignDimOp: note_element(op1, op2); break;
    case ArrayKeyExists: return note_element(op2, op1);
    case FetchObjFuncArg:
    case FetchObjR:
    case FetchObjIs:
    case FetchObjW:
    case FetchObjRw:
    case FetchObjUnset:
    case IssetIsemptyPropObj:
    case AssignObj:
    case AssignObjOp:
    case PreIncObj:
    case PreDecObj:
    case PostIncObj:
    case PostDecObj:
    case InitMethodCall: note_property(instr, op1, op2); break;
    case FeFetchR:
      if (is(op1, Type::Object)) return note_iterator(op1);
      [[fallthrough]];
    case FeFetchRw: return note_iteration(op1, vm::iterated_position(vm::slot_of(frame_, instr.op1.number)));
    case New:
    case InitStaticMethodCall:
    case FetchClassConstant: return note_named_class(instr.op1);
    case Instanceof: return note(class_operand(instr.op2));
    case Clone:
    case Count:
    case VerifyReturnType: return note(is(op1, Type::Object) ? vm::class_of(op1) : nullptr);
    case InitNsFcallByName:
    case JmpFrameless: note_cache(); break;
    case DoIcall:
    case DoFcallByName:
    case DoFcall: return note_builtin_call(instr);
    case SendUser:
    case SendValEx:
    case SendVarEx:
    case SendVarNoRefEx:
    case SendFuncArg:
    case CheckFuncArg: return note_send(instr);
    case SendUnpack:
    case SendArray: return note_unpacking(op1);
    case Echo: return note(vm::is_output_buffered() ? Site::kBufferedOutput : Site::Fact{});
    case BindStatic:
      if (const vm::Zval* value = vm::static_variable(vm::function_of(frame_), instr)) note(site_->target, value);
      return;
    default:
      if (instr.is_on_static_property()) note_static_property(instr);
  }
  if (opcode == AssignDimOp || opcode == AssignObjOp || opcode == AssignStaticPropOp) {
    note_integers(static_cast<Opcode>(instr.extended), target_, data);
  }
}

void Observer::after(const vm::Instr& instr, const vm::Opline* next, const vm::Frame* call_before) {
  // A return may have freed the frame's code, and its profile with it, so no other opline may touch either.
  if (instr.opcode == Opcode::FetchConstant || instr.opcode == Opcode::FetchClassConstant) {
    note(site_->target, vm::slot_of(frame_, instr.result.number));
  }
  const bool names_class = instr.opcode == Opcode::New || instr.opcode == Opcode::InitStaticMethodCall ||
                           instr.opcode == Opcode::FetchClassConstant;
  if (names_class && instr.op1.is_constant()) note(class_operand(instr.op1));
  if (instr.opcode == Opcode::FeFetchR && site_->has(Site::kGenerator | Site::kIterator) &&
      next == profile_.code.opline(instr.next)) {
    note(site_->target, vm::target_of(vm::slot_of(frame_, instr.op2.number)));
    if (instr.result.is_slot()) note(site_->data, vm::slot_of(frame_, instr.result.number));
  }
  if (std::exchange(wants_result_, false)) note(site_->target, vm::slot_of(frame_, instr.result.number));
  const vm::Frame* call = instr.begins_call() ? vm::pending_call(frame_) : nullptr;
  if (call != nullptr && call != call_before) note_callee(instr, call);
}

void Observer::loop_header(uint32_t head) {
  profile_.recording().has_loop = true;
  frame_end();
  LoopRecord& loop = profile_.loop_to_change(head);
  uint32_t number = 0;
  for (vm::TypeSet& seen : loop.variable_types()) {
    const vm::TypeSet type = kind_of(vm::slot_of(frame_, vm::frame_at::slot(number++)));
    if ((seen & type) != 0) continue;
    seen |= type;
    loop.learned_at = profile_.recording().learned_at = profiles_.learn();
  }
}

// Extra arguments make a frame longer, and so does a caller that was optimised before the function was.
void Observer::frame_end() {
  const bool is_odd =
      vm::pending_call(frame_) == nullptr && vm::bytes_to_stack_top(frame_) != profile_.code.frame_bytes(0);
  if (is_odd && !std::exchange(profile_.recording().has_odd_frames, true))
    profile_.recording().learned_at = profiles_.learn();
}

void Observer::arguments() {
  frame_end();
  const uint32_t count = std::min(vm::argument_count(frame_), profile_.code.parameter_count);
  for (uint32_t index = 0; index < profile_.code.body_start; ++index) {
    const vm::Instr receive = profile_.code.decode(index);
    if (receive.op1.number > count) break;
    site_ = &profile_.site_to_change(index);
    const vm::Zval* value = operand(receive.result, site_->op1);
    if (is(value, Type::Object)) note(vm::class_of(value));
  }
}

}  // namespace tj::jit
