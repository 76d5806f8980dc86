// What a rule for an opcode works with: operands, places, guards, helper calls and branches within one opline.
// It cannot reach the frames as a whole. The rules that need those get a CallLowering.
//
// A rule gives false to *decline*, which leaves its opline to the engine's handler. It may do so until it commits.
// A function that gives a Value, a Ref or a pointer declines by giving an empty one.
#pragma once

#include <type_traits>

#include "jit/frames/type_tests.h"
#include "jit/region/walk.h"
#include "vm/bytecode/classes.h"

// A helper, and its name for dumps.
#define TJ_HELPER(function) function, #function

namespace tj::jit {

using ir::Cond;
using ir::Condition;
using ir::Op;
using ir::Ref;
using ir::Width;

// Something that holds a value: a slot of a frame, or an address.
struct Place {
  SlotKey slot = 0;
  Ref base{};
  int32_t offset = 0;
  Memory memory = Memory::Unknown;
  Value content{};  // once it has been opened

  explicit operator bool() const { return slot != 0 || base; }
};

// What a helper does to memory, beside giving its result.
struct Effects {
  Op op;
  ir::AliasSet alias;
};
constexpr Effects reads(ir::AliasSet memory) { return {Op::CallPure, memory}; }
constexpr Effects writes(ir::AliasSet memory) { return {Op::Call, memory}; }
inline constexpr Effects kAllocates = writes(ir::kRefcounts);
inline constexpr Effects kRunsPhp = writes(ir::kAllMemory);

enum class Rare : uint8_t { Neither, Then, Else };

// Converts to whatever a function gives when it declines.
struct Declined {
  template <typename Result>
  operator Result() const {  // NOLINT(google-explicit-constructor)
    return Result{};
  }
};

class Lowering : protected Walk {
 public:
  // The opline at hand, and what was recorded of it.
  using Walk::code, Walk::instr, Walk::is_in_loop, Walk::profile, Walk::site, Walk::this_opline;
  const Targets& targets() { return site().targets(); }
  // Names the reason, where it is not the one that the rule's table gives.
  Declined decline(Decline reason) {
    reason_ = reason;
    return {};
  }

  // Instructions, constants and the slots of the current frame.
  using Walk::addresses, Walk::b;
  Slots& slots() { return frames; }

  // Guards and effects.
  using Walk::drop, Walk::drop_from_heap, Walk::has_destructible_drops, Walk::repeatably;
  using Walk::exit_before, Walk::exit_if, Walk::guard, Walk::poll_interrupt;

  // Has the engine's handler do the opline where the test holds. It is for what is rare, but comes in every request:
  // an exit would leave the rest of the function to the interpreter each time.
  void hand_over_if(Condition test);

  // Paths.
  using Walk::branch, Walk::exit_now, Walk::go_to, Walk::is_reachable;
  using Walk::Fork, Walk::fork, Walk::fork_at, Walk::fork_rarely, Walk::resume;

  // Values.
  Value null() { return {.tag = fixed_tag(b, vm::kNull), .types = vm::kNull}; }
  Value undefined() { return {.tag = fixed_tag(b, vm::kUndef), .types = vm::kUndef}; }
  Value integer(Ref number) { return {.tag = fixed_tag(b, vm::kLong), .payload = number, .types = vm::kLong}; }
  Value real(Ref number) { return {.tag = fixed_tag(b, vm::kDouble), .payload = number, .types = vm::kDouble}; }
  Value boolean(Condition test);
  Value counted(Ref pointer, uint32_t tag, const vm::Class* type = nullptr);
  // Its tag comes from whether it is interned.
  Value string(Ref pointer, Lender lender = kOwned);
  Value empty_array();
  Value one_byte_string(Ref byte);
  // The byte, if the value came from one_byte_string() or is a constant of one byte.
  Ref only_byte(const Value& string);
  Value constant(const vm::Zval* value);
  const vm::String* constant_string(const Value& value);
  Condition is(Ref value, Cond cond, int64_t other) { return {cond, value, b.integer(other)}; }
  Condition is_set(Ref flag) { return is(flag, Cond::Ne, 0); }
  Condition always(bool answer) { return is(b.integer(0), answer ? Cond::Eq : Cond::Ne, 0); }
  Ref length(Ref string) { return b.load(Width::I64, string, vm::string_at::kLength, ir::kNoMemory); }
  Ref array_field(Ref array, int32_t offset, Width width = Width::U32) {
    return b.load(width, array, offset, alias::kArrayHeaders);
  }

