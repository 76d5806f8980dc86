// Picks each opline's rule, and sets up the root.
#include "jit/lower/core/lowering.h"

#include "jit/lower/rules.h"

namespace tj::jit {
namespace {

using vm::Opcode;

using RuleTable = std::array<Rule, 256>;

RuleTable make_rule_table() {
  RuleTable table{};
  for (const Rules family :
       {arithmetic_rules(), comparison_rules(), branch_rules(), variable_rules(), reference_rules(), string_rules(),
        element_read_rules(), element_write_rules(), array_literal_rules(), iteration_rules(), property_rules(),
        class_rules(), closure_rules(), call_setup_rules(), argument_rules(), call_rules(), return_rules(),
        frameless_call_rules(), generator_rules()}) {
    for (const RuleEntry& entry : family) table[static_cast<size_t>(entry.opcode)] = entry.rule;
  }
  return table;
}

constexpr std::array kWritersOfOp1 = {Opcode::Assign,    Opcode::AssignOp,   Opcode::PreInc,        Opcode::PreDec,
                                      Opcode::PostInc,   Opcode::PostDec,    Opcode::AssignDim,     Opcode::AssignDimOp,
                                      Opcode::FetchDimW, Opcode::FetchDimRw, Opcode::FetchDimUnset, Opcode::UnsetDim};

bool has_both_kinds(vm::TypeSet types) { return (types & vm::kReference) != 0 && types != vm::kReference; }

// The VM stack is checked for this much more than is needed, so that most calls need no check of their own.
constexpr int32_t kSpareRoom = 768;

}  // namespace

void Lowering::start() {
  const Ref frame = frames.current().base;
  if (request.kind == RootKind::Prologue) return start_prologue(*this);
  frames.assume_word(global(vm::layout().current_frame), frame);
  // A generator may be resumed in the middle of a call's arguments.
  if (request.kind != RootKind::Resume) frames.assume_word(frames.here(vm::frame_at::kCall), b.integer(0));
  if (request.kind != RootKind::Function || code().has_exposed_variables) return;

  for (uint32_t number = 0; number < code().variable_count; ++number) {
    vm::TypeSet types = vm::kUndef;
    if (number < code().parameter_count) {
      types = code().parameter_is_reference(number) ? vm::kAnyValue | vm::kReference
                                                    : code().parameter_type(number).possible;
    } else if (number == code().parameter_count && code().is_variadic) {
      types = vm::kArray;
    }
    Value& value = frames.slot(frames.here(vm::frame_at::slot(number)), types).value;
    if (number < code().parameter_count && !code().parameter_is_reference(number))
      value.declared_class = code().parameter_type(number).class_name;
  }
}

void Lowering::count_opline(int32_t counter) {
  if (request.coverage == nullptr) return;
  const Ref counters = addresses.of_cell(request.coverage);
  const Ref count = b.load(Width::I64, counters, counter * 8, alias::kScratch);
  b.store(Width::I64, counters, counter * 8, b.binary(Op::Add, count, 1), alias::kScratch);
}

void Lowering::lower_instr() {
  count_opline(0);
  if (writes_variable_of_both_kinds()) {
    const vm::Instr in = instr();
    const Value variable = frames.peek(frames.here(in.op1.number));
    Fork is_plain = fork(has_types(b, variable, vm::kReference));
    frames.refine(variable, vm::kReference);
    apply_rule();
    if (is_open()) go_to(in.next);
    resume(std::move(is_plain));
    move_to(in.index);
    frames.refine(variable, ~vm::kReference);
  }
  apply_rule();
}

// A variable stays a reference once it has been passed as one, and a rule can write to only one kind.
bool Lowering::writes_variable_of_both_kinds() {
  const vm::Instr& in = instr();
  if (!in.op1.is_variable() || site().has_failed || !has_both_kinds(site().op1.direct)) return false;
  return std::ranges::find(kWritersOfOp1, in.opcode) != kWritersOfOp1.end() &&
         has_both_kinds(frames.slot(frames.here(in.op1.number)).value.types & site().op1.direct);
}

void Lowering::apply_rule() {
  static const RuleTable rules = make_rule_table();
  const Rule rule = rules[static_cast<size_t>(instr().opcode)];
  // These keep the frames' structure, so they have to cope with a failure themselves.
  const bool is_structural = instr().is_call() || instr().opcode == Opcode::Return;
  if (rule != nullptr && (!site().has_failed || is_structural) && rule(*this, instr())) return;
  run_handler();
}

Ref Lowering::stack_top() {
  const SlotKey key = global(vm::layout().stack_top);
  const bool is_known = frames.find(key) != nullptr;
  const Ref top = frames.word(key);
  if (is_known || frames.top_number() != 0) return top;
  const vm::Code& root = request.profile.code;
  if (root.is_generator || request.profile.has_odd_frames) return first_top_ = top;
  const Ref frame_end = b.graph().frame_address(root.frame_bytes(0));
  guard({Cond::Eq, top, frame_end}, ExitKind::OddFrame);
  frames.assume_word(key, frame_end);
  return first_top_ = frame_end;
}

void Lowering::check_room(Ref base, uint32_t bytes) {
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

}  // namespace tj::jit
