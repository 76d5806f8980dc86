// Picks each opline's rule, and sets up the root.
#include "jit/lower/lowering.h"

#include "jit/lower/rules.h"

namespace tj::jit {
namespace {

using vm::Opcode;

using RuleTable = std::array<Rule, 256>;

RuleTable make_rule_table() {
  RuleTable table{};
  for (const Rules family :
       {arithmetic_rules(), comparison_rules(), branch_rules(), variable_rules(), string_rules(), element_read_rules(),
        element_write_rules(), iteration_rules(), property_rules(), class_rules(), closure_rules(), call_setup_rules(),
        argument_rules(), call_rules(), return_rules(), builtin_rules(), generator_rules()}) {
    for (const RuleEntry& entry : family) table[static_cast<size_t>(entry.opcode)] = entry.rule;
  }
  return table;
}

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
    frames.slot(frames.here(vm::frame_at::slot(number)), types);
  }
}

void Lowering::count_opline(int32_t counter) {
  if (request.coverage == nullptr) return;
  const Ref counters = b.pointer(request.coverage);
  const Ref count = b.load(Width::I64, counters, counter * 8, alias::kScratch);
  b.store(Width::I64, counters, counter * 8, b.binary(Op::Add, count, 1), alias::kScratch);
}

void Lowering::lower_instr() {
  static const RuleTable rules = make_rule_table();
  count_opline(0);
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
  const Ref end = b.load(Width::I64, b.pointer(vm::layout().globals), vm::layout().stack_end, alias::kGlobals);
  guard({Cond::BelowEq, b.binary(Op::Add, base, checked), end}, ExitKind::Routine);
  if (distance) environment.checked_room = static_cast<int32_t>(*distance) + checked;
}

}  // namespace tj::jit