  // Operands. Reading gives the value behind a reference, and exits where the interpreter would warn.
  enum class Reading : uint8_t {
    Loosely,  // checks no more than that
    Typed,    // also checks for the types that were recorded
    Quietly,  // an undefined variable is no error, and may be among the result's types
  };
  Value read(const vm::Operand& operand, Reading reading = Reading::Loosely);
  Value read_typed(const vm::Operand& operand) { return read(operand, Reading::Typed); }
  const Seen& seen(const vm::Operand& operand);
  // Guards that the value is of `types`.
  Value narrow(const Value& value, unsigned types);
  // These commit. A temporary is used up: taken with its count, or released when the opline ends.
  Value take(const vm::Operand& operand, const Value& value);
  void consume(const vm::Operand& operand);
  void write(const vm::Operand& result, const Value& value);
  // Uses up both operands, then writes the result or takes the fused jump.
  bool finish(const Value& value);
  bool finish(Condition test);
  // Who keeps the parts of an array alive that `operand` gave.
  Lender lender_of_parts(const vm::Operand& operand, const Value& array);

  // Places.
  Value load(const Place& place, const Seen& seen, bool may_be_missing, Lender lender = kLentByHeap);
  // Whatever it holds, with no guard.
  Value content_of(const Place& place);
  void store(const Place& place, const Value& value);
  Place variable(const vm::Operand& operand);
  // Finds the content, and moves behind a reference. Gives no place if it cannot. A typed reference exits, unless the
  // access only modifies what it holds.
  enum class Access : uint8_t { Replace, Update, Modify };
  Place open(Place place, const Seen& seen, Access access);
  // Commits, and gives what the place then holds.
  Value assign(const Place& place, Value value);
  // For a content that a helper has already let go of.
  void replace(const Place& place, const Value& value);
  // Releases the content, if it is counted, for `empty`. Where that takes PHP code, the opline is begun again after it.
  void clear(const Place& place, const Value& empty, ExitKind kind);
  // Before changing the content in place if its count is 1.
  void settle_for_change(Place& place);

  // $this. self() is its pointer, or the called class where there is none.
  Value this_value();
  Ref self();
  Lender self_lender() { return frames.current().self_lender; }
  Condition has_this();
  // Whether the argument that is being fetched goes by reference, if that is known.
  std::optional<bool> sends_by_reference();

  // The class cache. ask() gives nothing just if can_ask() is false.
  bool can_ask(const Query& query) { return request.linker.cached(query) != nullptr; }
  Ref ask(const Query& query, Ref key, Ref function = {});

  // Names. The first two decline if the name is not bound as needed.
  bool depend(const vm::Binding& binding, const void* expected);
  Ref address_of(const vm::Binding& binding);
  Ref run_time_cache();
  // Whether the run-time cache is known to hold this at the offset. It may emit a guard.
  bool cache_holds(uint32_t offset, uintptr_t expected);

  // What the region is for.
  bool is_lasting() const { return request.is_lasting; }
  // Whether a frame of the region has variables that the array of globals may point at.
  bool may_hold_globals() const { return request.profile.code.has_exposed_variables; }
  bool can_round() const { return request.has_rounding; }
  bool lowers_builtins() const { return request.lowers_builtins; }
  Ref scratch_frame() { return addresses.of_cell(request.linker.scratch_frame()); }

  template <typename Result, typename... Parameters>
  Ref call(Result (*helper)(Parameters...), const char* name, Effects effects,
           std::conditional_t<true, Ref, Parameters>... arguments) {
    constexpr ir::Type kType = std::is_void_v<Result>           ? ir::Type::Void
                               : std::is_same_v<Result, double> ? ir::Type::Float
                                                                : ir::Type::Int;
    note_helper_call();
    return b.emit({.op = effects.op,
                   .type = kType,
                   .imm = reinterpret_cast<int64_t>(helper),
                   .alias = effects.alias,
                   .name = name},
                  {arguments...});
  }

  // Gives `usual`, or what the helper gives where the rare test holds. Unlike a branch it adds no block.
  template <typename Result, typename... Parameters>
  Ref call_if(Condition test, Ref usual, Result (*helper)(Parameters...), const char* name, Effects effects,
              std::conditional_t<true, Ref, Parameters>... arguments) {
    const ir::Instr instr{.op = effects.op == Op::CallPure ? Op::CallPureIf : Op::CallIf,
                          .imm = reinterpret_cast<int64_t>(helper),
                          .alias = effects.alias,
                          .name = name};
    return call_aside(instr, test, usual, {arguments...});
  }

