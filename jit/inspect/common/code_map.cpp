#include "jit/inspect/common/code_map.h"

#include <algorithm>

#include "vm/bytecode/text.h"

namespace tj::jit {
namespace {

uint32_t line_of(const Origin& origin) { return origin.profile->code.decode(origin.index).line; }

class FrameFinder {
 public:
  FrameFinder(std::span<const Provenance> provenance, std::vector<CodeMap::Frame>& frames)
      : provenance_(provenance), frames_(frames) {}

  // A call that is lowered twice, as in a peeled loop, has one frame.
  uint32_t frame_of(const Origin& origin) {
    const bool is_inlined = origin.caller != 0;
    const uint32_t caller = is_inlined ? frame_of(provenance_[origin.caller]) : 0;
    const uint32_t call_line = is_inlined ? line_of(provenance_[origin.caller]) : 0;
    const auto [found, is_new] = numbers_.try_emplace({origin.profile, caller, call_line}, frames_.size());
    const vm::Code& code = origin.profile->code;
    if (is_new) frames_.push_back({vm::printable(code.name()), vm::printable(code.file()), caller, call_line});
    return found->second;
  }

 private:
  std::span<const Provenance> provenance_;
  std::vector<CodeMap::Frame>& frames_;
  std::map<std::tuple<const Profile*, uint32_t, uint32_t>, uint32_t> numbers_;
};

}  // namespace

std::string symbol_name(std::string_view function, std::string_view file, uint32_t line) {
  return vm::printable(function) + " " + vm::printable(file) + ":" + std::to_string(line);
}

std::string symbol_name(const Root& root) {
  const vm::Code& code = root.profile->code;
  return symbol_name(code.name(), code.file(), code.decode(root.start).line);
}

CodeMap CodeMap::of(const Root& root, const MachineCode& code, std::span<const Provenance> provenance) {
  CodeMap map{code.start, code.size, symbol_name(root)};
  FrameFinder finder(provenance, map.frames);
  for (const CodeOrigin& span : code.origins) {
    const Origin& origin = provenance[span.origin];
    const Line line{span.offset, finder.frame_of(origin), line_of(origin)};
    const bool is_new =
        map.lines.empty() || map.lines.back().frame != line.frame || map.lines.back().number != line.number;
    if (is_new && line.offset < code.size) map.lines.push_back(line);
  }
  return map;
}

CodeMap CodeMap::of(const RoutineFrame& routine) {
  return {routine.start, static_cast<uint32_t>(routine.end - routine.start), routine.name};
}

std::vector<CodeMap::Piece> CodeMap::pieces() const {
  if (lines.empty()) return {{0, size, {}, {}}};
  std::vector<Piece> all;
  for (auto first = lines.begin(); first != lines.end();) {
    const auto next = std::find_if(first, lines.end(), [&](const Line& line) { return line.frame != first->frame; });
    Piece piece{first->offset, next != lines.end() ? next->offset : size, {first, next}, {}};
    for (uint32_t frame = first->frame; frame != 0; frame = frames[frame].caller)
      piece.inlined.insert(piece.inlined.begin(), frame);
    all.push_back(std::move(piece));
    first = next;
  }
  return all;
}

}  // namespace tj::jit
