#include "jit/backend/x64/emitter.h"

#include <algorithm>

#include "ir/text/printer.h"
#include "jit/backend/x64/reach.h"

namespace tj::jit {
namespace {

using asmjit::Imm;
using ir::BlockId;
using ir::Cond;

constexpr uint8_t kLoopAlignment = 16;

}  // namespace

constexpr std::array<Emitter::Rule, Emitter::kFormCount> Emitter::make_rules() {
  std::array<Rule, kFormCount> rules{};
  const auto set = [&](Form form, Rule rule) { rules[static_cast<size_t>(form)] = rule; };
  set(Form::Move, &Emitter::emit_move);
  set(Form::Store, &Emitter::emit_store);
  set(Form::Update, &Emitter::emit_update);
  set(Form::Address, &Emitter::emit_address);
  set(Form::Binary, &Emitter::emit_binary);
  set(Form::Shift, &Emitter::emit_shift);
  set(Form::Wide, &Emitter::emit_wide);
  set(Form::FloatBinary, &Emitter::emit_float_binary);
  set(Form::FloatUnary, &Emitter::emit_float_unary);
  set(Form::IntToFloat, &Emitter::emit_int_to_float);
  set(Form::FloatToInt, &Emitter::emit_float_to_int);
  set(Form::Compare, &Emitter::emit_compare);
  set(Form::Select, &Emitter::emit_select);
  set(Form::Guard, &Emitter::emit_guard);
  set(Form::Branch, &Emitter::emit_branch);
  set(Form::GuardStack, &Emitter::emit_stack_guard);
  set(Form::Retain, &Emitter::emit_retain);
  set(Form::Release, &Emitter::emit_release);
  set(Form::Call, &Emitter::emit_call);
  set(Form::CallAside, &Emitter::emit_call_aside);
  set(Form::FrameCall, &Emitter::emit_frame_call);
  set(Form::Jump, &Emitter::emit_jump);
  set(Form::Switch, &Emitter::emit_switch);
  set(Form::Exit, &Emitter::emit_exit);
  set(Form::Leave, &Emitter::emit_leave);
  set(Form::Return, &Emitter::emit_return);
  set(Form::TailCall, &Emitter::emit_tail_call);
  return rules;
}

Emitter::Emitter(const Selection& selection, const Allocation& allocation, CodePlace place, const Routines& routines,
                 const BackendOptions& options)
    : selection_(selection),
      program_(selection.program),
      graph_(program_.graph),
      allocation_(allocation),
      place_(place),
      routines_(routines),
      options_(options),
      as_(place, options.assembly_dump),
      destinations_(graph_.block_count()),
      block_labels_(graph_.block_count()),
      last_stubs_(graph_.snapshot_count()) {
  // The spill slots, then a slot for r14. The routines align the stack themselves, so only calls need that done here.
  reserved_bytes_ = static_cast<int32_t>(allocation.slot_count + (selection.saves_root_frame ? 1 : 0)) * kSlotBytes;
  const int32_t pushed_bytes = options.frame_pointer ? 2 * kSlotBytes : kSlotBytes;
  if (selection.has_calls) reserved_bytes_ += (reserved_bytes_ + pushed_bytes) % kStackAlignment;
}

std::optional<Assembly> Emitter::run() {
  lay_out_blocks();
  emit_prologue();
  for (size_t index = 0; index < layout_.size(); ++index) {
    next_block_ = index + 1 < layout_.size() ? layout_[index + 1] : ir::kNoBlock;
    emit_block(layout_[index]);
  }
  emit_slow_releases();
  emit_calls_aside();
  emit_exit_stubs();
  emit_data();
  const std::span<const uint8_t> code = as_.finish();
  if (code.size() > place_.room) return std::nullopt;
  return Assembly{describe(place_.start, code.size()), {code.begin(), code.end()}};
}

void Emitter::lay_out_blocks() {
  const std::span<const BlockId> order = program_.cfg.order();
  for (const BlockId block : order) destinations_[block] = block;
  for (size_t index = order.size(); index-- > 1;) {
    const BlockId block = order[index];
    const uint32_t first = program_.blocks[block].begin;
    const bool is_empty = selection_.patterns[first].form == Form::Jump && allocation_.nodes[first].move_count == 0;
    if (is_empty && !program_.cfg.is_loop_header(block)) {
      destinations_[block] = destinations_[graph_.block(block).successors[0]];
    }
  }
  layout_.reserve(order.size());
  for (const bool cold : {false, true}) {
    for (const BlockId block : order) {
      if (program_.blocks[block].cold != cold || destinations_[block] != block) continue;
      layout_.push_back(block);
      block_labels_[block] = as_.new_label();
    }
  }
}

void Emitter::emit_block(BlockId block) {
  static constexpr std::array<Rule, kFormCount> kRules = make_rules();
  block_ = block;
  if (wants_alignment(block)) as_.align(kLoopAlignment);
  as_.bind(block_labels_[block]);
  if (options_.assembly_dump != nullptr) as_.comment(std::string("b").append(std::to_string(block)));
  for (uint32_t position = program_.blocks[block].begin; position < program_.blocks[block].end; ++position) {
    focus(position);
    if (options_.assembly_dump != nullptr) as_.comment(ir::print(graph_, node_->instr));
    note_origin();
    for (const Move step : allocation_.moves_before(position)) move(step.to, step.from);
    (this->*kRules[static_cast<size_t>(pattern_->form)])();
    // perf looks a caller up by its return address, which must not be the next instruction's.
    if (options_.frame_pointer && has(graph_[node_->instr].op, ir::kCalls)) as_.emit(Inst::kIdNop);
  }
}

bool Emitter::wants_alignment(BlockId block) const {
  const ir::Cfg& cfg = program_.cfg;
  if (!cfg.is_loop_header(block) || program_.blocks[block].cold) return false;
  const uint32_t loop = cfg.innermost_loop(block);
  return loop + 1 == cfg.loops().size() || cfg.loops()[loop + 1].parent != loop;
}

void Emitter::focus(uint32_t position) {
  position_ = position;
  node_ = &program_.nodes[position];
  pattern_ = &selection_.patterns[position];
  result_ = allocation_.nodes[position].result;
}

void Emitter::note_origin() {
  if (!options_.keeps_origins) return;
  const auto source = [&](uint32_t position) {
    const ir::Instr& instr = graph_[program_.nodes[position].instr];
    return std::pair(instr.origin, instr.block);
  };
  if (!origins_.empty() && source(origins_.back().number) == source(position_)) return;
  origins_.push_back({as_.new_label(), position_});
  as_.bind(origins_.back().label);
}

void Emitter::emit_prologue() {
  focus(0);
  note_origin();
  if (options_.frame_pointer) {
    as_.emit(Inst::kIdPush, x86::rbp);
    as_.emit(Inst::kIdMov, x86::rbp, x86::rsp);
  }
  if (reserved_bytes_ != 0) as_.emit(Inst::kIdSub, x86::rsp, Imm(reserved_bytes_));
}

void Emitter::emit_epilogue() {
  if (reserved_bytes_ != 0) as_.emit(Inst::kIdAdd, x86::rsp, Imm(reserved_bytes_));
  if (options_.frame_pointer) as_.emit(Inst::kIdPop, x86::rbp);
}

void Emitter::emit_guard() {
  count_down_to_stress_exit();
  compare();
  jump_if(negate(pattern_->cond, type_of(pattern_->width)), exit_stub());
}

void Emitter::emit_stack_guard() {
  as_.load_integer(kScratch, graph_[node_->instr].imm);
  as_.emit(Inst::kIdCmp, x86::rsp, x86::qword_ptr(general(kScratch)));
  jump_if(ir::Cond::BelowEq, exit_stub());
}

void Emitter::emit_branch() {
  const ir::Vector<BlockId>& successors = graph_.block(block_).successors;
  BlockId taken = destinations_[successors[0]];
  BlockId other = destinations_[successors[1]];
  if (taken == other) return jump_to(taken);
  Cond cond = pattern_->cond;
  // If neither follows, the likelier one gets the conditional jump, and so is reached by one jump and not two.
  const auto unlikeliness = [&](BlockId block) {
    return std::pair(program_.blocks[block].cold, program_.cfg.position(block));
  };
  if (taken == next_block_ || (other != next_block_ && unlikeliness(other) < unlikeliness(taken))) {
    std::swap(taken, other);
    cond = negate(cond, type_of(pattern_->width));
  }
  compare();
  jump_if(cond, block_labels_[taken]);
  jump_to(other);
}

void Emitter::emit_jump() { jump_to(destinations_[graph_.block(block_).successors[0]]); }

void Emitter::jump_to(BlockId block) {
  if (block != next_block_) as_.jump(block_labels_[block]);
}

// A NaN sets the zero flag as equality does, and the parity flag besides.
void Emitter::jump_if(Cond cond, Label target) {
  const bool is_float = pattern_->width == ir::Width::F64;
  if (is_float && cond == Cond::Eq) {
    const Label unordered = as_.new_label();
    as_.jump_if(CondCode::kP, unordered);
    as_.jump_if(CondCode::kE, target);
    return as_.bind(unordered);
  }
  as_.jump_if(condition_code(cond), target);
  if (is_float && cond == Cond::Ne) as_.jump_if(CondCode::kP, target);
}

void Emitter::emit_switch() {
  jump_tables_.push_back({as_.new_label(), block_});
  as_.emit(Inst::kIdLea, general(kScratch), as_.memory_at(jump_tables_.back().label, 0));
  as_.emit(Inst::kIdJmp, x86::qword_ptr(general(kScratch), general(register_of(pattern_->first)), 3));
}

void Emitter::emit_leave() {
  load(kRax, pattern_->first);
  emit_epilogue();
  as_.jump(address_of(routines_.leave));
}

void Emitter::emit_return() {
  as_.load_integer(kRax, 0);
  emit_epilogue();
  as_.emit(Inst::kIdRet);
}

void Emitter::emit_tail_call() {
  const Operand& code = pattern_->first;
  if (code.kind == Operand::Kind::Value) load(kScratch, code);  // the epilogue takes the stack slots and rbp away
  emit_epilogue();
  if (code.is_immediate()) return as_.jump(code.number);
  as_.emit(Inst::kIdJmp, code.is_memory() ? source(code) : general(kScratch));
}

void Emitter::emit_exit() {
  as_.call(address_of(routines_.exit));
  exits_.push_back({as_.new_label(), position_});
  as_.bind(exits_.back().label);
}

Label Emitter::exit_stub() {
  uint32_t& last = last_stubs_[node_->snapshot];
  if (last != 0) {
    const ExitStub& stub = stubs_[last - 1];
    const auto identity = [&](uint32_t position) {
      return std::pair(allocation_.nodes[position].first_snapshot_location,
                       graph_[program_.nodes[position].instr].origin);
    };
    if (identity(stub.position) == identity(position_)) return stub.label;
  }
  stubs_.push_back({as_.new_label(), position_});
  last = stubs_.size();
  return stubs_.back().label;
}

void Emitter::count_down_to_stress_exit() {
  if (options_.stress_countdown == nullptr) return;
  const int64_t countdown = address_of(options_.stress_countdown);
  if (is_in_reach(place_, countdown)) {
    as_.emit(Inst::kIdDec, as_.memory_at(countdown, 4));
  } else {
    as_.load_integer(kScratch, countdown);
    as_.emit(Inst::kIdDec, x86::dword_ptr(general(kScratch)));
  }
  as_.jump_if(CondCode::kZ, exit_stub());
}

void Emitter::emit_exit_stubs() {
  if (!stubs_.empty()) as_.comment("exits");
  for (const ExitStub& stub : stubs_) {
    focus(stub.position);
    note_origin();
    as_.bind(stub.label);
    if (stub.undo != Inst::kIdNone) as_.emit(stub.undo, general(result_), stub.undo_operand);
    emit_exit();
  }
}

void Emitter::emit_data() {
  if (jump_tables_.empty() && constants_.empty() && !magnitude_mask_) return;
  as_.emit(Inst::kIdInt3);  // keeps the processor from decoding on
  as_.align(magnitude_mask_ ? 16 : 8);
  if (magnitude_mask_) {
    as_.bind(magnitude_mask_);
    as_.embed(INT64_MAX);
    as_.embed(INT64_MAX);
  }
  for (const ir::Ref constant : constants_) {
    as_.bind(constant_labels_[constant.id]);
    as_.embed(graph_[constant].imm);
  }
  for (const JumpTable& table : jump_tables_) {
    as_.bind(table.label);
    const ir::Block& block = graph_.block(table.block);
    for (const uint32_t choice : block.cases) as_.embed_address(block_labels_[destinations_[block.successors[choice]]]);
  }
}

MachineCode Emitter::describe(const uint8_t* start, uint32_t size) const {
  MachineCode code;
  code.start = start;
  code.size = size;
  code.frame_bytes = reserved_bytes_ + (options_.frame_pointer ? kSlotBytes : 0);
  code.exits.reserve(exits_.size());
  for (const auto [label, position] : exits_) {
    const Node& node = program_.nodes[position];
    code.exits.push_back({as_.offset_of(label), node.snapshot, allocation_.nodes[position].first_snapshot_location,
                          graph_[node.instr].origin});
  }
  code.exit_locations.assign(allocation_.snapshot_locations.begin(), allocation_.snapshot_locations.end());
  ir::Vector<int32_t> constant_places(graph_.instr_count(), -1);
  for (Location& location : code.exit_locations) {
    if (location.kind != Location::Kind::Constant) continue;
    const ir::Ref constant{static_cast<uint32_t>(location.index)};
    if (constant_places[constant.id] < 0) {
      constant_places[constant.id] = static_cast<int32_t>(code.exit_constants.size());
      code.exit_constants.push_back(graph_[constant].imm);
    }
    location.index = constant_places[constant.id];
  }
  for (const auto [label, position] : origins_) {
    const uint32_t offset = as_.offset_of(label);
    if (!code.origins.empty() && code.origins.back().offset == offset) code.origins.pop_back();
    const ir::Instr& instr = graph_[program_.nodes[position].instr];
    code.origins.push_back({offset, instr.origin, instr.block});
  }
  return code;
}

}  // namespace tj::jit
