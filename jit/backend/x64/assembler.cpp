#include "jit/backend/x64/assembler.h"

#include <asmjit/core/formatter.h>
#include <asmjit/core/logger.h>
#include <asmjit/x86/x86assembler.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "ir/core/arena.h"
#include "jit/backend/x64/reach.h"

namespace tj::jit {
namespace {

constexpr uint32_t kUnbound = ~uint32_t{0};
constexpr uint8_t kShortJumpBytes = 2, kJumpBytes = 5, kConditionalJumpBytes = 6;
constexpr uint8_t kCallOpcode = 0xe8, kJumpOpcode = 0xe9, kShortJumpOpcode = 0xeb;
constexpr uint8_t kShortConditionalOpcode = 0x70, kEscapeOpcode = 0x0f, kConditionalOpcode = 0x80;
// Later rounds find few jumps to shorten.
constexpr int kShorteningRounds = 3;

// Stands for a rip-relative displacement. The ModRM byte before it differs, so its first match is the field.
constexpr std::array<uint8_t, 4> kPlaceholder = {0x7f, 0x7f, 0x7f, 0x7f};
constexpr std::string_view kPlaceholderText = "rip+0x7F7F7F7F";

constexpr std::array<std::string_view, 16> kJumpNames = {"jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja",
                                                         "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"};

// The encodings that the processor manuals recommend, by length.
constexpr size_t kLongestNop = 8;
constexpr std::array<std::array<uint8_t, kLongestNop>, kLongestNop> kNops = {{
    {0x90},
    {0x66, 0x90},
    {0x0f, 0x1f, 0x00},
    {0x0f, 0x1f, 0x40, 0x00},
    {0x0f, 0x1f, 0x44, 0x00, 0x00},
    {0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00},
    {0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00},
    {0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
}};

void check(asmjit::Error error) {
  if (error != asmjit::kErrorOk) [[unlikely]] {
    throw ir::InternalError(std::string("asmjit: ") + asmjit::DebugUtils::errorAsString(error));
  }
}

bool is_relative(const asmjit::Operand& operand) {
  return operand.isMem() && operand.as<x86::Mem>().baseType() == asmjit::RegType::kX86_Rip;
}

void write_displacement(uint8_t* field, int64_t displacement) {
  ir::require(fits_int32(displacement), "a displacement fits 32 bits");
  const auto narrow = static_cast<int32_t>(displacement);
  std::memcpy(field, &narrow, sizeof narrow);
}

}  // namespace

struct Assembler::Workspace {
  Workspace() {
    check(holder.init(asmjit::Environment(asmjit::Arch::kX64)));
    check(holder.attach(&encoder));
    logger.addFlags(asmjit::FormatFlags::kHexImms | asmjit::FormatFlags::kHexOffsets);
  }

