// Beginning a call. The callee's frame exists only in the environment until something can
// see it.
#include <algorithm>

#include "jit/lower/calls/calls.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace info = vm::call_info;
namespace frame_at = vm::frame_at;

const vm::Function* only_callee(CallLowering& l) {
  const std::span callees = l.targets().callees();
  return callees.size() == 1 && !l.site().has(Site::kManyTargets | Site::kUnusualMember) ? callees[0].function
                                                                                         : nullptr;
}

bool takes_any_callee(CallLowering& l) {
  return !l.site().has(Site::kUnusualMember | Site::kSpecialCallee) && l.targets().largest_frame != 0;
}

void push_known_call(CallLowering& l, FrameState call, uint32_t call_info, Ref self, const Value& holder = {}) {
  const uint32_t bytes = vm::frame_bytes(call.function, call.argument_count);
  push_call(l, call, {l.addresses.of(call.function), l.b.integer(call_info), self, holder, bytes});
}

// The engine's cache keeps what an unqualified name meant when this opline first ran, and the oplines may have several.
bool check_unqualified_name(CallLowering& l, const vm::Instr& in, const vm::Function* function) {
  if (l.cache_holds(in.result.number, reinterpret_cast<uintptr_t>(function))) return true;
  const Ref cache = l.run_time_cache();
  const Ref expected = l.addresses.of(function);
  const auto offset = static_cast<int32_t>(in.result.number);
  const Condition is_other{Cond::Ne, l.b.load(Width::I64, cache, offset, alias::kGlobals), expected};
  const vm::Binding global{vm::Binding::Kind::Function, vm::string_of(vm::next_literal(in.op2.constant, 2))};
  if (global.resolve_for_good() == function) {
    const Ref hash = l.b.integer(static_cast<int64_t>(vm::hash_of(vm::string_of(vm::next_literal(in.op2.constant)))));
    l.check_if(is_other, {}, ExitKind::Guard, TJ_HELPER(vm::assume_builtin), writes(alias::kGlobals), cache,
               l.b.integer(offset), expected, hash);
  } else {
    l.check_if(is_other, {}, ExitKind::Guard, TJ_HELPER(vm::calls_function), writes(alias::kGlobals), l.this_opline(),
               cache, expected);
  }
  return true;
}

bool lower_init_function(CallLowering& l, const vm::Instr& in) {
  const vm::Function* function = only_callee(l);
  if (function == nullptr) return false;
  const vm::Zval* name = vm::next_literal(in.op2.constant, in.opcode == Opcode::InitFcall ? 0 : 1);
  const bool is_bound = in.opcode == Opcode::InitNsFcallByName
                            ? check_unqualified_name(l, in, function)
                            : l.depend({vm::Binding::Kind::Function, vm::string_of(name)}, function);
  FrameState call;
  if (!is_bound || !reserve_known_call(l, call, function)) return false;
  push_known_call(l, call, 0, l.b.integer(0));
  return true;
}

const vm::Function* method_of_any_this(CallLowering& l, const vm::Instr& in, const vm::String* name) {
  const vm::Class* scope = l.code().scope;
  if (in.op1.is_used() || l.code().is_closure || l.code().is_script) return nullptr;
  const vm::Function* method = vm::find_method(scope, name, scope);
  return method != nullptr && vm::cannot_be_overridden(method, scope) ? method : nullptr;
}

// Where all of a few recorded classes have a method that will be inlined, the call tests for just those. Gives the
// method.
Ref method_of_few_classes(CallLowering& l, FrameState& call, const Value& object, const vm::String* name) {
  if (l.site().has(Site::kManyTargets | Site::kSpecialCallee) || l.targets().classes().empty()) return {};
  for (const vm::Class* type : l.targets().classes()) {
    const vm::Function* method = vm::find_method(type, name, l.code().scope);
    const vm::FunctionFacts facts = method != nullptr ? vm::describe(method) : vm::FunctionFacts{};
    if (facts.opcodes == nullptr || !facts.is_ordinary || facts.is_static || facts.takes_references ||
        facts.is_generator || !l.may_embed(vm::outlives_request(method)) ||
        vm::frame_bytes(method, call.argument_count) > room_for_any_callee(l.targets()) ||
        !should_inline(l, l.request.profiles.of(method), call.argument_count))
      return {};
  }
  call.has_recorded_class = true;
  const Ref actual = class_of(l, object);
  Ref function = l.b.integer(0);
  for (const vm::Class* type : l.targets().classes())
    function = l.b.select({Cond::Eq, actual, l.addresses.of(type)},
                          l.addresses.of(vm::find_method(type, name, l.code().scope)), function);
  l.guard(l.is_set(function));
  // After an exit the interpreter expects the method's run-time cache to be there.
  for (const vm::Class* type : l.targets().classes()) l.run_time_cache_of(vm::find_method(type, name, l.code().scope));
  return function;
}

