#include "jit/inspect/sampler/time_profile.h"

#include <sys/mman.h>

#include <algorithm>

namespace tj::jit {
namespace {

constexpr size_t kFirstBlockBytes = size_t{64} << 10;

// Unlike malloc, mmap may be called from a signal handler.
class Pages final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return pages;
  }
  void do_deallocate(void* pages, size_t bytes, size_t /*alignment*/) override { munmap(pages, bytes); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

std::pair<Activity, std::string_view> work_of(vm::Opcode opcode, Activity otherwise) {
  using enum vm::Opcode;
  if (opcode == Echo) return {Activity::Builtin, "echo"};
  const bool loads =
      opcode == IncludeOrEval || opcode == DeclareFunction || (opcode >= DeclareConst && opcode <= DeclareAnonClass);
  return {loads ? Activity::Loading : otherwise, vm::opcode_name(opcode)};
}

const SampledCode::Span& SampledCode::span_at(const uint8_t* address) const {
  return *std::prev(std::ranges::upper_bound(spans, static_cast<uint32_t>(address - start), {}, &Span::offset));
}

TimeProfile::TimeProfile() : memory_(kFirstBlockBytes, new Pages) {}

std::string_view TimeProfile::intern(std::string_view text) {
  if (const auto known = texts_.find(text); known != texts_.end()) return *known;
  auto* copy = static_cast<char*>(memory_.allocate(text.size() + 1, 1));
  return *texts_.emplace(copy, text.copy(copy, text.size())).first;
}

LineProfile& TimeProfile::line(const FunctionKey& function, uint32_t number) {
  auto found = functions_.find(function);
  if (found == functions_.end())
    found = functions_.try_emplace({intern(function.file), intern(function.name), function.first_line}).first;
  return found->second.try_emplace(number, found->first, &memory_).first->second;
}

void TimeProfile::add_sample(LineProfile* line, Activity activity, std::string_view detail, uint64_t nanoseconds) {
  totals_[static_cast<size_t>(activity)].add(nanoseconds);
  if (line != nullptr) line->time[{activity, intern(detail)}].add(nanoseconds);
  function_of_last_sample_ = line != nullptr ? line->function : nullptr;
}

void TimeProfile::add_stack(CallStack stack, uint64_t nanoseconds) {
  auto found = stacks_.find(stack);
  if (found == stacks_.end()) {
    auto* copy = static_cast<const FunctionKey**>(memory_.allocate(stack.size_bytes()));
    std::ranges::copy(stack, copy);
    found = stacks_.try_emplace(CallStack(copy, stack.size())).first;
  }
  found->second.add(nanoseconds);
}

void TimeProfile::count_exit(const uint8_t* return_address, ExitKind kind) const {
  const uint8_t* call = return_address - 1;
  if (const SampledCode* region = code.find(call)) ++region->span_at(call).line->exits[static_cast<size_t>(kind)];
}

void TimeProfile::forget_counts() {
  totals_ = {};
  stacks_.clear();
  started_at_ = std::clock();
  for (auto& [function, lines] : functions_) {
    for (auto& [number, line] : lines) {
      line.time.clear();
      line.exits = {};
    }
  }
  for (auto& [start, region] : regions) {
    region.time = {};
    region.compilations = 0;
    if (region.listing) std::ranges::fill(region.listing->time, Tally{});
  }
}

}  // namespace tj::jit
