#include "jit/kept/encoding.h"

#include <algorithm>
#include <cstring>

#include "vm/bytecode/names.h"

namespace tj::jit {
namespace {

constexpr std::string_view kMagic = "tracejit";
constexpr uint32_t kFormatVersion = 1;
struct FileHeader {
  std::array<char, kMagic.size()> magic;
  uint32_t version;
  uint32_t php;
  uint32_t checksum;  // of all that follows
};

constexpr float kWorthUnits = 16;
constexpr uint32_t kMostWorthUnits = 1 << 16;
constexpr uint32_t kMostSiteCount = 1 << 24;
constexpr uint32_t kMostFrameBytes = 1 << 24;
constexpr uint32_t kMostAge = 1000;

// Numbers are in LEB128, and a text follows its length.
class ByteWriter {
 public:
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
  }
  void flags(bool first, bool second, bool third) { number((first ? 1 : 0) | (second ? 2 : 0) | (third ? 4 : 0)); }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
  // A name that has come before is its number, from 1. A new one follows a 0.
  void name(std::string_view value) {
    const auto [known, is_new] = names_.try_emplace(value, names_.size() + 1);
    number(is_new ? 0 : known->second);
    if (is_new) text(value);
  }

  std::string bytes;

 private:
  std::unordered_map<std::string_view, size_t> names_;
};

// Once it has failed, it gives zeros and empty texts.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  bool has_more() const { return !bytes_.empty(); }
  bool has_failed() const { return has_failed_; }

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && has_more(); shift += 7) {
      const auto byte = static_cast<uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }
  uint32_t number_up_to(uint32_t most) { return std::min<uint64_t>(number(), most); }
  // Each of the items takes a byte at least.
  size_t count(size_t most) {
    const uint64_t value = number();
    if (value > std::min(most, bytes_.size())) fail();
    return has_failed_ ? 0 : value;
  }
  void flags(bool& first, bool& second, bool& third) {
    const uint64_t bits = number();
    first = (bits & 1) != 0;
    second = (bits & 2) != 0;
    third = (bits & 4) != 0;
  }
  // The recorder never tells one bool from the other.
  vm::TypeSet types(vm::TypeSet possible) {
    const auto set = static_cast<vm::TypeSet>(number() & possible);
    return (set & vm::kBool) != 0 ? set | vm::kBool : set;
  }
  std::string_view text() {
    const size_t length = count(SIZE_MAX);
    const std::string_view value = bytes_.substr(0, length);
    bytes_.remove_prefix(length);
    return value;
  }
  std::string_view name() {
    const uint64_t known = number();
    if (known == 0) return names_.emplace_back(text());
    if (known > names_.size()) fail();
    return has_failed_ ? std::string_view() : names_[known - 1];
  }

 private:
  void fail() {
    has_failed_ = true;
    bytes_ = {};
  }

  std::string_view bytes_;
  std::vector<std::string_view> names_;
  bool has_failed_ = false;
};

constexpr std::array kSeenOperands = {&Site::op1, &Site::op2, &Site::data, &Site::target};

void write_site(ByteWriter& out, const KeptSite& site) {
  out.number(site.seen.count);
  for (const auto operand : kSeenOperands) {
    out.number((site.seen.*operand).direct);
    if (((site.seen.*operand).direct & vm::kReference) != 0) out.number((site.seen.*operand).referent);
  }
  out.number(site.seen.facts);
  out.flags(site.seen.has_failed, site.seen.runs_destructors, site.seen.binds_late);
  out.number(site.largest_frame);
  out.number(site.classes.size());
  for (const std::string_view name : site.classes) out.name(name);
  out.number(site.callees.size());
  for (const KeptCallee& callee : site.callees) {
    out.number(callee.fingerprint);
    if (callee.fingerprint != 0) continue;
    out.name(callee.scope);
    out.name(callee.name);
  }
}

KeptSite read_site(ByteReader& in) {
  KeptSite site;
  site.seen.count = in.number_up_to(kMostSiteCount);
  for (const auto operand : kSeenOperands) {
    Seen& seen = site.seen.*operand;
    seen.direct = in.types(vm::kAnyVariable);
    if ((seen.direct & vm::kReference) != 0) seen.referent = in.types(vm::kAnyValue);
  }
  site.seen.facts = in.number_up_to(UINT32_MAX);
  in.flags(site.seen.has_failed, site.seen.runs_destructors, site.seen.binds_late);
  site.largest_frame = in.number_up_to(kMostFrameBytes);
  site.classes.resize(in.count(Targets::kMost));
  for (std::string_view& name : site.classes) name = in.name();
  site.callees.resize(in.count(Targets::kMost));
  for (KeptCallee& callee : site.callees) {
    callee.fingerprint = in.number();
    if (callee.fingerprint != 0) continue;
    callee.scope = in.name();
    callee.name = in.name();
  }
  return site;
}

}  // namespace

