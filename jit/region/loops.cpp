// Lowers a loop: the paths that enter it in the middle, a peeled first iteration, then the header and the body.
//
// Rule: a loop has one header, and every edge from outside goes to it. An edge into the middle, as `for` makes to its
// condition, gets its own copy of the loop's tail. The passes need a reducible graph, and `goto` would not give one.
#include <algorithm>

#include "jit/region/walk.h"

namespace tj::jit {
namespace {

constexpr uint32_t kMostPeeledOplines = 120;
// Each level adds to the state of all those within it.
constexpr uint32_t kMostLoopDepth = 12;
// A loop that enters the engine in more of its iterations than this keeps its variables in memory.
constexpr float kMostEngineFrequency = 0.25F;

}  // namespace

// The outermost one that the opline is in, and that is not being lowered already.
const LoopRange* Walk::unopened_loop_at(uint32_t index) {
  const uint32_t first = level_->loops.empty() ? level_->range.head : level_->loops.back()->range.head + 1;
  const std::span<const LoopRange> loops = profile().flow.loops();
  for (auto loop = std::ranges::lower_bound(loops, first, {}, &LoopRange::head);
       loop != loops.end() && loop->head <= index; ++loop) {
    if (loop->contains(index)) return &*loop;
  }
  return nullptr;
}

Walk::LoopSurvey Walk::survey(const LoopRange& loop, const LoopHint& hint) {
  LoopSurvey survey;
  const LoopRecord& record = profile().loop(loop.head);
  const auto mention = [&](uint32_t offset, Shadow::Kind kind, bool is_assigned, vm::TypeSet expected) {
    const SlotKey key = frames.here(offset);
    auto place = std::ranges::lower_bound(survey.variables, key, {}, &LoopVariable::key);
    if (place == survey.variables.end() || place->key != key) {
      const auto widened = hint.widened.find(key);
      place = survey.variables.insert(place, {key, kind, false, record.has_failed ? vm::TypeSet{0} : expected,
                                              widened != hint.widened.end() ? widened->second : vm::TypeSet{0}});
    }
    place->is_assigned |= is_assigned;
  };
  const auto mention_variable = [&](const vm::Operand& operand, bool is_assigned) {
    if (!operand.is_variable()) return;
    const uint32_t number = vm::frame_at::slot_number(operand.number);
    mention(operand.number, Shadow::Kind::Slot, is_assigned,
            number < record.variable_count ? record.variable_types()[number] : 0);
  };
  ir::Vector<uint32_t> own_iterators;
  for (uint32_t index = loop.head; index < loop.end; ++index) {
    if (!profile().is_recorded(index)) continue;
    const vm::Instr instr = code().decode(index);
    ++survey.oplines;
    survey.has_calls |= instr.is_call() || profile().site(index).has(Site::kGenerator | Site::kIterator);
    survey.has_inner_loop |= index != loop.head && profile().flow.is_loop_head(index);
    mention_variable(instr.op1, instr.op1.is_variable() && instr.may_write_op1());
    mention_variable(instr.op2, instr.may_write_op2());
    mention_variable(instr.data, instr.may_write_data());
    mention_variable(instr.result, true);
    if (instr.opcode == vm::Opcode::FeResetR) own_iterators.push_back(instr.result.number);
    if (instr.opcode == vm::Opcode::FeFetchR &&
        std::ranges::find(own_iterators, instr.op1.number) == own_iterators.end()) {
      mention(instr.op1.number, Shadow::Kind::Slot, false, profile().site(index).op1.direct);
      mention(instr.op1.number + vm::zval_at::kExtra, Shadow::Kind::Half, true, 0);
    }
  }
  return survey;
}

// Gives the edges back to the head.
ir::Vector<Edge> Walk::lower_body(const LoopRange& loop, bool from_head, bool has_header) {
  OpenLoop open{loop, has_header, {}};
  level_->loops.push_back(&open);
  if (from_head) lower_at(loop.head);
  walk(loop);
  level_->loops.pop_back();
  return std::move(open.back_edges);
}

// The loop has a root of its own.
void Walk::leave_at_loop(const LoopRange& loop) {
  const uint32_t index = std::ranges::min_element(level_->pending, {}, &Pending::target)->target;
  ir::require(loop.contains(index), "a loop is lowered when its turn has come");
  ir::Vector<Edge> edges = take_edges(index);
  frames.merge(edges, profile().flow.live_variables(index));
  leave_for(index);
}

void Walk::lower_loop(const LoopRange& loop) {
  if (loop_depth_ == kMostLoopDepth) return leave_at_loop(loop);
  const VariableSet live = profile().flow.live_variables(loop.head);
  const float outer_saving = saving_;
  ir::Vector<Edge> entries = take_edges(loop.head);
  ++loop_depth_;
  for (Edge& edge : lower_body(loop, false, false)) entries.push_back(std::move(edge));
  --loop_depth_;
  if (entries.empty()) return;
  frames.merge(entries, live);
  move_to(loop.head);

  const auto [found, is_new] = request.hints.try_emplace(level_->path + loop.head);
  LoopHint& hint = found->second;
  LoopSurvey survey = this->survey(loop, hint);
  if (is_new) hint.makes_calls = survey.has_calls;
  const bool is_tight = !hint.makes_calls && !survey.has_inner_loop && survey.oplines <= kMostPeeledOplines;
  const bool peels = request.peels && is_tight;
  const bool has_tally = !is_tight || request.tallies_tight_loops;
  result.has_loop_without_tally |= !has_tally;
  if (survey.has_calls) prepare_for_calls();

  const float outer_scale = level_->scale;
  const float outer_engine_frequency = engine_frequency_;
  const float iterations = frequency();
  level_->scale = 1.0F / static_cast<float>(std::max(site().count, 1U));
  ++loop_depth_;
  saving_ = 0;
  if (peels) {
    entries = lower_body(loop, true, false);
    if (!entries.empty()) frames.merge(entries, live);
  }
  if (!entries.empty()) {
    move_to(loop.head);
    engine_frequency_ = 0;
    const bool is_crowded = survey.variables.size() > kMostShadowedVariables;
    if (is_crowded) {
      frames.spill_variables();
      const SlotKey end = frames.here(vm::frame_at::slot(code().variable_count));
      std::erase_if(survey.variables, [end](const LoopVariable& variable) { return variable.key < end; });
    }
    loops_with_variables_ += is_crowded ? 0 : 1;
    const LoopShape shape{std::move(survey.variables), hint.makes_calls, peels, hint.keeps_loans,
                          profile().loop(loop.head).may_hoist};
    LoopHeader header(frames, b, shape, [&](ExitKind kind) { return snapshot_at(loop.head, kind); });
    header.open();
    saving_ = 0;
    const ir::Ref tally = has_tally ? open_tally() : ir::Ref{};
    ir::Vector<Edge> back_edges = lower_body(loop, true, true);
    close_tally(tally);
    header.close(back_edges, live);
    loops_with_variables_ -= is_crowded ? 0 : 1;

    for (const Misfit& misfit : header.misfits()) {
      hint.widened[misfit.key] |= misfit.types;
      hint.keeps_loans &= misfit.types != 0;
      result.must_repeat = true;
    }
    if (const bool makes_calls = engine_frequency_ > kMostEngineFrequency;
        makes_calls != hint.makes_calls && !hint.calls_are_settled) {
      hint.makes_calls = makes_calls;
      hint.calls_are_settled = result.must_repeat = true;
    }
  }
  --loop_depth_;
  level_->scale = outer_scale;
  if (loop_depth_ == 0 && request.kind == RootKind::Loop) result.saving = saving_;
  result.has_tallied_saving |= has_tally && saving_ > 0 && (loop_depth_ != 0 || request.kind != RootKind::Loop);
  saving_ = outer_saving + (has_tally ? 0 : saving_ * iterations);
  engine_frequency_ = outer_engine_frequency + engine_frequency_ * iterations;
  is_open_ = false;
}

}  // namespace tj::jit
