// Rule: an opline is lowered once all the forward edges to it have arrived, which taking the lowest pending one first
// ensures. Lowering it earlier would give it a copy for each edge, and twelve `if`s in a row 4,096 paths.
#include "jit/region/walk.h"

#include <algorithm>

#include "jit/frames/type_tests.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Past this many oplines, a region's paths leave for the interpreter.
constexpr uint32_t kMostOplines = 6000;

}  // namespace

void Walk::run() {
  Profile& root = request.profile;
  const LoopRange whole{0, root.code.size};
  Level outermost{.profile = &root,
                  .range = request.kind == RootKind::Loop ? *root.flow.loop_at(request.start) : whole};
  const uint32_t first = request.kind == RootKind::Prologue ? root.code.body_start : request.start;
  outermost.scale = 1.0F / static_cast<float>(std::max(root.site(first).count, 1U));
  level_ = &outermost;
  result.profiles.push_back(&root);
  frames.push({.base = b.graph().frame_address(0), .profile = &root, .is_running = true});
  move_to(request.start);
  if (request.shape.repeats()) {
    b.jump(first_block_ = b.add_block());
    b.enter(first_block_);
  }
  const ir::Ref tally = open_tally();
  start();
  if (is_open_) begin_body();
  walk(outermost.range);
  if (request.kind != RootKind::Loop) result.saving = saving_ - price::kEntry;
  saving_ -= request.kind != RootKind::Prologue ? price::kEntry : 0;
  close_tally(tally);
  result.exit_plans = frames.take_exit_plans();
}

void Walk::before_effect(const ir::Instr& effect) {
  using enum ir::Op;
  constexpr ir::AliasSet kHeap = alias::kAllValues | alias::kArrayHeaders | alias::kIterators;
  if ((effect.alias & kHeap) != 0 && !is_repeatable_) commit();
  const bool hands_over = effect.op == Leave || effect.op == TailCall;
  if (hands_over || effect.op == Return) frames.require_nothing_outstanding();
  if (hands_over || effect.alias == ir::kAllMemory) frames.require_in_memory();
}

void Walk::begin_body() {
  level_->pending.push_back({instr_.index, frames.suspend()});
  is_open_ = false;
}

float Walk::frequency() { return static_cast<float>(site().count) * level_->scale; }

uint32_t Walk::times_inlined(const Profile& callee) const {
  uint32_t times = 0;
  for (const Level* outer = level_; outer != nullptr; outer = outer->caller) times += outer->profile == &callee ? 1 : 0;
  return times;
}

Walk::Level Walk::level_for(Profile& callee) {
  if (std::ranges::find(result.profiles, &callee) == result.profiles.end()) result.profiles.push_back(&callee);
  const uint64_t path = (level_->path + instr_.index + reinterpret_cast<uint64_t>(&callee)) * 0x9e3779b97f4a7c15U;
  const auto calls = static_cast<float>(std::max(callee.recorded_entries(), 1U));
  return {&callee, {0, callee.code.size}, level_, instr_, level_->depth + 1, path, frequency() / calls};
}

void Walk::move_to(uint32_t index) {
  instr_ = code().decode(index);
  frames.current().live = profile().flow.live_variables(index);
  is_open_ = true;
  is_committed_ = false;
  cached_exit_ = {};
  b.set_origin(result.origins.size());
  result.origins.push_back({&profile(), index, level_->call_origin});
}

ir::Vector<Edge> Walk::take_edges(uint32_t target) {
  ir::Vector<Edge> edges;
  for (Pending& pending : level_->pending) {
    if (pending.target == target) edges.push_back(std::move(pending.edge));
  }
  std::erase_if(level_->pending, [target](const Pending& pending) { return pending.target == target; });
  return edges;
}

void Walk::walk(LoopRange range) {
  ir::Vector<Pending>& pending = level_->pending;
  while (!pending.empty()) {
    const uint32_t index = std::ranges::min_element(pending, {}, &Pending::target)->target;
    if (index >= range.end) break;
    if (const LoopRange* loop = unopened_loop_at(index)) {
      lower_loop(*loop);
      continue;
    }
    ir::Vector<Edge> edges = take_edges(index);
    frames.merge(edges, profile().flow.live_variables(index));
    lower_at(index);
  }
  is_open_ = false;
}

void Walk::lower_at(uint32_t index) {
  move_to(index);
  if (++result.oplines > kMostOplines) return leave_for(index);
  if (loops_with_variables_ == 0 && code().variable_count > kMostShadowedVariables &&
      frames.shadow_count() > kMostShadowedVariables) {
    frames.spill_variables();
  }
  // The interpreter serves interrupts at jumps, so the exit is to before this one.
  const auto closes_loop = [&](uint32_t target) {
    const OpenLoop* loop = target <= index ? open_loop_at(target) : nullptr;
    return loop != nullptr && loop->has_header;
  };
  const bool polls = instr_.has_jump_table() ? std::ranges::any_of(profile().flow.successors(instr_), closes_loop)
                                             : closes_loop(instr_.target);
  if (polls || (request.polls_everywhere && instr_.serves_interrupts())) poll_interrupt();
  note_saving(price::kOplineSaved);
  lower_instr();
  if (is_open_) go_to(instr_.next);
}

