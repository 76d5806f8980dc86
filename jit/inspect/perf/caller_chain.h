// Shows perf the PHP callers above compiled code.
//
// The interpreter's calls have no native frames, and perf's walk along frame pointers would end at the engine anyway.
// So on the way into compiled code, the frame pointer is pointed at a made-up chain with a link for each PHP caller,
// whose return address is a byte that the jitdump names after it. Nothing but perf follows it.
#pragma once

#include <array>
#include <unordered_map>

#include "jit/backend/routines.h"
#include "vm/state/lazy.h"

namespace tj::jit {

struct CallerChain {
  static constexpr size_t kMostNames = 1 << 18;

  decltype(Routines::enter) plain_enter = nullptr;
  vm::Lazy<std::unordered_map<uint64_t, const uint8_t*>> addresses;  // The key is the hash of a function's name.
  // Only the addresses of these bytes are used, so they take no memory.
  std::array<uint8_t, kMostNames> named_bytes{};
};

// Replaces Routines::enter.
void chain_callers_on_entry(Routines& routines);

}  // namespace tj::jit