Ref method_of_any_class(CallLowering& l, FrameState& call, const Value& object, const vm::String* name) {
  if (!takes_any_callee(l)) return {};
  call.target = l.ask(
      {Query::Kind::Method, nullptr, name, l.code().scope, {call.argument_count}, room_for_any_callee(l.targets())},
      class_of(l, object));
  if (!call.target) return {};
  l.guard(l.is_set(call.target));
  return l.b.load(Width::I64, call.target, offsetof(CallTarget, function), ir::kNoMemory);
}

Ref method_of_any_name(CallLowering& l, FrameState& call, const Value& object, const Value& name) {
  if (!name.is(vm::kString) || !takes_any_callee(l)) return {};
  const Ref method = l.call(TJ_HELPER(vm::find_method_in_any_case), reads(ir::kNoMemory), class_of(l, object),
                            name.payload, l.addresses.of(l.code().scope));
  l.guard(l.is_set(method));
  const Query query{.kind = Query::Kind::FoundMethod,
                    .shape = {call.argument_count},
                    .frame_bytes = room_for_any_callee(l.targets())};
  call.target = expect_target(l, query, method);
  return call.target ? method : Ref{};
}

void push_method_call(CallLowering& l, FrameState call, const Value& object, Ref method, uint32_t frame_bytes) {
  const vm::Instr& in = l.instr();
  CallHeader header{method,
                    l.b.integer(info::kHasThis | (in.op1.is_used() ? info::kReleaseThis : 0)),
                    object.payload,
                    {},
                    frame_bytes};
  call.self_lender = object.lender;
  if (in.op1.is_used()) header.holder = l.take(in.op1, object);
  header.holder.exact_class = call.self_class;
  push_call(l, call, header);
}

bool lower_init_method(CallLowering& l, const vm::Instr& in) {
  if (l.site().has(Site::kUnusualMember)) return false;
  const Value object = in.op1.is_used() ? l.read_typed(in.op1) : l.this_value();
  if (!object.is(vm::kObject)) return false;
  FrameState call{.self_class = object.exact_class, .argument_count = in.extended};
  if (!in.op2.is_constant()) {
    const Ref method = method_of_any_name(l, call, object, l.read_typed(in.op2));
    if (!method) return false;
    reserve_call(l, call, room_for_any_callee(l.targets()));
    l.consume(in.op2);
    push_method_call(l, call, object, method, room_for_any_callee(l.targets()));
    return true;
  }
  const vm::String* name = vm::string_of(vm::next_literal(in.op2.constant));
  const vm::Function* method = method_of_any_this(l, in, name);
  if (method == nullptr) call.self_class = expect_class(l, object);
  if (method == nullptr && call.self_class != nullptr) method = vm::find_method(call.self_class, name, l.code().scope);
  if (method == nullptr && call.self_class == nullptr)
    method = expect_inherited(l, Query::Kind::SameMethod, class_of(l, object), name);

  if (method != nullptr || call.self_class != nullptr) {
    const bool is_static = method != nullptr && vm::describe(method).is_static;
    if ((is_static && in.op1.is_temporary()) || !reserve_known_call(l, call, method)) return false;
    if (is_static) {
      push_known_call(l, call, 0, class_of(l, object));
      return true;
    }
    push_method_call(l, call, object, l.addresses.of(method), vm::frame_bytes(method, in.extended));
    return true;
  }
  Ref function = method_of_few_classes(l, call, object, name);
  if (!function) function = method_of_any_class(l, call, object, name);
  if (!function) return false;
  reserve_call(l, call, room_for_any_callee(l.targets()));
  push_method_call(l, call, object, function, room_for_any_callee(l.targets()));
  return true;
}

