#include "jit/inspect/dump/dump.h"

#include <cstdio>

#include "ir/analysis/cfg.h"
#include "ir/text/printer.h"
#include "jit/inspect/common/code_map.h"
#include "jit/inspect/common/site_facts.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

bool wants(unsigned flags) { return (settings().dump & flags) != 0; }

void write(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string describe(vm::TypeSet types) {
  std::string text;
  for (const std::string& name : type_names(types)) text += (text.empty() ? "" : "|") + name;
  return text;
}

std::string describe(const vm::Code& code, const vm::Operand& operand, const Seen& seen) {
  if (!operand.is_slot()) return operand.is_constant() ? " constant" : "";
  const uint32_t number = vm::frame_at::slot_number(operand.number);
  const std::string name =
      operand.is_variable() ? " $" + std::string(code.variable_name(number)) : " T" + std::to_string(number);
  return seen.direct != 0 ? name + ":" + describe(seen.direct) : name;
}

void write_note(const std::string& subject, const char* reason, const Profile& profile, uint32_t index) {
  const vm::Instr instr = profile.code.decode(index);
  write("; " + subject + ": " + reason + " at " + profile.code.name() + ":" + std::to_string(instr.line) + " " +
        vm::opcode_name(instr.opcode) + "\n");
}

}  // namespace

void dump_step(const Profile& profile, const vm::Instr& instr, uint32_t depth) {
  const vm::Code& code = profile.code;
  const Site& site = profile.site(instr.index);
  write("trace:" + std::string(2 * depth - 1, ' ') + code.name() + ":" + std::to_string(instr.line) + " " +
        vm::opcode_name(instr.opcode) + describe(code, instr.op1, site.op1) + describe(code, instr.op2, site.op2) +
        describe(code, instr.data, site.data) +
        (instr.result.is_slot() ? " ->" + describe(code, instr.result, {}) : "") + "\n");
}

void dump_failure(const Root& root, const char* invariant) {
  write("tracejit: internal error in " + symbol_name(root) + ": " + invariant + "\n");
}

Dump::Dump(uint64_t number, const Root& root) {
  if (wants(~0U)) write("tracejit: region " + std::to_string(number) + " " + symbol_name(root) + "\n");
}

void Dump::graph(const ir::Graph& graph, const LoweredRegion& lowered) const {
  if (!wants(kDumpIr)) return;
  const ExitPlans& plans = lowered.exit_plans;
  write(ir::print(graph, ir::Numbering::Ids));
  std::vector<bool> is_used(plans.plans.size());
  const ir::Cfg cfg(graph);
  for (const ir::BlockId block : cfg.order()) {
    for (const ir::Ref ref : graph.block(block).instrs) {
      if (graph[ref].snapshot != ir::kNoSnapshot) is_used[graph.snapshot_source(graph[ref].snapshot)] = true;
    }
  }
  for (const Origin& origin : lowered.origins) {
    if (origin.declined)
      write_note("declined", kDeclineNames[static_cast<size_t>(*origin.declined)], *origin.profile, origin.index);
  }
  for (size_t number = 0; number < is_used.size(); ++number) {
    if (!is_used[number]) continue;
    const Resumption& at = plans.plans[number].resumption;
    write_note("exit " + std::to_string(number), kExitKindNames[static_cast<size_t>(at.kind)], *at.profile, at.index);
  }
}

void Dump::attach(BackendOptions& options) {
  if (wants(kDumpRegs)) options.allocation_dump = &allocation_;
  if (wants(kDumpAsm)) options.assembly_dump = &assembly_;
}

void Dump::code() const { write(allocation_ + assembly_); }

}  // namespace tj::jit
