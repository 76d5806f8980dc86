// The state of the runtime that belongs to the process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tj::jit {

class Listener;
struct State;

struct Process {
  // It is null until the first opline gets hot. It is never destroyed: exit() may come while compiled code is running.
  State* state = nullptr;
  // These two are set at the module's start.
  Listener* listener = nullptr;
  void (*give_up)(const std::string& reason) = nullptr;
  std::vector<std::string_view> pass_names;  // It is filled at its first use.
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern constinit Process the_process;
inline Process& process() { return the_process; }

}  // namespace tj::jit
