// Where the process's time has gone, by PHP line, and what the compiler knows of those lines. It names code by text,
// so it outlives requests.
//
// The sampler adds to it from a signal handler, so what that touches never uses malloc. Other code holds a Lock while
// it changes anything.
#pragma once

#include <algorithm>
#include <atomic>
#include <ctime>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "jit/inspect/common/code_table.h"
#include "jit/inspect/common/site_facts.h"
#include "jit/region/request.h"

namespace tj::jit {

enum class Activity : uint8_t {
  Compiled,
  MixedTypes,   // compiled, on a line that chooses its operation by type
  ManyClasses,  // compiled, on a line that asks the class cache
  Helper,       // allocating, hashing, freeing and the like
  Builtin,
  Handler,  // the engine's, called by compiled code
  ArrayCopy,
  Exit,
  Interpreter,
  Loading,  // of PHP code
  Collector,
  Compiler,
  Other,  // outside any PHP function
};
inline constexpr std::array kActivityNames = {"compiled",  "mixed_types", "many_classes", "helper",      "builtin",
                                              "handler",   "array_copy",  "exit",         "interpreter", "loading",
                                              "collector", "compiler",    "other"};

// The activity and detail for an opcode's time. Output and loading are the same work whoever does them.
std::pair<Activity, std::string_view> work_of(vm::Opcode opcode, Activity otherwise);

struct Tally {
  uint64_t samples = 0;
  uint64_t nanoseconds = 0;

  void add(uint64_t sample_nanoseconds) {
    ++samples;
    nanoseconds += sample_nanoseconds;
  }
};

struct FunctionKey;

struct LineProfile {
  LineProfile(const FunctionKey& owner, std::pmr::memory_resource* memory) : function(&owner), time(memory) {}

  const FunctionKey* function;
  std::pmr::map<std::pair<Activity, std::string_view>, Tally> time;  // the text is an opcode's or a built-in's name
  std::array<uint64_t, kExitKinds> exits{};
  std::vector<SiteFact> facts;
};

struct FunctionKey {
  std::string_view file;
  std::string_view name;
  uint32_t first_line;  // tells closures apart

  auto operator<=>(const FunctionKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Listing {
  struct Instruction {
    std::string text;
    std::string_view file;
    uint32_t line;
  };
  struct Block {
    ir::BlockId id;
    bool is_cold;
    std::vector<ir::BlockId> successors;
    std::vector<Instruction> instructions;
  };

  std::vector<Block> blocks;
  std::string assembly{};
  std::vector<Tally> time{};  // by BlockId
};

// All the compilations that start at one line.
struct RegionProfile {
  Tally time;
  uint64_t compilations = 0;
  uint32_t code_bytes = 0;
  std::shared_ptr<Listing> listing;  // of the last one
};

// What a sample in a region's code means.
struct SampledCode {
  struct Span {
    uint32_t offset;
    ir::BlockId block;
    LineProfile* line;
    Activity inside;          // for a sample in the code itself...
    Activity below;           // ...and in what it calls
    std::string_view detail;  // of the latter
    bool may_call_builtin;    // with a frame, which names it
  };

  const Span& span_at(const uint8_t* address) const;

  const uint8_t* start;
  uint32_t size;
  bool is_prologue;
  std::vector<Span> spans;
  RegionProfile* region;
  std::shared_ptr<Listing> listing;
};

// The innermost function comes first.
using CallStack = std::span<const FunctionKey* const>;
struct CallStackOrder {
  bool operator()(CallStack a, CallStack b) const { return std::ranges::lexicographical_compare(a, b); }
};

class TimeProfile {
 public:
  using Lines = std::pmr::map<uint32_t, LineProfile>;

  class Lock {
   public:
    explicit Lock(TimeProfile& profile) : profile_(profile) { profile_.is_locked_ = true; }
    ~Lock() { profile_.is_locked_ = false; }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    TimeProfile& profile_;
  };

  TimeProfile();

  bool is_locked() const { return is_locked_; }
  // Gives a copy that lasts.
  std::string_view intern(std::string_view text);
  LineProfile& line(const FunctionKey& function, uint32_t number);
  // `line` may be null.
  void add_sample(LineProfile* line, Activity activity, std::string_view detail, uint64_t nanoseconds);
  // It is null if that sample had no line.
  const FunctionKey* function_of_last_sample() const { return function_of_last_sample_; }
  void add_stack(CallStack stack, uint64_t nanoseconds);
  void count_exit(const uint8_t* return_address, ExitKind kind) const;
  // For a forked child, whose parent reports these.
  void forget_counts();

  const std::pmr::map<FunctionKey, Lines>& functions() const { return functions_; }
  const std::array<Tally, kActivityNames.size()>& totals() const { return totals_; }
  const std::pmr::map<CallStack, Tally, CallStackOrder>& stacks() const { return stacks_; }
  // The process's processor time since these counts began. Unlike the totals, it includes the sampler's own.
  double watched_seconds() const { return static_cast<double>(std::clock() - started_at_) / CLOCKS_PER_SEC; }

  std::map<std::tuple<FunctionKey, uint32_t, RootKind>, RegionProfile> regions;  // by function, line and kind
  CodeTable<SampledCode> code;

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::set<std::string_view> texts_{&memory_};
  std::pmr::map<FunctionKey, Lines> functions_{&memory_};
  std::array<Tally, kActivityNames.size()> totals_{};
  std::pmr::map<CallStack, Tally, CallStackOrder> stacks_{&memory_};
  const FunctionKey* function_of_last_sample_ = nullptr;
  std::clock_t started_at_ = std::clock();
  std::atomic<bool> is_locked_ = false;
};

}  // namespace tj::jit
