#include "jit/inspect/sampler/region_survey.h"

#include <algorithm>

#include "ir/analysis/cfg.h"
#include "ir/text/printer.h"
#include "jit/inspect/common/owners.h"

namespace tj::jit {
namespace {

using Call = Provenance::Call;
using vm::Opcode;

// Each reads a whole function.
constexpr uint32_t kMostSearches = 32;

FunctionKey key_of(const vm::Code& code) {
  return {time_profile()->intern(code.file()), time_profile()->intern(code.name()), code.decode(0).line};
}

// Recordings only grow, so the later of two facts says all that the earlier did.
void add_fact(LineProfile& line, SiteFact fact) {
  const auto known = std::ranges::find_if(
      line.facts, [&](const SiteFact& other) { return other.kind == fact.kind && other.subject == fact.subject; });
  (known != line.facts.end() ? *known : line.facts.emplace_back()) = std::move(fact);
}

class Survey {
 public:
  explicit Survey(std::span<const Provenance> provenance) : provenance_(provenance) {
    visits_.reserve(provenance.size());
    for (const Provenance& origin : provenance) {
      if (origin.call == Call::None)
        visits_.push_back({origin.profile->code.decode(origin.index), nullptr, origin.choices, origin.calls_handler,
                           origin.asks_class_cache});
    }
    for (size_t number = 0; number < visits_.size(); ++number) examine(provenance[number], visits_[number]);
    spread_over_lines();
  }

  SampledCode::Span span_for(const CodeOrigin& code) const {
    const Provenance& origin = provenance_[code.origin];
    const Visit& visit = visits_[origin.lowered_as];
    const Activity inside = lines_with_many_classes_.contains(visit.line) ? Activity::ManyClasses
                            : visit.mixes_types                           ? Activity::MixedTypes
                                                                          : Activity::Compiled;
    const Activity helper = origin.call == Call::Query ? inside : Activity::Helper;
    const auto [below, detail] = work_of(visit.instr.opcode, origin.call == Call::Handler ? Activity::Handler : helper);
    const bool may_call_builtin = below == Activity::Handler || (origin.call == Call::Helper && visit.instr.is_call());
    SampledCode::Span span{code.offset, code.block, visit.line, inside, below, detail, may_call_builtin};
    if (const std::string_view builtin = builtin_called(origin, visit.instr); !builtin.empty()) {
      span.below = Activity::Builtin;
      span.detail = time_profile()->intern(builtin);
    }
    return span;
  }

 private:
  // One lowering of an opline. A peeled or inlined one has several, each with what was known there.
  struct Visit {
    vm::Instr instr;
    LineProfile* line = nullptr;
    uint32_t choices = 0;  // that have survived the passes
    bool calls_handler = false;
    bool asks_class_cache = false;
    bool mixes_types = false;
    bool gives_mixed_types = false;
  };

  // One that gets no frame, by which a sample could name it.
  static std::string_view builtin_called(const Provenance& origin, const vm::Instr& instr) {
    if (instr.opcode >= Opcode::FramelessIcall0 && instr.opcode <= Opcode::FramelessIcall3 && origin.call != Call::None)
      return vm::describe(vm::frameless_function(instr)).name;
    if (!instr.is_call() || origin.call != Call::Helper || origin.callee == nullptr) return {};
    const std::string_view name = origin.callee;
    return name.starts_with("vm::") ? std::string_view() : name;
  }

  const FunctionKey& function_of(const Profile& profile) {
    if (const auto known = functions_.find(&profile); known != functions_.end()) return known->second;
    const vm::Code& code = profile.code;
    const FunctionKey& key = functions_[&profile] = key_of(code);
    // Such an opline slows its whole function, even if it never runs.
    for (uint32_t index = 0; code.has_exposed_variables && !code.is_script && index < code.size; ++index) {
      if (const std::string_view construct = vm::access_by_name(code.opline(index)); !construct.empty())
        add_fact(time_profile()->line(key, code.decode(index).line),
                 {SiteFact::Kind::AccessByName, std::string(construct)});
    }
    return key;
  }

