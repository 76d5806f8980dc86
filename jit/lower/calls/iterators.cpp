// foreach over an Iterator, and what that shares with one over a generator. See vm/helpers/iterators.h.
#include "vm/helpers/iterators.h"

#include "jit/lower/calls/calls.h"
#include "vm/hooks/observers.h"

namespace tj::jit {
namespace {

namespace iterator_at = vm::iterator_at;

void set_index(CallLowering& l, Ref wrapper, int64_t index) {
  l.b.store(Width::I64, wrapper, iterator_at::kIndex, l.b.integer(index), alias::kIterators);
}

Place open_variable(CallLowering& l) {
  return l.open(l.variable(l.instr().op2), l.site().op2, Lowering::Access::Replace);
}

void assign_element(CallLowering& l, Ref wrapper, const Place& variable, const Value& value, const Value& key) {
  const vm::Instr& in = l.instr();
  set_index(l, wrapper, 0);
  if (in.result.is_slot()) l.write(in.result, key);
  if (variable) {
    l.assign(variable, value);
  } else {
    l.write(in.op2, value);
  }
  l.go_to(in.next);
}

struct Callees {
  ImplicitCallee next, valid, current, key;
};

std::optional<Callees> prepare_methods(CallLowering& l, const vm::IteratorMethods& methods) {
  const std::optional<ImplicitCallee> next = prepare_implicit_call(l, methods.next, 0);
  const std::optional<ImplicitCallee> valid = prepare_implicit_call(l, methods.valid, 0);
  const std::optional<ImplicitCallee> current = prepare_implicit_call(l, methods.current, 0);
  const std::optional<ImplicitCallee> key =
      l.instr().result.is_slot() ? prepare_implicit_call(l, methods.key, 0) : next;
  if (!next || !valid || !current || !key) return std::nullopt;
  if (!vm::is_subset(valid->frame.profile->code.return_type().possible, vm::kBool)) return std::nullopt;
  return Callees{*next, *valid, *current, *key};
}

void move_on(CallLowering& l, const Callees& callees, const Value& object, const Place& current) {
  const vm::Instr& in = l.instr();
  // A destructor that throws has the engine free the result.
  if (in.result.is_slot()) l.frames.put(l.frames.here(in.result.number), l.undefined());
  l.clear(current, l.undefined(), ExitKind::Release);
  if (in.result.is_slot()) l.frames.forget(l.frames.here(in.result.number));
  l.store(current, l.undefined());
  const Value is_valid = call_implicitly(l, callees.next, object, {}, false)
                             ? call_implicitly(l, callees.valid, object, {}, true)
                             : Value{};
  if (!is_valid) return;
  Lowering::Fork has_more = l.fork(has_types(l.b, is_valid, ~vm::kTrue));
  l.go_to(in.target);
  l.resume(std::move(has_more));
}

// After key() the opline cannot be begun again. If that may have changed the variable, the engine assigns it.
void take_with_key(CallLowering& l, Ref wrapper, const Value& object, const ImplicitCallee& callee,
                   const Place& current) {
  const vm::Instr& in = l.instr();
  const SlotKey variable = l.frames.here(in.op2.number);
  Value value = l.load(current, l.site().target, false, l.frames.here(in.op1.number));
  if (in.op2.is_variable() && (l.site().op2.direct & vm::kReference) == 0)
    l.narrow(l.frames.peek(variable), ~vm::kReference);
  const Value key = call_implicitly(l, callee, object, {}, true);
  if (!key) return;
  if (!in.op2.is_variable() || !l.frames.slot(variable).value.may_be(vm::kReference)) {
    value.lender = kLentByHeap;
    return assign_element(l, wrapper, in.op2.is_variable() ? Place{.slot = variable} : Place{}, value, key);
  }
  l.write(in.result, key);
  l.frames.set_word(l.frames.here(vm::frame_at::kOpline), l.this_opline());
  l.materialise();
  const Ref next = l.call(TJ_HELPER(vm::finish_fetch), kRunsPhp, l.frames.current().base, l.this_opline(),
                          l.addresses.of(callee.frame.function), l.frames.address(l.frames.here(in.result.number)));
  l.frames.forget_after_call();
  l.frames.forget(variable);
  l.frames.forget(l.frames.here(in.result.number));
  l.expect_opline(next, in.next);
  l.go_to(in.next);
}

bool fetch_by_methods(CallLowering& l, Ref wrapper) {
  const vm::Instr& in = l.instr();
  const vm::Class* type = only_class(l);
  if (type == nullptr || l.site().runs_destructors) return false;
  Value object = l.counted(l.b.load(Width::I64, wrapper, iterator_at::kObject, ir::kNoMemory), vm::kObjectTag);
  object.lender = l.frames.here(in.op1.number);
  object.exact_class = expect_class(l, object);
  const std::optional<Callees> callees = prepare_methods(l, vm::iterator_methods(type));
  if (!callees) return false;

  const Place current{.base = wrapper, .offset = iterator_at::kCurrent, .memory = Memory::Iterated};
  Lowering::Fork has_moved = l.fork(must_move_on(l, wrapper));
  move_on(l, *callees, object, current);
  l.join(std::move(has_moved));
  Lowering::Fork has_value = l.fork(has_types(l.b, l.content_of(current), vm::kUndef));
  if (const Value value = call_implicitly(l, callees->current, object, {}, true)) l.store(current, l.frames.own(value));
  l.join(std::move(has_value));

  mark_element_reached(l, wrapper);
  if (in.result.is_slot()) {
    take_with_key(l, wrapper, object, callees->key, current);
  } else {
    take_element(l, wrapper, l.load(current, l.site().target, false), {});
  }
  return true;
}

bool lower_iterator_fetch(CallLowering& l, const vm::Instr& in) {
  // A temporary gets a reference as it is.
  if (!in.op2.is_variable() && (l.site().target.direct & vm::kReference) != 0) return false;
  const Value wrapper = l.read_typed(in.op1);
  if (!wrapper.is(vm::kObject)) return false;
  const uint32_t kinds = l.site().facts & (Site::kGenerator | Site::kIterator | Site::kOtherObject);
  if ((kinds != Site::kGenerator && kinds != Site::kIterator) || vm::calls_may_be_observed()) return false;
  const vm::IteratorIdentity& identity =
      vm::iterator_identity(kinds == Site::kGenerator ? vm::IteratorKind::Generator : vm::IteratorKind::Methods);
  l.guard({Cond::Eq, class_of(l, wrapper), l.addresses.in_engine(identity.wrapper)});
  l.guard({Cond::Eq, l.b.load(Width::I64, wrapper.payload, iterator_at::kFunctions, ir::kNoMemory),
           l.addresses.in_engine(identity.functions)});
  return kinds == Site::kGenerator ? fetch_from_generator(l, wrapper.payload) : fetch_by_methods(l, wrapper.payload);
}

constexpr std::array kIteratorRules = std::to_array<CallRule>({{vm::Opcode::FeFetchR, lower_iterator_fetch}});

}  // namespace

CallRules iterator_rules() { return kIteratorRules; }

Condition must_move_on(CallLowering& l, Ref wrapper) {
  return l.is(l.b.load(Width::I64, wrapper, iterator_at::kIndex, alias::kIterators), Cond::Ge, 0);
}

void mark_element_reached(CallLowering& l, Ref wrapper) {
  set_index(l, wrapper, iterator_at::kAtElement);
  l.move_to(l.instr().index);
}

void take_element(CallLowering& l, Ref wrapper, const Value& value, const Value& key) {
  const Place variable = l.instr().op2.is_variable() ? open_variable(l) : Place{};
  if (l.instr().op2.is_variable() && !variable) return l.run_handler();
  assign_element(l, wrapper, variable, value, key);
}

}  // namespace tj::jit
