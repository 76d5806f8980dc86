// Common subexpressions, in memory too. To the shared walk (rewriter.h) it adds a table of what each address is known
// to hold, so that a load takes the value of an earlier load or store, and a store of that value vanishes.
//
// Only tests against a constant for equality or bits narrow ranges here, which is what makes a guarded tag or class a
// constant. So a test only ever vanishes in favour of one of the same values, and hoist relies on that.
//
// The walk cannot see that a loop's phi is trivial before it has been round the loop, so it repeats when one was.
#include <utility>

#include "ir/analysis/memory_history.h"
#include "ir/analysis/rewriter.h"
#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

constexpr int kMaxWalks = 4;

class Cse final : public Rewriter {
 public:
  Cse(Graph& graph, const Cfg& cfg)
      : Rewriter(graph, cfg),
        history_(graph, cfg),
        contents_(cfg, graph.instr_count() / 2),
        calls_(cfg, graph.instr_count() / 16) {}

 private:
  // The low bytes of `value` are in memory. If it was loaded, the others are as `width` extends them.
  struct Content {
    Address address;
    AliasSet alias;
    Ref value;
    MemoryHistory::Time time;
    Width width;
    bool was_loaded;
  };
  struct Call {
    Ref value;
    MemoryHistory::Time time;
  };

  bool narrows(Condition test) const override {
    return (tests_equality(test.cond) || tests_bits(test.cond)) && graph_.int_constant(test.right);
  }

  void begin_block(BlockId id) override {
    contents_.enter(id);
    calls_.enter(id);
    bool is_first = true;
    for (const BlockId from : graph_.block(id).predecessors) {
      if (leads_on(from)) history_.merge_edge(from, std::exchange(is_first, false));
    }
    history_.enter(id);
  }

  void end_block(BlockId id) override { history_.leave(id); }

  std::optional<Ref> rewrite(const Draft& draft, Ref self) override {
    if (draft.instr.op == Op::Load) return rewrite_load(draft, self);
    if (draft.instr.op == Op::Store) return rewrite_store(draft);
    if (has(draft.instr.op, kReads)) return rewrite_call(draft, self);
    if (has(draft.instr.op, kWrites)) history_.write(draft.instr.alias);
    return std::nullopt;
  }

  static uint64_t address_hash(const Address& address) { return mix(mix(0, address.base.id), address.offset); }

  std::optional<Content> recall(const Address& address, AliasSet alias) const {
    const Content* known =
        contents_.find(address_hash(address), [&](const Content& other) { return other.address.starts_with(address); });
    if (known == nullptr || known->address.size < address.size) return std::nullopt;
    if (!history_.is_unchanged(known->time, alias | known->alias, address)) return std::nullopt;
    return *known;
  }

  void remember(const Address& address, const Instr& access, Ref value) {
    contents_.insert(address_hash(address),
                     {address, access.alias, value, history_.now(), access.width, access.op == Op::Load});
  }

  std::optional<Ref> rewrite_load(const Draft& draft, Ref self) {
    if (draft.instr.alias == kVolatile) return std::nullopt;
    const Address address(graph_, draft.instr, draft.refs[0]);
    if (const std::optional<Content> known = recall(address, draft.instr.alias)) return read(*known, draft.instr.width);
    remember(address, draft.instr, self);
    return std::nullopt;
  }

  // Folding drops the conversions that the value's range makes needless.
  Ref read(const Content& content, Width width) {
    Ref value = content.value;
    if (content.width == width && (content.was_loaded || size_of(width) == 8)) return value;
    if (content.width == Width::F64) value = emit(Op::FloatToBits, {value});
    if (width == Width::F64) return emit(Op::BitsToFloat, {value});
    if (folder_.range(value).is_within(range_of(width))) return value;
    if (width == Width::I32) return emit(Op::Sar, emit(Op::Shl, value, 32), 32);
    return emit(Op::And, value, range_of(width).max);
  }

  std::optional<Ref> rewrite_store(const Draft& draft) {
    const Address address(graph_, draft.instr, draft.refs[0]);
    const std::optional<Content> known = recall(address, draft.instr.alias);
    if (known && bits_source(known->value) == bits_source(draft.refs[1])) return Ref{};
    history_.write(draft.instr.alias, address);
    remember(address, draft.instr, draft.refs[1]);
    return std::nullopt;
  }

  Ref bits_source(Ref value) {
    const Op op = graph_[value].op;
    return folder_.sharpen(op == Op::BitsToFloat || op == Op::FloatToBits ? graph_.operand(value, 0) : value);
  }

  std::optional<Ref> rewrite_call(const Draft& draft, Ref self) {
    const uint64_t hash = hash_of(draft);
    const Call* known = calls_.find(hash, [&](const Call& other) { return computes(other.value, draft); });
    if (known != nullptr && history_.is_unchanged(known->time, draft.instr.alias)) return known->value;
    calls_.insert(hash, {self, history_.now()});
    return std::nullopt;
  }

  MemoryHistory history_;
  ScopedTable<Content> contents_;
  ScopedTable<Call> calls_;
};

}  // namespace

bool cse(Graph& graph) {
  Cfg cfg(graph);
  remove_trivial_phis(graph, cfg);
  bool removed_edge = false;
  for (int walk = 0; walk < kMaxWalks; ++walk) {
    if (Cse(graph, cfg).run()) {
      removed_edge = true;
      cfg = Cfg(graph);
    }
    if (!remove_trivial_phis(graph, cfg)) break;
  }
  return removed_edge;
}

}  // namespace tj::ir
