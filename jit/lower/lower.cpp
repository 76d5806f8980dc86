// Picks each opline's rule, and sets up the root.
#include "jit/lower/lower.h"

#include "ir/passes/verifier.h"
#include "jit/lower/calls/calls.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// An opcode's rule from calls/ is tried first. It is for the cases that call a method, and the other is for the rest.
struct RuleTable {
  std::array<const CallRule*, 256> with_frames{};
  std::array<const Rule*, 256> plain{};
};

RuleTable make_rule_table() {
  RuleTable table;
  for (const CallRules family :
       {call_setup_rules(), construction_rules(), argument_rules(), unpacking_rules(), call_rules(), return_rules(),
        overload_rules(), iterator_rules(), generator_rules(), exception_rules()}) {
    for (const CallRule& rule : family) table.with_frames[static_cast<size_t>(rule.opcode)] = &rule;
  }
  for (const Rules family :
       {arithmetic_rules(), comparison_rules(), branch_rules(), variable_rules(), reference_rules(), string_rules(),
        element_read_rules(), element_write_rules(), array_literal_rules(), iteration_rules(), global_rules(),
        property_rules(), class_rules(), closure_rules(), frameless_call_rules()}) {
    for (const Rule& rule : family) table.plain[static_cast<size_t>(rule.opcode)] = &rule;
  }
  return table;
}

constexpr std::array kWritersOfOp1 = {Opcode::Assign,    Opcode::AssignOp,   Opcode::PreInc,        Opcode::PreDec,
                                      Opcode::PostInc,   Opcode::PostDec,    Opcode::AssignDim,     Opcode::AssignDimOp,
                                      Opcode::FetchDimW, Opcode::FetchDimRw, Opcode::FetchDimUnset, Opcode::UnsetDim};

bool has_both_kinds(vm::TypeSet types) { return (types & vm::kReference) != 0 && types != vm::kReference; }

class Driver final : public CallLowering {
 public:
  Driver(ir::Graph& graph, const RegionRequest& request) : CallLowering(graph, request) {}
  using Walk::run;

 private:
  void start() override;
  void lower_instr() override;
  bool writes_variable_of_both_kinds();
  void apply_rules();
  template <typename Context>
  bool apply(const RuleFor<Context>* rule);

  const RuleTable rules_ = make_rule_table();
};

void Driver::start() {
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

void Driver::lower_instr() {
  count_opline(0);
  if (writes_variable_of_both_kinds()) {
    const vm::Instr in = instr();
    const Value variable = frames.peek(frames.here(in.op1.number));
    Fork is_plain = fork(has_types(b, variable, vm::kReference));
    frames.refine(variable, vm::kReference);
    apply_rules();
    if (is_open()) go_to(in.next);
    resume(std::move(is_plain));
    move_to(in.index);
    frames.refine(variable, ~vm::kReference);
  }
  apply_rules();
}

// A variable stays a reference once it has been passed as one, and a rule can write to only one kind.
bool Driver::writes_variable_of_both_kinds() {
  const vm::Instr& in = instr();
  if (!in.op1.is_variable() || site().has_failed || !has_both_kinds(site().op1.direct)) return false;
  return std::ranges::find(kWritersOfOp1, in.opcode) != kWritersOfOp1.end() &&
         has_both_kinds(frames.slot(frames.here(in.op1.number)).value.types & site().op1.direct);
}

template <typename Context>
bool Driver::apply(const RuleFor<Context>* rule) {
  if (rule == nullptr) return false;
  reason_.reset();
  if (rule->lower(*this, instr())) return true;
  ir::require(!is_committed() && is_open(), "a rule that has committed cannot decline: its opline would run twice");
  reason_ = reason_.value_or(rule->reason);
  return false;
}

void Driver::apply_rules() {
  const auto opcode = static_cast<size_t>(instr().opcode);
  // These keep the frames' structure, so they have to cope with a failure themselves.
  const bool is_structural = instr().is_call() || instr().opcode == Opcode::Return;
  reason_ = Decline::NoRule;
  if (site().has_failed && !is_structural) {
    reason_ = Decline::GuardsFailed;
  } else if (apply(rules_.with_frames[opcode]) || apply(rules_.plain[opcode])) {
    return;
  }
  result.origins[b.origin()].declined = reason_;
  run_handler();
}

}  // namespace

LoweredRegion lower_region(ir::Graph& graph, const RegionRequest& request) {
  Driver driver(graph, request);
  driver.run();
  if (request.is_lasting) ir::verify_lifetimes(graph, ir::Lifetime::Process);
  if (request.verifies && !driver.result.must_repeat) ir::verify_protection(graph, driver.frames.hazards());
  return std::move(driver.result);
}

}  // namespace tj::jit