Walk::OpenLoop* Walk::open_loop_at(uint32_t target) {
  const auto found = std::ranges::find(level_->loops, target, [](const OpenLoop* loop) { return loop->range.head; });
  return found != level_->loops.end() ? *found : nullptr;
}

// A path that brings a known bool to a conditional jump goes straight on, rather than into a phi.
uint32_t Walk::thread_jumps(uint32_t target) {
  while (target > instr_.index && level_->range.contains(target) && !profile().flow.is_loop_head(target)) {
    const vm::Instr jump = code().decode(target);
    const bool is_conditional = jump.opcode == Opcode::Jmpz || jump.opcode == Opcode::Jmpnz;
    if (!is_conditional || !jump.op1.is_temporary() || jump.target <= target) break;
    const Shadow* shadow = frames.find(frames.here(jump.op1.number));
    if (shadow == nullptr || !(shadow->value.is(vm::kTrue) || shadow->value.is(vm::kFalse | vm::kNull))) break;
    target = shadow->value.is(vm::kTrue) == (jump.opcode == Opcode::Jmpnz) ? jump.target : jump.next;
    frames.forget(shadow->key);
  }
  return target;
}

void Walk::go_to(uint32_t target) {
  frames.current().live |= profile().flow.live_variables(target);
  release_drops(target);
  target = thread_jumps(target);
  OpenLoop* loop = target <= instr_.index ? open_loop_at(target) : nullptr;
  if (!level_->range.contains(target) || (target <= instr_.index && loop == nullptr)) return leave_for(target);
  if (!profile().is_recorded(target)) return end_with_exit(snapshot_at(target, ExitKind::NewPath));
  if (loop != nullptr) {
    loop->back_edges.push_back(frames.suspend());
  } else {
    level_->pending.push_back({target, frames.suspend()});
  }
  is_open_ = false;
}

void Walk::go_alone_to(uint32_t target) {
  release_drops(instr_.next);
  lower_at(target);
}

void Walk::branch(ir::Condition test, uint32_t if_true, uint32_t if_false) {
  if (const std::optional<bool> answer = b.decide(test)) return go_to(*answer ? if_true : if_false);
  // The first successor is the one that falls through.
  const auto weight = [&](uint32_t target) { return is_reachable(target) ? 1 + profile().site(target).count : 0; };
  if (weight(if_true) == 0 || (weight(if_false) != 0 && if_false == instr_.next && if_true > instr_.index)) {
    test = b.negate(test);
    std::swap(if_true, if_false);
  }
  frames.current().live |= profile().flow.live_variables(if_true) | profile().flow.live_variables(if_false);
  release_strings();
  // A guard that is made to fail for no reason must not lead down the wrong path.
  if (drops_.empty() && !is_reachable(if_false) && !request.stresses_exits) {
    b.guard(test, snapshot_at(if_false, ExitKind::NewPath));
    return go_to(if_true);
  }
  const ir::Vector<Drop> drops = drops_;
  Fork other = fork(test);
  go_to(if_true);
  resume(std::move(other));
  drops_ = drops;
  go_to(if_false);
}

Walk::Fork Walk::fork(ir::Condition test) {
  const auto [taken, other] = b.branch(test);
  b.enter(taken);
  return {frames.copy(other), is_committed_};
}

Walk::Fork Walk::fork_rarely(ir::Condition test) {
  Fork other = fork(test);
  b.graph().block(b.block()).cold = true;
  return other;
}

void Walk::resume(Fork&& other) {
  frames.resume(std::move(other.edge));
  is_committed_ = other.is_committed;
  is_open_ = true;
}

void Walk::end_with(ir::Op terminator, std::initializer_list<ir::Ref> operands) {
  b.emit({.op = terminator}, operands);
  is_open_ = false;
}

void Walk::begin_again() {
  frames.require_nothing_outstanding();
  b.jump(first_block_);
  is_open_ = false;
}

void Walk::join_all(std::span<Edge> edges) {
  frames.merge(edges, profile().flow.live_variables(instr_.index));
  is_open_ = is_committed_ = true;
}

void Walk::join(Fork&& other) {
  ir::Vector<Edge> edges;
  if (is_open_) edges.push_back(frames.suspend());
  edges.push_back(std::move(other.edge));
  join_all(edges);
}

void Walk::end_implicit_call() {
  level_->returns->push_back(frames.suspend());
  is_open_ = false;
}

bool Walk::is_in_implicit_call() {
  for (uint32_t number = 0; number <= frames.top_number(); ++number) {
    if (frames.frame(number).is_implicit) return true;
  }
  return false;
}

void Walk::leave_for(uint32_t index) {
  frames.materialise();
  report_suspects(index, [](SlotKey /*key*/) { return true; });
  leave(opline_at(index));
}

// Only an exit can finish an opline that is in the middle of an implicit call.
void Walk::leave(ir::Ref opline) {
  if (!is_in_implicit_call()) return end_with(ir::Op::Leave, {opline});
  frames.set_word(frames.here(vm::frame_at::kOpline), opline);
  end_with_exit(snapshot_at(instr_.index, ExitKind::Thrown));
}

void Walk::materialise() {
  frames.materialise();
  note_engine_call();
}

void Walk::materialise_for_call() {
  frames.materialise_for_call();
  note_engine_call();
}

void Walk::note_engine_call() {
  if (!b.graph().block(b.block()).cold) engine_frequency_ += frequency();
}

}  // namespace tj::jit