// `static::name()` or `$class::name()`, for classes that all have one static method.
bool init_inherited_static_method(CallLowering& l, const vm::Instr& in) {
  const std::span callees = l.targets().callees();
  const bool is_static =
      !callees.empty() && callees[0].function != nullptr && vm::describe(callees[0].function).is_static;
  const Ref type = is_static && in.op2.is_constant() ? varying_class(l, in.op1) : Ref{};
  const vm::Function* method =
      type ? expect_inherited(l, Query::Kind::SameStatic, type, vm::string_of(vm::next_literal(in.op2.constant)))
           : nullptr;
  FrameState call;
  if (!reserve_known_call(l, call, method)) return false;
  if (in.op1.is_slot()) l.frames.forget(l.frames.here(in.op1.number));
  push_known_call(l, call, 0, type);
  return true;
}

bool lower_init_static_method(CallLowering& l, const vm::Instr& in) {
  const vm::Class* type = in.op2.is_slot() ? nullptr : named_class(l, in.op1);
  if (type == nullptr) return init_inherited_static_method(l, in);
  const vm::Class* scope = l.code().scope;
  const vm::Function* method =
      in.op2.is_used() ? vm::find_static_method(type, vm::string_of(vm::next_literal(in.op2.constant)), scope)
                       : vm::constructor_of(type);
  if (method == nullptr) return false;
  const vm::FunctionFacts facts = vm::describe(method);
  // parent::method() and the like pass $this on.
  const bool has_this = l.b.decide(l.has_this()) == true && vm::is_instance(scope, type);
  FrameState call;
  if ((!facts.is_static && (!has_this || facts.is_private)) || !reserve_known_call(l, call, method)) return false;
  if (in.op1.is_slot()) l.frames.forget(l.frames.here(in.op1.number));
  if (!facts.is_static) {
    call.self_class = l.frames.current().self_class;
    call.self_lender = l.frames.current().self_lender;
    push_known_call(l, call, info::kHasThis, l.self());
    return true;
  }
  const bool forwards = !in.op1.is_used() && (in.op1.number & vm::flag::kClassFetchMask) != vm::flag::kStatic;
  const bool is_only_class = forwards && vm::is_final(scope) && !l.code().is_closure;
  push_known_call(l, call, 0,
                  is_only_class ? l.addresses.of(scope)
                  : forwards    ? called_class(l)
                                : l.addresses.of(type));
  return true;
}

bool lower_init_closure(CallLowering& l, const vm::Instr& in) {
  const vm::Layout& layout = vm::layout();
  const Value closure = l.site().has(Site::kUnusualMember) ? Value{} : l.read_typed(in.op2);
  const std::span callees = l.targets().callees();
  if (!closure.is(vm::kObject) || l.targets().largest_frame == 0) return false;
  l.guard({Cond::Eq, class_of(l, closure), l.addresses.of(layout.closure_class)});
  const Ref function = l.b.binary(Op::Add, closure.payload, vm::object_at::kClosureFunction);
  const auto field = [&](Ref base, int32_t offset, Width width = Width::I64) {
    return l.b.load(width, base, offset, ir::kNoMemory);
  };
  FrameState call{.argument_count = in.extended, .is_closure = true};
  uint32_t bytes = room_for_any_callee(l.targets());
  if (callees.size() == 1 && !l.site().has(Site::kManyTargets)) call.profile = l.callable_profile(callees[0]);
  if (call.profile != nullptr) {
    l.guard({Cond::Eq, field(function, layout.function_opcodes), l.opcodes_of(*call.profile)});
    l.guard({Cond::Eq, field(function, vm::function_at::kScope), l.addresses.of(call.profile->code.scope)});
    bytes = call.profile->code.frame_bytes(in.extended);
  } else {
    const Query query{.kind = Query::Kind::Closure, .shape = {in.extended}, .frame_bytes = bytes};
    if (takes_any_callee(l)) call.target = expect_target(l, query, function);
    if (!call.target) return false;
  }
  reserve_call(l, call, bytes);
  call.cache = field(function, layout.function_cache);

  // A bound $this has the tag that stands for it in a call's flags; an unbound one is undefined.
  const Ref this_tag = field(closure.payload, layout.closure_this + vm::zval_at::kTag, Width::U32);
  const Ref is_fake = l.b.binary(Op::And, field(function, vm::function_at::kFlags, Width::U32), info::kFakeClosure);
  const Ref call_info = l.b.binary(Op::Or, l.b.binary(Op::Or, this_tag, is_fake), info::kDynamic | info::kClosure);
  const Ref self = l.b.select(l.is_set(this_tag), field(closure.payload, layout.closure_this),
                              field(closure.payload, layout.closure_called_scope));
  push_call(l, call, {function, call_info, self, l.take(in.op2, closure), bytes});
  return true;
}