  // The same, but it exits to before the opline if the helper gives 0. For both, `usual` may be none.
  template <typename Result, typename... Parameters>
  Ref check_if(Condition test, Ref usual, ExitKind kind, Result (*helper)(Parameters...), const char* name,
               Effects effects, std::conditional_t<true, Ref, Parameters>... arguments) {
    static_assert(std::is_pointer_v<Result> || std::is_same_v<Result, int64_t> || std::is_same_v<Result, uint64_t>);
    const ir::Instr instr{.op = Op::CheckIf,
                          .snapshot = exit_before(kind),
                          .imm = reinterpret_cast<int64_t>(helper),
                          .alias = effects.alias,
                          .name = name};
    return call_aside(instr, test, usual, {arguments...});
  }

  // Calls a helper that makes an object or an array, as Op::Allocate describes it.
  template <typename Result, typename Parameter>
  Ref allocate(Result* (*helper)(Parameter), const char* name, int32_t values_at, Ref argument) {
    return b.emit({.op = Op::Allocate, .imm = reinterpret_cast<int64_t>(helper), .alias = ir::kRefcounts, .name = name},
                  {argument, b.integer(values_at)});
  }

  // Calls a helper that either commits or gives null, having done nothing. The opline then exits.
  template <typename Helper>
  Ref commit_or_exit(Helper helper, ExitKind kind = ExitKind::Routine) {
    const Ref outcome = repeatably(helper);
    exit_if(is(outcome, Cond::Eq, 0), kind);
    commit();
    return outcome;
  }

  // A branch within one opline. The arms give Refs or Values. They may exit, but neither read nor write slots.
  template <typename Then, typename Else>
  auto choose(Condition test, Then then, Else otherwise, Rare rare = Rare::Neither) -> decltype(then()) {
    if (const std::optional<bool> answer = b.decide(test)) return *answer ? then() : otherwise();
    const ir::BlockId join = b.add_block();
    const auto [if_true, if_false] = b.branch(test);
    if (rare != Rare::Neither) b.graph().block(rare == Rare::Then ? if_true : if_false).cold = true;
    b.enter(if_true);
    const bool was_committed = is_committed_;
    const auto first = then();
    const bool first_commits = std::exchange(is_committed_, was_committed);
    const ir::BlockId first_end = b.block();
    b.enter(if_false);
    const auto second = otherwise();
    is_committed_ |= first_commits;
    return meet(join, first_end, first, second);
  }
  template <typename Work>
  void when(Condition test, Work work, Rare rare = Rare::Neither) {
    const auto then = [&] {
      work();
      return Ref{};
    };
    choose(
        test, then, [] { return Ref{}; }, rare);
  }

 protected:
  Lowering(ir::Graph& graph, const RegionRequest& request) : Walk(graph, request) {}

  // Has the engine's handler do the opline, and goes on wherever that does. For a call, `builtin` may be the C
  // function that the callee is known to have, which is then called in the handler's place.
  void run_handler(const void* builtin = nullptr);
  // Gives the opline that the handler goes on at.
  Ref call_handler(const void* builtin = nullptr);
  void expect_opline(Ref next, uint32_t index);
  Condition is_up_to_date();
  // Ends the path as the opline's handler does when an exception is pending.
  void throw_from_opline();
  void count_opline(int32_t counter);
  bool is_first_use(const void* cell);
  // Whether the code may hold a pointer that is, or is not, good beyond this request.
  bool may_embed(bool outlives_request) const { return outlives_request || !request.is_lasting; }
  static SlotKey global(int32_t offset) { return key_of(kGlobalsFrame, offset); }

  std::optional<Decline> reason_;

 private:
  Ref call_aside(ir::Instr instr, Condition test, Ref usual, std::initializer_list<Ref> arguments);
  Ref emit_handler_call();
  Ref emit_builtin_call(const void* builtin);
  void push_engine_call();
  ir::SnapshotId exit_after_handler(Ref next);
  Place open_either(const Place& place, Ref tag, const Seen& seen, Access access);

  Ref meet(ir::BlockId join, ir::BlockId first_end, Ref first, Ref second);
  Value meet(ir::BlockId join, ir::BlockId first_end, const Value& first, const Value& second);
  Value dereference(const Value& value, const Seen& seen);
  void forget_operands();
  void bind_late(const vm::Binding& binding, const BindingCell* cell, Condition is_unbound);
  Ref read_binding(const vm::Binding& binding, const void* expected);

  ir::Vector<std::pair<Ref, Ref>> one_byte_strings_;
  ir::Vector<const void*> binding_cells_;  // by their bit in Environment::checked_bindings
};

}  // namespace tj::jit
