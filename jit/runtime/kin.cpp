#include "jit/runtime/kin.h"

#include <functional>

#include "jit/runtime/root.h"

namespace tj::jit {
namespace {

uint64_t key_of(const Root& root) {
  const vm::Code& code = root.profile->code;
  const std::hash<std::string_view> hash;
  const uint64_t place = uint64_t{code.decode(root.start).line} << 3 | static_cast<uint64_t>(root.kind);
  return (hash(code.file()) ^ hash(code.bare_name()) * 3) + place * 0x9e3779b97f4a7c15U;
}

}  // namespace

float Kin::unpaid_members() const {
  constexpr float kRecordingsPerCompilation = 4;
  const float all = static_cast<float>(members) + static_cast<float>(recorded) / kRecordingsPerCompilation;
  if (spent == 0) return all;
  return saved >= spent ? 0 : all * static_cast<float>(spent - saved) / static_cast<float>(spent);
}

bool Kin::has_paid_well() const {
  constexpr uint32_t kLeastMembers = 2;
  constexpr Nanos kTimesRepaid = 2;
  return members >= kLeastMembers && saved > kTimesRepaid * spent;
}

Kin& KinTable::of(const Root& root) {
  if (root.kin_key == 0) root.kin_key = key_of(root);
  const uint64_t key = root.kin_key;
  Kin& kin = entries_[(key ^ key >> 32) % entries_.size()];
  if (kin.key != key) kin = {.key = key};
  return kin;
}

}  // namespace tj::jit
