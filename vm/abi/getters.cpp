#include "vm/abi/getters.h"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tj::vm {

// The code is `endbr64; mov rax, [rip + distance]; ret`, with or without the first.
const void* variable_read_by(const void* getter) {
  constexpr std::string_view kBranchTarget = "\xf3\x0f\x1e\xfa", kLoad = "\x48\x8b\x05";
  constexpr char kReturn = '\xc3';
  constexpr size_t kLongest = 12;
  std::string_view code(static_cast<const char*>(getter), kLongest);
  if (code.starts_with(kBranchTarget)) code.remove_prefix(kBranchTarget.size());
  int32_t distance = 0;
  const size_t end_of_load = kLoad.size() + sizeof distance;
  if (!code.starts_with(kLoad) || code[end_of_load] != kReturn) return nullptr;
  std::memcpy(&distance, code.data() + kLoad.size(), sizeof distance);
  return reinterpret_cast<const void*>(reinterpret_cast<intptr_t>(code.data() + end_of_load) + distance);
}

}  // namespace tj::vm
