// Which callees are inlined.
//
// Inlining saves a frame only if nothing in the callee needs one, and its code is paid for again in each region. That
// is cheap beside a hot loop, and dear in a server, whose thousands of warm functions each have a region.
#include "jit/lower/rules.h"

namespace tj::jit {
namespace {

struct Limits {
  uint32_t region_oplines;  // past which only the smallest callees are inlined
  uint32_t leaf_oplines;
  uint32_t caller_oplines;  // for a callee that makes calls itself
  float frequency;
};

constexpr Limits kInLoop{1000, 80, 50, 0.1F};
constexpr Limits kElsewhere{400, 40, 30, 0.2F};
constexpr Limits kLasting{150, 25, 0, 0.3F};
constexpr uint32_t kSmallestOplines = 10;
constexpr uint32_t kMostDepth = 6;

bool can_inline(const Profile& callee) {
  const vm::Code& code = callee.code;
  return !callee.is_excluded && callee.is_recorded(code.body_start) && !code.has_exposed_variables &&
         !code.is_variadic && !code.returns_reference;
}

}  // namespace

bool is_worth_copying(const Profile& callee) {
  return can_inline(callee) && callee.recorded_oplines <= kSmallestOplines && !callee.has_recorded_loop &&
         !callee.has_recorded_call;
}

bool should_inline(Lowering& l, const Profile& callee, uint32_t argument_count) {
  if (!l.request.inlines || !can_inline(callee) || argument_count > callee.code.parameter_count) return false;
  if (l.inline_depth() >= kMostDepth || l.times_inlined(callee) > 1) return false;
  if (is_worth_copying(callee)) return true;
  const Limits& limits = l.request.is_lasting ? kLasting : l.is_in_loop() ? kInLoop : kElsewhere;
  if (l.result.oplines > limits.region_oplines || l.frequency() < limits.frequency) return false;
  if (callee.has_recorded_loop && (!l.is_in_loop() || l.request.is_lasting)) return false;
  return callee.recorded_oplines <= (callee.has_recorded_call ? limits.caller_oplines : limits.leaf_oplines);
}

}  // namespace tj::jit