  asmjit::CodeHolder holder;
  x86::Assembler encoder;
  asmjit::StringLogger logger;
  std::vector<Mark> labels;
  std::vector<Gap> gaps;
  std::vector<uint32_t> gap_sums;  // the bytes of the first n gaps
  std::vector<Target> targets;     // a rip-relative operand's offset is an index into this
  std::vector<Patch> patches;
  std::vector<uint8_t> code;
};

Assembler::Assembler(CodePlace place, std::string* listing)
    : place_(place), listing_(listing), work_(std::make_unique<Workspace>()) {
  if (listing != nullptr) work_->encoder.setLogger(&work_->logger);
  work_->labels.push_back({kUnbound, 0});
}

Assembler::~Assembler() = default;

void Assembler::emit(asmjit::InstId inst, const asmjit::Operand& first, const asmjit::Operand& second,
                     const asmjit::Operand& third, const asmjit::Operand& fourth) {
  if (is_relative(first) || is_relative(second) || is_relative(third)) {
    return emit_relative(inst, {first, second, third, fourth});
  }
  encode(inst, first, second, third, fourth);
  if (listing_ != nullptr) list_encoded(nullptr);
}

void Assembler::encode(asmjit::InstId inst, const asmjit::Operand& first, const asmjit::Operand& second,
                       const asmjit::Operand& third, const asmjit::Operand& fourth) {
  const std::array<asmjit::Operand, 3> rest = {fourth};
  check(work_->encoder._emit(inst, first, second, third, rest.data()));
}

void Assembler::emit_relative(asmjit::InstId inst, std::array<asmjit::Operand, 4> operands) {
  auto& memory = std::ranges::find_if(operands, is_relative)->as<x86::Mem>();
  const Target target = work_->targets[memory.offsetLo32()];
  memory.setOffsetLo32(std::bit_cast<int32_t>(kPlaceholder));
  const Mark start = here();
  encode(inst, operands[0], operands[1], operands[2], operands[3]);
  const uint8_t* const raw = work_->encoder.bufferData();
  const uint8_t* const end = work_->encoder.bufferPtr();
  const uint8_t* const field = std::search(raw + start.raw_offset, end, kPlaceholder.begin(), kPlaceholder.end());
  ir::require(field != end, "a rip-relative operand has a displacement");
  work_->patches.push_back(
      {{static_cast<uint32_t>(field - raw), start.gaps_before}, static_cast<uint8_t>(end - field), target});
  if (listing_ != nullptr) list_encoded(&target);
}

void Assembler::load_integer(Register reg, int64_t value, Flags flags) {
  if (value == 0 && flags == Flags::MayChange) {
    emit(Inst::kIdXor, general(reg, 4), general(reg, 4));
  } else if (fits_uint32(value)) {
    emit(Inst::kIdMov, general(reg, 4), asmjit::Imm(value));
  } else if (!fits_int32(value) && is_in_reach(place_, value)) {
    emit(Inst::kIdLea, general(reg), memory_at(value, 0));
  } else {
    emit(Inst::kIdMov, general(reg), asmjit::Imm(value));
  }
}

x86::Mem Assembler::memory_at(int64_t address, uint32_t bytes) { return memory_at(Target{{}, address}, bytes); }
x86::Mem Assembler::memory_at(Label label, uint32_t bytes) { return memory_at(Target{label, 0}, bytes); }

x86::Mem Assembler::memory_at(Target target, uint32_t bytes) {
  work_->targets.push_back(target);
  return x86::ptr(x86::rip, static_cast<int32_t>(work_->targets.size() - 1), bytes);
}

Assembler::Mark Assembler::here() const {
  return {static_cast<uint32_t>(work_->encoder.offset()), static_cast<uint32_t>(work_->gaps.size())};
}

Label Assembler::new_label() {
  work_->labels.push_back({kUnbound, 0});
  return {static_cast<uint32_t>(work_->labels.size() - 1)};
}

void Assembler::bind(Label label) {
  work_->labels[label.id] = here();
  if (listing_ != nullptr) listing_->append(name_of({label, 0})).append(":\n");
}

void Assembler::jump(Label label) {
  add_gap(Gap::Kind::Jump, label, kJumpBytes, 0);
  if (listing_ != nullptr) list("jmp", {label, 0});
}

void Assembler::jump_if(CondCode condition, Label label) {
  add_gap(Gap::Kind::ConditionalJump, label, kConditionalJumpBytes, static_cast<uint8_t>(condition));
  if (listing_ != nullptr) list(kJumpNames[static_cast<size_t>(condition)], {label, 0});
}

void Assembler::align(uint8_t bytes) {
  add_gap(Gap::Kind::Padding, {}, bytes - 1, bytes);
  if (listing_ != nullptr) listing_->append("  align ").append(std::to_string(bytes)) += '\n';
}

void Assembler::add_gap(Gap::Kind kind, Label target, uint8_t bytes, uint8_t detail) {
  work_->gaps.push_back({here().raw_offset, target, kind, bytes, detail});
}

void Assembler::call(int64_t address) { transfer(kCallOpcode, Inst::kIdCall, address); }
void Assembler::jump(int64_t address) { transfer(kJumpOpcode, Inst::kIdJmp, address); }

void Assembler::call_keeping_scratch(const void* routine) {
  if (is_in_reach(place_, address_of(routine))) return call(address_of(routine));
  const Label word = new_label();
  const Label past = new_label();
  jump(past);
  bind(word);
  embed(address_of(routine));
  bind(past);
  emit(Inst::kIdCall, memory_at(word, 8));
}

void Assembler::transfer(uint8_t opcode, Inst inst, int64_t address) {
  if (!is_in_reach(place_, address)) {
    load_integer(kScratch, address, Flags::Keep);
    return emit(inst, general(kScratch));
  }
  const Mark start = here();
  const std::array<uint8_t, kJumpBytes> bytes = {opcode};
  check(work_->encoder.embed(bytes.data(), bytes.size()));
  work_->patches.push_back({{start.raw_offset + 1, start.gaps_before}, sizeof(int32_t), {{}, address}});
  if (listing_ != nullptr) list(inst == Inst::kIdCall ? "call" : "jmp", {{}, address});
}

void Assembler::embed(uint64_t bits) {
  check(work_->encoder.embed(&bits, sizeof bits));
  if (listing_ != nullptr) list("dq", {{}, static_cast<int64_t>(bits)});
}

void Assembler::embed_address(Label label) {
  work_->patches.push_back({here(), 0, {label, 0}});
  const uint64_t blank = 0;
  check(work_->encoder.embed(&blank, sizeof blank));
  if (listing_ != nullptr) list("dq", {label, 0});
}

std::span<const uint8_t> Assembler::finish() {
  for (int round = 0; round < kShorteningRounds; ++round) {
    if (!shorten_jumps()) break;
  }
  sum_gaps(true);
  work_->code.resize(offset_of(here()));
  uint8_t* const code = work_->code.data();
  const uint8_t* const raw = work_->encoder.bufferData();
  uint32_t copied = 0;
  uint32_t offset = 0;
  const auto copy_up_to = [&](uint32_t raw_offset) {
    std::copy(raw + copied, raw + raw_offset, code + offset);
    offset += raw_offset - copied;
    copied = raw_offset;
  };
  for (const Gap& gap : work_->gaps) {
    copy_up_to(gap.raw_offset);
    fill_gap(gap, offset, code);
    offset += gap.bytes;
  }
  copy_up_to(here().raw_offset);
  for (const Patch& patch : work_->patches) apply(patch, code);
  return work_->code;
}

// Padding counts at its longest here, so distances only ever shrink and a short jump stays in range.
bool Assembler::shorten_jumps() {
  sum_gaps(false);
  bool shortened = false;
  for (size_t index = 0; index < work_->gaps.size(); ++index) {
    Gap& gap = work_->gaps[index];
    if (gap.kind == Gap::Kind::Padding || gap.bytes == kShortJumpBytes) continue;
    const int64_t distance = int64_t{offset_of(gap.target)} - (gap.raw_offset + work_->gap_sums[index + 1]);
    if (distance != static_cast<int8_t>(distance)) continue;
    gap.bytes = kShortJumpBytes;
    shortened = true;
  }
  return shortened;
}

void Assembler::sum_gaps(bool exact_padding) {
  work_->gap_sums.resize(work_->gaps.size() + 1);
  uint32_t sum = 0;
  uint32_t* next = work_->gap_sums.data() + 1;
  for (Gap& gap : work_->gaps) {
    if (exact_padding && gap.kind == Gap::Kind::Padding) gap.bytes = -(gap.raw_offset + sum) % gap.detail;
    sum += gap.bytes;
    *next++ = sum;
  }
}

void Assembler::fill_gap(const Gap& gap, uint32_t offset, uint8_t* code) const {
  uint8_t* out = code + offset;
  if (gap.kind == Gap::Kind::Padding) {
    for (size_t left = gap.bytes; left > 0;) {
      const size_t length = std::min(left, kLongestNop);
      out = std::copy_n(kNops[length - 1].begin(), length, out);
      left -= length;
    }
    return;
  }
  const bool conditional = gap.kind == Gap::Kind::ConditionalJump;
  const int64_t distance = int64_t{offset_of(gap.target)} - (offset + gap.bytes);
  if (gap.bytes == kShortJumpBytes) {
    out[0] = conditional ? kShortConditionalOpcode + gap.detail : kShortJumpOpcode;
    out[1] = static_cast<uint8_t>(distance);
    return;
  }
  if (conditional) *out++ = kEscapeOpcode;
  *out++ = conditional ? kConditionalOpcode + gap.detail : kJumpOpcode;
  write_displacement(out, distance);
}

void Assembler::apply(const Patch& patch, uint8_t* code) const {
  const int64_t start = address_of(place_.start);
  const int64_t target = patch.target.label ? start + offset_of(patch.target.label) : patch.target.address;
  const uint32_t field = offset_of(patch.field);
  if (patch.bytes_to_end == 0) {
    std::memcpy(code + field, &target, sizeof target);
  } else {
    write_displacement(code + field, target - (start + field + patch.bytes_to_end));
  }
}

uint32_t Assembler::offset_of(Mark mark) const { return mark.raw_offset + work_->gap_sums[mark.gaps_before]; }

uint32_t Assembler::offset_of(Label label) const {
  ir::require(work_->labels[label.id].raw_offset != kUnbound, "a label that is used is bound");
  return offset_of(work_->labels[label.id]);
}

void Assembler::comment(std::string_view text) {
  if (listing_ != nullptr) listing_->append("  ; ").append(text) += '\n';
}

void Assembler::list(std::string_view mnemonic, Target target) {
  work_->logger.clear();
  listing_->append("  ").append(mnemonic).append(" ").append(name_of(target)) += '\n';
}

void Assembler::list_encoded(const Target* relative) {
  std::string line(work_->logger.data(), work_->logger.dataSize());
  work_->logger.clear();
  if (const size_t at = line.find(kPlaceholderText); relative != nullptr && at != std::string::npos) {
    line.replace(at, kPlaceholderText.size(), "rel " + name_of(*relative));
  }
  listing_->append("  ").append(line);
}

std::string Assembler::name_of(Target target) {
  if (target.label) return std::string("L").append(std::to_string(target.label.id));
  std::array<char, 16> digits{};
  char* const end = std::to_chars(digits.begin(), digits.end(), static_cast<uint64_t>(target.address), 16).ptr;
  return std::string("0x").append(digits.begin(), end);
}

}  // namespace tj::jit
