#include "jit/inspect/perf/caller_chain.h"

#include <unordered_map>

#include "jit/inspect/common/owners.h"
#include "jit/inspect/perf/perf_file.h"
#include "vm/abi/frame_chain.h"
#include "vm/bytecode/call_stack.h"
#include "vm/bytecode/text.h"
#include "vm/helpers/frames.h"

namespace tj::jit {

struct CallerChain {
  decltype(Routines::enter) plain_enter = nullptr;
  std::unordered_map<uint64_t, const uint8_t*> addresses;  // The key is the hash of a function's name.
};

namespace {

// Each entry pays for the walk, and perf keeps 127 frames in all.
constexpr size_t kMostCallers = 64;

const uint8_t* address_for(const vm::Function* function) {
  const auto& named_bytes = inspected_process().named_bytes;
  auto& addresses = inspected_thread().caller_chain->addresses;
  const uint64_t hash = vm::name_hash(function);
  if (const auto known = addresses.find(hash); known != addresses.end()) return known->second;
  const std::lock_guard lock(inspected_process().lock);
  size_t& used = inspected_process().used_named_bytes;
  if (used == named_bytes.size()) return nullptr;
  const uint8_t* address = &named_bytes[used++];
  const auto [name, file, line] = vm::name_of(function);
  perf_file().add({address, 1, file.empty() ? vm::printable(name) : symbol_name(name, file, line)});
  return addresses[hash] = address;
}

const void* enter_with_callers(void* frame, const void* code) {
  std::array<vm::FrameLink, kMostCallers> links;
  size_t count = 0;
  for (const vm::Frame* caller = vm::caller_of(static_cast<vm::Frame*>(frame));
       caller != nullptr && count < kMostCallers; caller = vm::caller_of(caller)) {
    if (const vm::Function* function = vm::function_of(caller)) {
      links[count] = {links.data() + count + 1, address_for(function)};
      ++count;
    }
  }
  if (count != 0) links[count - 1].next = nullptr;
  return inspected_thread().caller_chain->plain_enter(frame,
                                                      vm::with_frame_chain(count != 0 ? links.data() : nullptr, code));
}

}  // namespace

void chain_callers_on_entry(Routines& routines) {
  inspected_thread().caller_chain->plain_enter = std::exchange(routines.enter, enter_with_callers);
}

}  // namespace tj::jit
