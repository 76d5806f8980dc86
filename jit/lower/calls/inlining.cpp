// Which callees are inlined.
//
// Inlining saves a frame only if nothing in the callee needs one, and its code is paid for again in each region. That
// is cheap beside a hot loop, and dear in a server, whose thousands of warm functions each have a region. So a
// region starts with modest limits, counts the calls that wider ones would save, and gets those once they have paid.
#include "jit/lower/calls/calls.h"

namespace tj::jit {
namespace {

struct Limits {
  uint32_t region_oplines;  // past which only the smallest callees are inlined
  uint32_t leaf_oplines;
  uint32_t caller_oplines;  // for a callee that makes calls itself
  float frequency;
  uint32_t depth;
  bool takes_loops;
};

constexpr Limits kHot{2500, 120, 100, 0.05F, 10, true};
constexpr Limits kInLoop{1000, 80, 50, 0.1F, 6, true};
constexpr Limits kElsewhere{400, 40, 30, 0.2F, 6, false};
constexpr Limits kLasting{150, 25, 0, 0.3F, 6, false};
constexpr uint32_t kSmallestOplines = 10;

const Limits& hot_limits(CallLowering& l) { return l.request.is_lasting ? kElsewhere : kHot; }

bool can_inline(const Profile& callee) {
  const vm::Code& code = callee.code;
  return !callee.is_excluded && callee.is_recorded(code.body_start) && !code.has_exposed_variables &&
         !code.is_variadic && !code.returns_reference;
}

bool fits(CallLowering& l, const Profile& callee, const Limits& limits) {
  if (l.inline_depth() >= limits.depth || l.times_inlined(callee) > 1) return false;
  if (is_worth_copying(callee)) return true;
  if (l.result.oplines > limits.region_oplines || l.frequency() < limits.frequency) return false;
  if (callee.recording().has_loop && !limits.takes_loops) return false;
  return callee.recording().oplines <= (callee.recording().has_call ? limits.caller_oplines : limits.leaf_oplines);
}

bool is_small_callback(CallLowering& l) {
  const Recording& body = l.profile().recording();
  return l.request.shape.driver != vm::Driver::None && !body.has_loop && body.oplines <= hot_limits(l).leaf_oplines;
}

void count_towards_hot(CallLowering& l, const Profile& callee) {
  // A callee that makes calls brings its own callees along.
  const uint32_t growth = callee.recording().oplines * (callee.recording().has_call ? 4 : 1);
  l.result.likely_growth = std::min(l.result.likely_growth + growth, hot_limits(l).region_oplines);
  const Ref counter = l.addresses.of_cell(l.request.missed_inlinings);
  const Ref left = l.b.binary(Op::Sub, l.b.load(Width::I64, counter, 0, alias::kScratch), 1);
  l.b.store(Width::I64, counter, 0, left, alias::kScratch);
  l.guard(l.is(left, Cond::Ne, 0), ExitKind::Hot);
}

}  // namespace

bool is_worth_copying(const Profile& callee) {
  return can_inline(callee) && callee.recording().oplines <= kSmallestOplines && !callee.recording().has_loop &&
         !callee.recording().has_call;
}

// Its loops are mostly cut short by a yield, and the consumer's is around it.
bool should_inline_generator(CallLowering& l, const Profile& generator) {
  const Limits& limits = l.request.is_lasting ? kLasting : kInLoop;
  if (!l.request.inlines || generator.is_excluded || generator.code.has_exposed_variables ||
      generator.code.returns_reference)
    return false;
  return l.inline_depth() < limits.depth && l.times_inlined(generator) == 0 &&
         l.result.oplines <= limits.region_oplines && generator.recording().oplines <= limits.leaf_oplines;
}

bool should_inline(CallLowering& l, const Profile& callee, uint32_t argument_count) {
  if (!l.request.inlines || !can_inline(callee) || argument_count > callee.code.parameter_count) return false;
  const Limits& limits = l.request.is_hot       ? hot_limits(l)
                         : l.request.is_lasting ? kLasting
                         : l.is_in_loop()       ? kInLoop
                                                : kElsewhere;
  return fits(l, callee, limits);
}

void count_missed_inlining(CallLowering& l, const Profile& callee, uint32_t argument_count) {
  if (l.request.missed_inlinings == nullptr || !l.request.inlines || !can_inline(callee) ||
      argument_count > callee.code.parameter_count)
    return;
  if (!fits(l, callee, hot_limits(l))) return;
  count_towards_hot(l, callee);
}

bool should_inline_body(CallLowering& l) {
  return l.request.inlines && can_inline(l.profile()) &&
         (is_worth_copying(l.profile()) || (l.request.is_hot && is_small_callback(l)));
}

// A body that has not been recorded yet may turn out to be small.
void count_missed_body(CallLowering& l) {
  const bool may_inline = can_inline(l.profile()) || !l.profile().is_recorded(l.code().body_start);
  if (l.request.missed_inlinings != nullptr && l.request.inlines && may_inline && is_small_callback(l))
    count_towards_hot(l, l.profile());
}

}  // namespace tj::jit
