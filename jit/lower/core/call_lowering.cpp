#include "jit/lower/core/call_lowering.h"

#include "vm/helpers/frames.h"

namespace tj::jit {
namespace {

// The VM stack is checked for this much more than is needed, so that most calls need no check of their own.
constexpr int32_t kSpareRoom = 768;

}  // namespace

Ref CallLowering::stack_top() {
  const SlotKey key = global(vm::layout().stack_top);
  const bool is_known = frames.find(key) != nullptr;
  const Ref top = frames.word(key);
  if (is_known || frames.top_number() != 0) return top;
  const vm::Code& root = request.profile.code;
  if (root.is_generator || request.profile.recording().has_odd_frames) return first_top_ = top;
  const Ref frame_end = b.graph().frame_address(root.frame_bytes(0));
  guard({Cond::Eq, top, frame_end}, ExitKind::OddFrame);
  frames.assume_word(key, frame_end);
  return first_top_ = frame_end;
}

void CallLowering::check_room(Ref base, uint32_t bytes) {
  const ir::Graph& graph = b.graph();
  std::optional<int64_t> distance;
  if (base == first_top_) {
    distance = 0;
  } else if (graph[base].op == Op::FrameAddress && first_top_ && graph[first_top_].op == Op::FrameAddress) {
    distance = graph[base].imm - graph[first_top_].imm;
  } else if (graph[base].op == Op::Add && graph.operand(base, 0) == first_top_) {
    distance = graph.int_constant(graph.operand(base, 1));
  }
  Environment& environment = frames.environment();
  if (distance && environment.checked_room != 0 && *distance + bytes <= environment.checked_room) return;
  const int32_t checked = static_cast<int32_t>(bytes) + kSpareRoom;
  const Ref end =
      b.load(Width::I64, addresses.in_engine(vm::layout().globals), vm::layout().stack_end, alias::kGlobals);
  guard({Cond::BelowEq, b.binary(Op::Add, base, checked), end}, ExitKind::Routine);
  if (distance) environment.checked_room = static_cast<int32_t>(*distance) + checked;
}

// The engine has a table with a pointer for each function in shared memory, which it empties after each request.
Ref CallLowering::run_time_cache_of(const vm::Function* function) {
  if (!request.is_lasting) return addresses.in_request(vm::run_time_cache(const_cast<vm::Function*>(function)));
  const vm::CacheSlot slot = vm::cache_slot(function);
  const Ref table = b.load(Width::I64, addresses.in_engine(vm::layout().request_pointers), 0, alias::kGlobals);
  const Ref found = b.load(Width::I64, table, slot.offset, alias::kBindings);
  if (!is_first_use(function)) return found;
  return call_if(is(found, Cond::Eq, 0), found, TJ_HELPER(vm::make_run_time_cache), writes(alias::kBindings),
                 b.integer(slot.offset), b.integer(slot.bytes));
}

Profile* CallLowering::callable_profile(const Callee& callee) {
  if (callee.opcodes == nullptr) return nullptr;
  if (callee.function != nullptr) return &request.profiles.of(callee.function);
  Profile* profile = request.profiles.find(callee.opcodes, callee.scope);
  return profile != nullptr && (!profile->code.can_be_freed || request.linker.identity_cell(*profile) != nullptr)
             ? profile
             : nullptr;
}

Ref CallLowering::opcodes_of(Profile& closure) {
  if (!closure.code.can_be_freed) return addresses.in(closure.code, closure.code.opcodes);
  return b.load(Width::I64, addresses.of_cell(request.linker.identity_cell(closure)), 0, alias::kGlobals);
}

Value CallLowering::default_value(const vm::Instr& receive) {
  if (const Value literal = constant(receive.op2.constant)) return literal;
  // The engine keeps what a constant expression came to in the run-time cache, unless it is counted.
  if (site().has_failed || request.is_lasting || code().is_closure) return {};
  const Place cached{.base = run_time_cache(), .offset = static_cast<int32_t>(vm::cache_slot_of(receive.op2.constant))};
  return narrow(load(cached, {vm::kAnyValue}, false, kLentForGood),
                code().parameter_type(receive.op1.number - 1).accepted);
}

void CallLowering::release_drops_now() {
  for (const Drop& drop : drops_)
    emit_release(may_run_destructor(drop.value) ? Op::ReleaseNow : Op::ReleaseQuiet, drop);
  drops_.clear();
}

// The engine frees a temporary that nobody wants while the callee is still the current frame.
void CallLowering::discard_result(Condition is_unwanted) {
  commit();
  if (!instr().op1.is_temporary()) return;
  const SlotKey key = frames.here(instr().op1.number);
  const Value value = frames.vacate(key);
  if (value.lender != kOwned || !may_be_counted(b.graph(), value)) return;
  Value unwanted = value;
  unwanted.tag = b.select(is_unwanted, value.tag, fixed_tag(b, vm::kNull));
  if (!may_run_destructor(value)) return emit_release(Op::ReleaseQuiet, {unwanted, false});
  frames.settle_lent_by(kLentByHeap);
  frames.put(key, null());
  const ir::SnapshotId exit = frames.snapshot({&profile(), instr().index, instr().index, ExitKind::Discard});
  frames.forget(key);
  // An exit that is forced must not repeat the return of a result that was wanted.
  when(request.stresses_exits ? is_unwanted : always(true), [&] {
    emit_release(Op::Release, {unwanted, value.is_unreported}, exit);
  });
}

}  // namespace tj::jit
