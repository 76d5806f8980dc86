// When recording and compiling pay. Decisions count events rather than time, so that runs can be repeated and bisected.
#pragma once

#include <algorithm>

#include "jit/runtime/root.h"
#include "jit/runtime/runtime.h"

namespace tj::jit::policy {

// Recording an opline costs about a hundredth of compiling it, so a root is watched for a while first.
inline uint32_t passes_before_compiling(const Root& root) {
  const bool is_loop = root.profile->flow.is_loop_head(root.start);
  return is_loop ? std::min(settings().hot_loop, 60U) : std::min(settings().hot_func, 24U);
}

inline uint32_t threshold(const Root& root) {
  return root.profile->flow.is_loop_head(root.start) ? settings().hot_loop : settings().hot_func;
}

inline uint32_t recordings_per_exit() { return std::min(settings().hot_side_exit, 6U); }

// How many oplines a recording from an exit goes on for without learning anything.
inline constexpr uint32_t kExitPatience = 150;
inline constexpr uint32_t kRootPatience = 20'000;

// A region is compiled again once its exits, and the interpreting after them, have cost about what that would.
inline bool has_earned_recompilation(const Region& region) {
  constexpr uint32_t kFreeCompilations = 12;
  const uint32_t compilations = region.root->compilations;
  const uint64_t size = region.oplines + 10;
  const uint64_t penalty = compilations > kFreeCompilations ? size * (compilations - kFreeCompilations) : 0;
  return region.exits_taken >= penalty + (settings().hot_side_exit - 1) * size * (3 + compilations) / 12;
}

}  // namespace tj::jit::policy