  // A site that has seen many types or classes costs nothing where the compiler could tell which one it has.
  void examine(const Origin& origin, Visit& visit) {
    const Profile& profile = *origin.profile;
    visit.line = &time_profile()->line(function_of(profile), visit.instr.line);
    if (origin.declined && visit.calls_handler) {
      const char* reason = kDeclineNames[static_cast<size_t>(*origin.declined)];
      add_fact(*visit.line, {SiteFact::Kind::Declined, vm::opcode_name(visit.instr.opcode), {reason}});
    }
    const uint32_t own_jumps = visit.instr.fused != vm::Instr::Fused::No ? 1 : 0;
    for (SiteFact& fact : facts_at(profile, visit.instr)) {
      if (fact.has_many_classes()) {
        if (!visit.asks_class_cache && !visit.calls_handler) continue;
        lines_with_many_classes_.insert(visit.line);
      }
      visit.mixes_types |= fact.mixes_types() && (visit.choices > own_jumps || visit.calls_handler);
      visit.gives_mixed_types |= fact.kind == SiteFact::Kind::TypeChange && fact.values.size() > 1;
      add_fact(*visit.line, std::move(fact));
    }
    if (!visit.mixes_types || ++searches_ > kMostSearches) return;
    for (auto& [line, change] : unseen_changes(profile, visit.instr))
      add_fact(time_profile()->line(function_of(profile), line), std::move(change));
  }

  // Samples land a little after their cause, so they are told apart no more finely than by line.
  void spread_over_lines() {
    for (auto first = visits_.begin(); first != visits_.end();) {
      const auto last = std::adjacent_find(first, visits_.end(), [](const Visit& visit, const Visit& next) {
        return next.line != visit.line || next.instr.index <= visit.instr.index;
      });
      const std::span run(first, last == visits_.end() ? last : last + 1);
      const bool mixes_types =
          std::ranges::any_of(run, &Visit::mixes_types) ||
          (std::ranges::any_of(run, &Visit::gives_mixed_types) && std::ranges::any_of(run, &Visit::choices));
      for (Visit& visit : run) visit.mixes_types = mixes_types;
      first += static_cast<ptrdiff_t>(run.size());
    }
  }

  std::span<const Provenance> provenance_;
  std::vector<Visit> visits_;  // by the lowering's origins
  std::map<const Profile*, FunctionKey> functions_;
  std::set<const LineProfile*> lines_with_many_classes_;
  uint32_t searches_ = 0;
};

}  // namespace

Listing list_graph(const ir::Graph& graph, std::span<const Provenance> provenance) {
  const TimeProfile::Lock lock(*time_profile());
  Listing listing;
  listing.time.resize(graph.block_count());
  const ir::Cfg cfg(graph);
  for (const ir::BlockId id : cfg.order()) {
    const ir::Block& block = graph.block(id);
    listing.blocks.push_back({id, block.cold, {block.successors.begin(), block.successors.end()}, {}});
    std::vector<Listing::Instruction>& instructions = listing.blocks.back().instructions;
    for (const ir::Ref phi : block.phis) instructions.push_back({ir::print(graph, phi), {}, 0});
    for (const ir::Ref ref : block.instrs) {
      const Origin& origin = provenance[graph[ref].origin];
      const vm::Code& code = origin.profile->code;
      instructions.push_back(
          {ir::print(graph, ref), time_profile()->intern(code.file()), code.decode(origin.index).line});
    }
  }
  return listing;
}

void survey_region(const Root& root, std::span<const Provenance> provenance, const MachineCode& code,
                   std::optional<Listing> listing, bool is_compiled_here) {
  const TimeProfile::Lock lock(*time_profile());
  const vm::Code& function = root.profile->code;
  RegionProfile& region = time_profile()->regions[{key_of(function), function.decode(root.start).line, root.kind}];
  region.compilations += is_compiled_here ? 1 : 0;
  region.code_bytes = code.size;
  if (listing) region.listing = std::make_shared<Listing>(std::move(*listing));

  SampledCode sampled{code.start, code.size, root.kind == RootKind::Prologue, {}, &region, region.listing};
  const Survey survey(provenance);
  sampled.spans.reserve(code.origins.size());
  for (const CodeOrigin& origin : code.origins) sampled.spans.push_back(survey.span_for(origin));
  time_profile()->code.add(std::move(sampled));
}

void survey_refusal(const Root& root, std::string_view reason) {
  const TimeProfile::Lock lock(*time_profile());
  const vm::Code& code = root.profile->code;
  add_fact(time_profile()->line(key_of(code), code.decode(root.start).line),
           {SiteFact::Kind::NotCompiled, std::string(reason)});
}

}  // namespace tj::jit
