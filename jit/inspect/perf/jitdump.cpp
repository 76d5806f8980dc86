#include "jit/inspect/perf/jitdump.h"

#include <elf.h>
#include <unistd.h>

#include <ctime>

namespace tj::jit::jitdump {
namespace {

constexpr uint32_t kMagic = 0x4a695444, kVersion = 1, kHeaderBytes = 40, kRecordHeaderBytes = 16;
constexpr uint32_t kCodeLoad = 0, kDebugInfo = 2;

// The clock of `perf record -k mono`. The time is what lets later code take the same address.
uint64_t timestamp() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

uint32_t process_id() { return getpid(); }

void add_record(Bytes& file, uint32_t kind, const Bytes& payload) {
  file.put(kind, kRecordHeaderBytes + payload.size(), timestamp()).raw(payload.view());
}

Bytes debug_info(const CodeMap& code, const CodeMap::Piece& piece) {
  Bytes payload;
  payload.put(code.start + piece.begin, uint64_t{piece.lines.size() + 1});
  const auto add_entry = [&](uint32_t offset, const CodeMap::Line& line) {
    payload.put(code.start + offset, line.number, uint32_t{0}).text(code.frames[line.frame].file);
  };
  for (const CodeMap::Line& line : piece.lines) add_entry(line.offset, line);
  // perf ends its line table at the last entry's address.
  add_entry(piece.end, piece.lines.back());
  return payload.pad_to(8);
}

// No padding may follow, since perf takes the code from the record's end.
Bytes code_load(const CodeMap& code, const CodeMap::Piece& piece, uint64_t number) {
  std::string name = code.name;
  for (const uint32_t frame : piece.inlined) name += "->" + code.frames[frame].function;
  const uint8_t* start = code.start + piece.begin;
  const uint64_t size = piece.end - piece.begin;
  Bytes payload;
  payload.put(process_id(), static_cast<uint32_t>(gettid()), start, start, size, number);
  return payload.text(name).raw({reinterpret_cast<const char*>(start), size});
}

}  // namespace

Bytes header() {
  return Bytes().put(kMagic, kVersion, kHeaderBytes, uint32_t{frame_convention().elf_machine}, uint32_t{0},
                     process_id(), timestamp(), uint64_t{0});
}

Bytes records(const CodeMap& code, uint64_t& loads) {
  Bytes file;
  for (const CodeMap::Piece& piece : code.pieces()) {
    if (!piece.lines.empty()) add_record(file, kDebugInfo, debug_info(code, piece));
    add_record(file, kCodeLoad, code_load(code, piece, loads++));
  }
  return file;
}

}  // namespace tj::jit::jitdump