constexpr std::array kCallSetupRules = std::to_array<CallRule>({
    {Opcode::InitFcall, lower_init_function, Decline::UnusualCallee},
    {Opcode::InitFcallByName, lower_init_function, Decline::UnusualCallee},
    {Opcode::InitNsFcallByName, lower_init_function, Decline::UnusualCallee},
    {Opcode::InitMethodCall, lower_init_method, Decline::UnusualCallee},
    {Opcode::InitStaticMethodCall, lower_init_static_method, Decline::UnusualCallee},
    {Opcode::InitDynamicCall, lower_init_closure, Decline::UnusualCallee},
    {Opcode::InitUserCall, lower_init_closure, Decline::UnusualCallee},
});

}  // namespace

CallRules call_setup_rules() { return kCallSetupRules; }

const vm::Function* expect_inherited(CallLowering& l, Query::Kind kind, Ref type, const vm::String* name) {
  const std::span callees = l.targets().callees();
  if (callees.size() != 1 || l.site().has(Site::kManyDeclarations | Site::kUnusualMember)) return nullptr;
  const vm::Function* method = callees[0].function;
  if (method == nullptr || !l.may_embed(vm::outlives_request(method))) return nullptr;
  const Ref is_same = l.ask({kind, method, name, l.code().scope}, type);
  if (is_same) l.guard(l.is_set(is_same));
  return is_same ? method : nullptr;
}

bool prepare_known_call(CallLowering& l, FrameState& call, const vm::Function* function) {
  const vm::FunctionFacts facts = vm::describe(function);
  if (!facts.is_ordinary || !l.may_embed(vm::outlives_request(function))) return false;
  call.function = function;
  if (facts.opcodes == nullptr) return true;
  call.profile = &l.request.profiles.of(function);
  call.cache = l.run_time_cache_of(function);
  return true;
}

bool reserve_known_call(CallLowering& l, FrameState& call, const vm::Function* function) {
  call.argument_count = l.instr().extended;
  if (function == nullptr || !prepare_known_call(l, call, function)) return false;
  reserve_call(l, call, vm::frame_bytes(function, call.argument_count));
  return true;
}

Ref expect_target(CallLowering& l, const Query& query, Ref function) {
  const auto field = [&](Ref base, int32_t offset) { return l.b.load(Width::I64, base, offset, ir::kNoMemory); };
  const bool is_closure = query.kind == Query::Kind::Closure;
  const Ref target =
      is_closure ? l.ask(query, field(function, vm::layout().function_opcodes), function) : l.ask(query, function);
  if (!target) return {};
  l.guard(l.is_set(target));
  // Closures that share their oplines may differ in scope.
  if (is_closure)
    l.guard({Cond::Eq, field(function, vm::function_at::kScope), field(target, offsetof(CallTarget, scope))});
  return target;
}

uint32_t room_for_any_callee(const Targets& targets) {
  return std::bit_ceil(std::max(targets.largest_frame + targets.largest_frame / 2, 256U));
}

void reserve_call(CallLowering& l, FrameState& call, uint32_t frame_bytes) {
  call.base = call.top_before = l.stack_top();
  l.check_room(call.base, frame_bytes);
}

void push_call(CallLowering& l, FrameState call, const CallHeader& header) {
  Frames& frames = l.frames;
  l.commit();
  call.caller = frames.current_number();
  call.outer_call = frames.word(frames.here(frame_at::kCall));
  call.self = header.self;
  call.begun_at = l.instr().index;
  const uint32_t number = frames.top_number() + 1;
  if (header.holder) call.self_lender = key_of(number, kHolderOffset);
  frames.push(call);
  frames.set_word(key_of(number, frame_at::kFunction), header.function);
  frames.set_word(key_of(number, frame_at::kThis), header.self);
  frames.set_word(key_of(number, frame_at::kCallInfo), header.info, Shadow::Kind::Half);
  frames.set_word(key_of(number, frame_at::kArgumentCount), l.b.integer(call.argument_count), Shadow::Kind::Half);
  frames.set_word(key_of(number, frame_at::kPrevious), call.outer_call);
  if (header.holder) frames.hold(call.self_lender, header.holder);
  frames.set_word(frames.here(frame_at::kCall), call.base);
  frames.set_word(l.global(vm::layout().stack_top), l.b.binary(Op::Add, call.base, header.frame_bytes));
}

}  // namespace tj::jit
