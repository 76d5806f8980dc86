#include "tests/unit/x64/machine.h"

#include <sstream>

#include "ir/passes/verifier.h"
#include "ir/text/parser.h"

// Both spoil all registers that they need not keep, and trap if the stack is misaligned.
asm(R"(
  .pushsection .text
tj_spoil_caller_saved:
  lea 8(%rsp), %rax
  test $15, %al
  jz 1f
  ud2
1:
  .irp reg, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  mov $-77, %\reg
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movq %rax, %xmm\n
  .endr
  ret
tj_fake_handler:
  incq (%r14)
  add $32, %r15
  jmp tj_spoil_caller_saved
tj_fake_region:
  incq (%r14)
  .irp reg, rbx, rbp, r12, r13, r15
  mov $-78, %\reg
  .endr
  jmp tj_spoil_caller_saved
  .popsection
)");
extern "C" void tj_spoil_caller_saved();
extern "C" void tj_fake_handler();
extern "C" void tj_fake_region();

namespace tj::jit::testing {
namespace {

Machine* running = nullptr;
Outcome outcome;

// Not a tail call, so that the caller's alignment is what gets checked.
void spoil_registers() {
  tj_spoil_caller_saved();
  asm volatile("");
}

int64_t call_with_integers(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f) {
  outcome.calls.push_back(mix_integers(a, b, c, d, e, f));
  spoil_registers();
  return mix_integers(a, b, c, d, e, f);
}

int64_t call_aside(int64_t a, int64_t b, int64_t c, int64_t d) {
  outcome.calls.push_back(mix_aside(a, b, c, d));
  spoil_registers();
  return mix_aside(a, b, c, d);
}

double call_with_floats(double x, int64_t a, double y) {
  spoil_registers();
  return mix_floats(x, a, y);
}

void finish_call(void* frame, const void* opline) {
  outcome.calls.push_back(number(frame));
  outcome.calls.push_back(number(opline));
  spoil_registers();
}

bool release_quietly(void* counted) {
  outcome.calls.push_back(number(counted));
  spoil_registers();
  return static_cast<Counted*>(counted)->has_destructor;
}

void release_now(void* counted) {
  outcome.calls.push_back(-number(counted));
  spoil_registers();
}

}  // namespace

int64_t mix_integers(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f) {
  uint64_t mixed = 0;
  for (const int64_t argument : {a, b, c, d, e, f}) mixed = mixed * 31 + argument;
  return static_cast<int64_t>(mixed);
}

int64_t mix_aside(int64_t a, int64_t b, int64_t c, int64_t d) {
  const int64_t mixed = mix_integers(a, b, c, d, 0, 0);
  return mixed % 8 == 0 ? 0 : mixed;
}

double mix_floats(double x, int64_t a, double y) { return (a & 1) != 0 ? x : y; }

int64_t integer_function() { return number(&call_with_integers); }
int64_t aside_function() { return number(&call_aside); }
int64_t float_function() { return number(&call_with_floats); }
int64_t handler_function() { return number(&tj_fake_handler); }
int64_t region_function() { return number(&tj_fake_region); }

std::array<CpuFeatures, 2> feature_sets() {
  return {CpuFeatures::of_host(), {.rounds_floats = CpuFeatures::of_host().rounds_floats}};
}

Machine::Machine(Reach reach)
    : buffer(16 << 20, 4096, reach == Reach::Near ? &outcome : nullptr),
      routines(emit_routines(buffer, {take_exit, finish_call, call_uncompiled, release_quietly, release_now})) {}

const MachineCode& Machine::compile(ir::Graph& graph) {
  ir::verify(graph);
  std::optional<Assembly> assembly = generate_code(graph, buffer.place(), routines, options);
  if (!assembly) throw std::length_error("the buffer is full");
  buffer.append(assembly->bytes);
  Region& region = regions_.emplace_back(Region{std::move(assembly->code), {}});
  for (ir::SnapshotId id = 0; id < graph.snapshot_count(); ++id) {
    region.snapshot_sizes.push_back(graph.snapshot_values(id).size());
  }
  return region.code;
}

const MachineCode& Machine::compile(const std::string& text) {
  const ir::Arena arena;
  ir::Graph graph = ir::parse(text);
  return compile(graph);
}

Outcome Machine::run(const uint8_t* code) {
  running = this;
  outcome = {};
  outcome.opline = number(routines.enter(frame.data(), code));
  running = nullptr;
  return outcome;
}

std::string Machine::listing(const std::string& text) {
  std::string dump;
  options.assembly_dump = &dump;
  compile(text);
  options.assembly_dump = nullptr;
  std::string instructions;
  std::istringstream lines(dump);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line[0] != ';') instructions.append(line) += '\n';
  }
  return instructions;
}

ExitOutcome Machine::take_exit(const MachineState* state) {
  auto region = running->regions_.rbegin();
  while (region->code.start >= state->return_address) ++region;
  const ExitPoint& site = region->code.exit_map().at(state->return_address - region->code.start);
  outcome.snapshot = site.snapshot;
  outcome.values.clear();
  for (uint32_t index = 0; index < region->snapshot_sizes[site.snapshot]; ++index) {
    outcome.values.push_back(region->code.exit_map().read(*state, site, index));
  }
  spoil_registers();
  return {reinterpret_cast<const void*>(kExitOpline), region->code.frame_bytes};
}

const void* Machine::call_uncompiled(void* frame, const void* /*return_address*/) {
  outcome.calls.push_back(number(frame));
  spoil_registers();
  return running->code_for_uncompiled;
}

}  // namespace tj::jit::testing
