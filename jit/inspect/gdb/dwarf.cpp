#include "jit/inspect/gdb/dwarf.h"

namespace tj::jit::dwarf {
namespace {

constexpr uint16_t kVersion = 4;
constexpr uint8_t kWord = 8, kEnd = 0;

enum FrameOp : uint8_t { kDefineFrame = 0x0c, kComputedAs = 0x16, kAdvance = 0x40, kSavedAt = 0x80 };
enum LineOp : uint8_t { kExtended = 0, kAddRow = 1, kAdvanceAddress = 2, kAdvanceLine = 3, kSetFile = 4, kLineOps };
enum ExtendedLineOp : uint8_t { kEndSequence = 1, kSetAddress = 2 };
enum Tag : uint8_t { kCompileUnit = 0x11, kInlinedSubroutine = 0x1d, kSubprogram = 0x2e };
enum Attribute : uint8_t {
  kName = 0x03,
  kLineTable = 0x10,
  kLowPc = 0x11,
  kHighPc = 0x12,
  kCallFile = 0x58,
  kCallLine = 0x59
};
enum Form : uint8_t { kAddress = 0x01, kString = 0x08, kNumber = 0x0f, kSectionOffset = 0x17 };
enum Abbreviation : uint8_t { kUnitEntry = 1, kFunctionEntry, kInlinedEntry };

Bytes with_length(const Bytes& body) { return Bytes().put(body.size()).raw(body.view()); }

Bytes& define_frame(Bytes& rules, uint8_t base, uint32_t offset) {
  return rules.put(kDefineFrame, base).unsigned_leb(offset);
}

// The return address is word 1.
Bytes& saved_at(Bytes& rules, uint8_t number, uint32_t word) {
  return rules.put(static_cast<uint8_t>(kSavedAt | number)).unsigned_leb(word);
}

// A CIE with the state just after a call, and one FDE.
Bytes frame_section(const void* start, uint64_t size, const Bytes& rules) {
  constexpr uint32_t kCieMark = ~uint32_t{0}, kCieOffset = 0;
  constexpr uint8_t kCieVersion = 1;
  Bytes common;
  common.put(kCieMark, kCieVersion).text("").unsigned_leb(1).signed_leb(-kWord).put(frame_convention().return_address);
  saved_at(define_frame(common, frame_convention().stack_pointer, kWord), frame_convention().return_address, 1);
  return with_length(common).raw(with_length(Bytes().put(kCieOffset, start, size).raw(rules.view())).view());
}

}  // namespace

Bytes region_frame(const CodeMap& code) {
  const FrameConvention& convention = frame_convention();
  const uint8_t past_push = kAdvance | convention.push_bytes;
  const uint8_t past_move = kAdvance | convention.move_bytes;
  Bytes rules;
  saved_at(define_frame(rules.put(past_push), convention.stack_pointer, 2 * kWord), convention.frame_pointer, 2);
  define_frame(rules.put(past_move), convention.frame_pointer, 2 * kWord);
  return frame_section(code.start, code.size, rules);
}

Bytes routine_frame(const RoutineFrame& routine) {
  Bytes rules;
  define_frame(rules.put(static_cast<uint8_t>(kAdvance | 1)), routine.base, routine.offset);
  uint32_t word = 1;
  for (const uint8_t pushed : routine.pushed) saved_at(rules, pushed, ++word);
  return frame_section(routine.start, routine.end - routine.start, rules);
}

// It is made to look called from there. A return address is looked up less one.
Bytes borrowed_frame(std::span<const char> code, const void* host) {
  constexpr uint8_t kConstant64 = 0x0e;
  Bytes rules;
  define_frame(rules, frame_convention().stack_pointer, 0)
      .put(kComputedAs, frame_convention().return_address)
      .unsigned_leb(1 + kWord);
  return frame_section(code.data(), code.size(), rules.put(kConstant64, static_cast<const char*>(host) + 1));
}

Bytes abbreviations() {
  constexpr uint8_t kHasChildren = 1;
  Bytes table;
  const auto begin = [&](Abbreviation number, Tag tag) -> Bytes& {
    return table.put(number, tag, kHasChildren, kName, kString, kLowPc, kAddress, kHighPc, kAddress);
  };
  begin(kUnitEntry, kCompileUnit).put(kLineTable, kSectionOffset, kEnd, kEnd);
  begin(kFunctionEntry, kSubprogram).put(kEnd, kEnd);
  begin(kInlinedEntry, kInlinedSubroutine).put(kCallFile, kNumber, kCallLine, kNumber, kEnd, kEnd);
  return table.put(kEnd);
}

Bytes info(const CodeMap& code) {
  constexpr uint32_t kSectionStart = 0;
  const uint8_t* end = code.start + code.size;
  Bytes unit;
  unit.put(kVersion, kSectionStart, kWord);
  unit.put(kUnitEntry).text(code.frames[0].file).put(code.start, end, kSectionStart);
  unit.put(kFunctionEntry).text(code.frames[0].function).put(code.start, end);
  for (const CodeMap::Piece& piece : code.pieces()) {
    for (const uint32_t number : piece.inlined) {
      const CodeMap::Frame& frame = code.frames[number];
      unit.put(kInlinedEntry).text(frame.function).put(code.start + piece.begin, code.start + piece.end);
      unit.unsigned_leb(frame.caller + 1).unsigned_leb(frame.call_line);
    }
    unit.raw(std::string(piece.inlined.size(), kEnd));
  }
  return with_length(unit.put(kEnd, kEnd));
}

// Frame n has file n + 1.
Bytes lines(const CodeMap& code) {
  constexpr uint8_t kShortestInstruction = 1, kOpsPerInstruction = 1, kIsStatement = 1, kLineBase = 0, kLineRange = 1;
  constexpr std::array<uint8_t, kLineOps - 1> kOperandCounts = {0, 1, 1, 1};
  constexpr std::array<uint8_t, 3> kNoFolderTimeOrSize{};
  Bytes header;
  header.put(kShortestInstruction, kOpsPerInstruction, kIsStatement, kLineBase, kLineRange, kLineOps, kOperandCounts);
  header.put(kEnd);  // of the folders
  for (const CodeMap::Frame& frame : code.frames) header.text(frame.file).put(kNoFolderTimeOrSize);
  header.put(kEnd);

  Bytes table;
  table.put(kVersion).raw(with_length(header).view());
  table.put(kExtended).unsigned_leb(1 + kWord).put(kSetAddress, code.start);
  CodeMap::Line last{0, 0, 1};
  for (const CodeMap::Line& line : code.lines) {
    table.put(kSetFile).unsigned_leb(line.frame + 1).put(kAdvanceAddress).unsigned_leb(line.offset - last.offset);
    table.put(kAdvanceLine).signed_leb(int64_t{line.number} - last.number).put(kAddRow);
    last = line;
  }
  table.put(kAdvanceAddress).unsigned_leb(code.size - last.offset).put(kExtended).unsigned_leb(1).put(kEndSequence);
  return with_length(table);
}

}  // namespace tj::jit::dwarf
