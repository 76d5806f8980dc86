// Visits a root's recorded oplines in bytecode order, and makes one graph of them: paths meet where their oplines do,
// an inlined call is a walk within the walk, and an edge to an opline that has not been recorded is an exit.
//
// Rule: an opline takes all its guards before it *commits*, that is, has an effect that would be wrong to repeat.
// A guard's exit has the interpreter do the whole opline, so `$list[] = $x` would append twice if one came after the
// append. exit_before() checks this.
#pragma once

#include <functional>
#include <utility>

#include "jit/frames/frames.h"
#include "jit/region/addresses.h"
#include "jit/region/request.h"

namespace tj::jit {

class Walk : private ir::EffectWatcher {
 public:
  Walk(ir::Graph& graph, const RegionRequest& request)
      : b(graph, this), addresses(b, request.linker), frames(b), request(request) {}

  void run();

  // The opline at hand.
  Profile& profile() { return *level_->profile; }
  const vm::Code& code() { return profile().code; }
  const vm::Instr& instr() const { return instr_; }
  ir::Ref opline_at(uint32_t index) { return addresses.in(code(), code().opline(index)); }
  ir::Ref this_opline() { return opline_at(instr_.index); }
  const Site& site() { return profile().site(instr_.index); }
  // How often it runs for each run of the root, or of the loop that it is in.
  float frequency();
  // Adds to what one run of it saves beside the interpreter.
  void note_saving(Nanos saving);
  void note_helper_call();
  float saving() const { return saving_; }
  // What has been noted since the saving was `before` is of so many paths, of which a run takes one.
  void average_saving(float before, size_t paths) { saving_ = before + (saving_ - before) / static_cast<float>(paths); }
  uint32_t inline_depth() const { return level_->depth; }
  bool is_in_loop() const { return loop_depth_ != 0; }
  uint32_t times_inlined(const Profile& callee) const;

  // Exits to before the opline. A rule takes them all before it changes anything that would make doing the opline
  // again wrong: that is, before it *commits*.
  ir::SnapshotId exit_before(ExitKind kind = ExitKind::Guard);
  void guard(ir::Condition test, ExitKind kind = ExitKind::Guard);
  // For what a helper has declined. Unlike a guard it never exits needlessly, since the helper may have had effects.
  void exit_if(ir::Condition test, ExitKind kind = ExitKind::Routine);
  void poll_interrupt();
  // A store to the heap, or a helper that makes one, does this by itself.
  void commit() { is_committed_ = true; }
  bool is_committed() const { return is_committed_; }
  // Runs `work`, whose effects do not commit: doing the opline again after them comes to the same.
  template <typename Work>
  auto repeatably(Work work) {
    const struct Restore {
      bool& flag;
      bool before;
      ~Restore() { flag = before; }
    } restore{is_repeatable_, std::exchange(is_repeatable_, true)};
    return work();
  }

  // Releases a value when the opline ends, if it is owned.
  void drop(Value value, bool may_leak);
  bool has_destructible_drops() {
    return std::ranges::any_of(drops_, [&](const Drop& drop) { return may_run_destructor(drop.value); });
  }
  // For a value that the heap has just let go of.
  void drop_from_heap(const Value& value);

  // Each of these ends the path.
  bool is_open() const { return is_open_; }
  void go_to(uint32_t target);
  // Lowers a recorded opline further on for this path alone, which could not meet the others there.
  void go_alone_to(uint32_t target);
  void branch(ir::Condition test, uint32_t if_true, uint32_t if_false);
  void exit_now(ExitKind kind);
  // For an opline that has not begun.
  void leave_for(uint32_t index);
  // The frames are in memory, and no temporary is unreported.
  void leave(ir::Ref opline);
  void end_with(ir::Op terminator, std::initializer_list<ir::Ref> operands = {});
  // For a prologue that repeats, once its frame has returned. It knows nothing of the frames at its start.
  void begin_again();

  // Goes on where the condition holds, and gives the other path.
  struct Fork {
    Edge edge;
    bool is_committed;
  };
  Fork fork(ir::Condition test);
  Fork fork_rarely(ir::Condition test);
  // The path at hand as it would go on in a block that a switch has made.
  Fork fork_at(ir::BlockId block) const { return {frames.copy(block), is_committed_}; }
  void resume(Fork&& other);
  // Goes on where the path at hand, if it is open, meets another of this opline. Both have no drops.
  void join(Fork&& other);
  bool is_reachable(uint32_t target) { return !level_->range.contains(target) || profile().is_recorded(target); }

  // Makes the frames ready for the engine.
  void materialise();
  void materialise_for_call();
  // Tells the cycle collector of the unreported temporaries that `is_handed_over` picks. If a collection is
  // due, it exits to before the opline at `index`.
  void report_suspects(uint32_t index, const std::function<bool(SlotKey)>& is_handed_over);
  // For when the frames are in memory, and the engine may collect cycles before this opline ends.
  void clear_early_frees(bool is_begun);
  void exit_if_thrown(uint32_t next);
  ir::Condition has_thrown();
  // Ends the path with an exit that does the drops and then handles the pending exception.
  void exit_thrown();