std::string encode(const KeptRecording& recording) {
  ByteWriter out;
  out.flags(recording.has_recorded_call, recording.has_odd_frames, recording.has_many_caches);
  out.number(recording.loops.size());
  for (const auto& [head, loop] : recording.loops) {
    out.number(head);
    out.flags(loop.has_failed, loop.may_hoist, loop.is_well_recorded);
    out.number(loop.variable_types.size());
    for (const vm::TypeSet types : loop.variable_types) out.number(types);
  }
  for (const auto& [index, site] : recording.sites) {
    out.number(index);
    write_site(out, site);
  }
  return std::move(out.bytes);
}

KeptRecording decode_recording(std::string_view bytes) {
  ByteReader in(bytes);
  KeptRecording recording;
  in.flags(recording.has_recorded_call, recording.has_odd_frames, recording.has_many_caches);
  for (size_t loops = in.count(SIZE_MAX); loops > 0 && !in.has_failed(); --loops) {
    KeptLoop& loop = recording.loops[in.number_up_to(UINT32_MAX)];
    in.flags(loop.has_failed, loop.may_hoist, loop.is_well_recorded);
    loop.variable_types.resize(in.count(LoopRecord::kMostVariables));
    for (vm::TypeSet& types : loop.variable_types) types = in.types(vm::kAnyVariable);
  }
  while (in.has_more()) {
    const uint32_t index = in.number_up_to(UINT32_MAX);
    recording.sites.insert_or_assign(recording.sites.end(), index, read_site(in));
  }
  if (in.has_failed()) return {};
  return recording;
}

std::string encode(const Verdicts& verdicts) {
  ByteWriter out;
  for (const auto& [start, verdict] : verdicts) {
    const auto units = static_cast<uint32_t>(std::clamp<float>(verdict.worth * kWorthUnits, 0, kMostWorthUnits));
    if (units == 0) continue;
    out.number(start);
    out.number(units);
    out.number(verdict.is_hot ? 1 : 0);
  }
  return std::move(out.bytes);
}

Verdicts decode_verdicts(std::string_view bytes) {
  ByteReader in(bytes);
  Verdicts verdicts;
  while (in.has_more()) {
    Verdict& verdict = verdicts[in.number_up_to(UINT32_MAX)];
    verdict.worth = static_cast<float>(in.number_up_to(kMostWorthUnits)) / kWorthUnits;
    verdict.is_hot = in.number() != 0;
  }
  if (in.has_failed()) return {};
  return verdicts;
}

FileFault decode_file(std::string_view bytes, KeptEntries& entries) {
  FileHeader header{};
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) return FileFault::NotOurs;
  if (bytes.size() < sizeof header) return FileFault::Damaged;
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.remove_prefix(sizeof header);
  if (header.version != kFormatVersion) return FileFault::OtherVersion;
  if (header.php != vm::minor_version()) return FileFault::OtherPhp;
  if (header.checksum != vm::checksum_of(bytes)) return FileFault::Damaged;
  ByteReader in(bytes);
  while (in.has_more()) {
    KeptEntry& entry = entries[in.number()];
    entry.age = in.number_up_to(kMostAge);
    entry.verdicts = in.text();
    entry.recording = in.text();
  }
  if (!in.has_failed()) return FileFault::None;
  entries.clear();
  return FileFault::Damaged;
}

std::string encode_file(const KeptEntries& entries, size_t most_bytes) {
  std::vector<std::pair<uint64_t, KeptEntry>> youngest_first(entries.begin(), entries.end());
  std::ranges::sort(youngest_first, {}, [](const auto& item) { return std::pair(item.second.age, item.first); });
  FileHeader header{{}, kFormatVersion, vm::minor_version(), 0};
  ByteWriter out;
  out.bytes.resize(sizeof header);
  for (const auto& [fingerprint, entry] : youngest_first) {
    const size_t before = out.bytes.size();
    out.number(fingerprint);
    out.number(entry.age);
    out.text(entry.verdicts);
    out.text(entry.recording);
    if (out.bytes.size() > most_bytes) out.bytes.resize(before);
  }
  kMagic.copy(header.magic.data(), kMagic.size());
  header.checksum = vm::checksum_of(std::string_view(out.bytes).substr(sizeof header));
  std::memcpy(out.bytes.data(), &header, sizeof header);
  return std::move(out.bytes);
}

}  // namespace tj::jit
