// What a process leaves for the next, as plain data. Classes and callees are named, not pointed at.
//
// Rule: a record is only a hint. Compiled code guards all that it takes from one, so a record that is stale or made up
// can cost time, but cannot change a result.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "jit/profile/site.h"

namespace tj::jit {

// It has a name, or else it is a closure or a generator, which only its bytecode identifies.
struct KeptCallee {
  std::string_view scope;
  std::string_view name;
  uint64_t fingerprint = 0;

  bool operator==(const KeptCallee&) const = default;
};

struct KeptSite {
  Site seen;  // without its targets or an epoch
  uint32_t largest_frame = 0;
  std::vector<std::string_view> classes;
  std::vector<KeptCallee> callees;
};

struct KeptLoop : LoopFlags {
  std::vector<vm::TypeSet> variable_types;
};

// The names are views of a file's bytes, or of the engine's strings.
struct KeptRecording {
  std::map<uint32_t, KeptSite> sites;  // by opline
  std::map<uint32_t, KeptLoop> loops;  // by head
  bool has_recorded_call = false;
  bool has_odd_frames = false;
  bool has_many_caches = false;
};

// What came of a root.
struct Verdict {
  float worth = 0;  // Its code repaid its compilation so many times, or would have.
  bool is_hot = false;
};
// By the root's first opline. A prologue goes by kFirstPrologue plus the number of its shape.
using Verdicts = std::map<uint32_t, Verdict>;
inline constexpr uint32_t kFirstPrologue = 1U << 24;

// Gives whether it has added anything.
bool add_observations(Site& site, const Site& other);
void add_observations(LoopFlags& loop, std::span<vm::TypeSet> variable_types, const KeptLoop& other);
void add_recording(KeptRecording& recording, const KeptRecording& other);
// An interim report comes from a process that is still running, and has not seen all that it will.
enum class Report : uint8_t { Interim, Final };
// A root is worth the most that any process has found, and less each time that another ends and has found less.
void add_older_verdicts(Verdicts& verdicts, const Verdicts& older, Report report);

}  // namespace tj::jit