  // Runs `lower` with the callee's first opline at hand. Its frame is already the current one.
  template <typename Lower>
  void enter(Profile& callee, Lower lower) {
    Level inner = level_for(callee);
    inner.call_origin = b.origin();
    level_ = &inner;
    move_to(0);
    lower();
    walk(inner.range);
    level_ = inner.caller;
    instr_ = inner.call;
    b.set_origin(inner.call_origin);
  }
  // Runs `lower` with the inlined callee's call at hand again. Its frame has been popped.
  template <typename Lower>
  void in_caller(Lower lower) {
    Level* inner = level_;
    const vm::Instr position = instr_;
    const uint32_t origin = b.origin();
    level_ = inner->caller;
    instr_ = inner->call;
    b.set_origin(inner->call_origin);
    lower();
    b.set_origin(origin);
    level_ = inner;
    instr_ = position;
  }
  // Like enter(), for a callee after which the calling opline goes on, where all that end_implicit_call() ended meet.
  template <typename Lower>
  void enter_and_return(Profile& callee, Lower lower) {
    ir::Vector<Edge> returns;
    ir::Vector<Edge>* const outer = std::exchange(level_->returns, &returns);
    enter(callee, lower);
    level_->returns = outer;
    if (!returns.empty()) join_all(returns);
  }
  void end_implicit_call();
  bool is_in_implicit_call();
  const vm::Instr& inlined_call() const { return level_->call; }
  void move_to(uint32_t index);
  // Ends the path where the opline at hand is still to be lowered.
  void begin_body();

  ir::Builder b;
  Addresses addresses;
  Frames frames;
  const RegionRequest& request;
  LoweredRegion result;

 protected:
  struct Drop {
    Value value;
    bool may_leak;
  };

  virtual void start() = 0;
  virtual void lower_instr() = 0;
  // Before a loop, what its calls would otherwise do in every iteration.
  virtual void prepare_for_calls() = 0;

  void emit_release(ir::Op op, const Drop& drop, ir::SnapshotId exit = ir::kNoSnapshot);
  bool may_run_destructor(const Value& value) { return value.may_be(vm::kCountedTypes & ~vm::kString); }
  ir::Vector<Drop> drops_;
  bool is_committed_ = false;

 private:
  // Each exit and join costs by the number of shadows, so a function with more variables keeps them in memory.
  static constexpr uint32_t kMostShadowedVariables = 96;

  struct Pending {
    uint32_t target;
    Edge edge;
  };
  struct OpenLoop {
    LoopRange range;
    bool has_header;
    ir::Vector<Edge> back_edges;
  };
  struct Level {
    Profile* profile;
    LoopRange range;
    Level* caller = nullptr;
    vm::Instr call{};
    uint32_t depth = 0;
    uint64_t path = 0;
    float scale = 1;  // turns a site's count into a frequency
    uint32_t call_origin = 0;
    ir::Vector<Pending> pending{};
    ir::Vector<OpenLoop*> loops{};
    ir::Vector<Edge>* returns = nullptr;  // from the implicit call that it is making
  };
  struct LoopSurvey {
    ir::Vector<LoopVariable> variables;
    uint32_t oplines = 0;
    bool has_calls = false;
    bool has_inner_loop = false;
  };

  void before_effect(const ir::Instr& effect) override;
  Level level_for(Profile& callee);
  void walk(LoopRange range);
  void join_all(std::span<Edge> edges);
  ir::Vector<Edge> take_edges(uint32_t target);
  void lower_at(uint32_t index);
  const LoopRange* unopened_loop_at(uint32_t index);
  void leave_at_loop(const LoopRange& loop);
  void lower_loop(const LoopRange& loop);
  ir::Vector<Edge> lower_body(const LoopRange& loop, bool from_head, bool has_header);
  LoopSurvey survey(const LoopRange& loop, const LoopHint& hint);
  OpenLoop* open_loop_at(uint32_t target);
  uint32_t thread_jumps(uint32_t target);

  ir::Ref open_tally();
  void close_tally(ir::Ref sum);

  void note_engine_call();
  void release_strings();
  void release_drops(uint32_t next);
  ir::Vector<Value> remaining_drops(size_t first) const;
  ir::SnapshotId snapshot_at(uint32_t index, ExitKind kind);
  void end_with_exit(ir::SnapshotId exit);

  Level* level_ = nullptr;
  ir::BlockId first_block_ = ir::kNoBlock;
  vm::Instr instr_;
  bool is_open_ = true;
  bool is_repeatable_ = false;
  uint32_t loop_depth_ = 0;
  uint32_t loops_with_variables_ = 0;  // So many open headers count on the shadows of variables.
  float engine_frequency_ = 0;         // of materialise() in the innermost loop
  float saving_ = 0;  // in one run of the root, or of the innermost loop, less the loops that have tallies
  struct CachedExit {
    uint32_t version;
    ExitKind kind;
    ir::SnapshotId snapshot = ir::kNoSnapshot;
  } cached_exit_{};
};

}  // namespace tj::jit
