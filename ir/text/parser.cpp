#include "ir/text/parser.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>
#include <set>
#include <string>

namespace tj::ir {
namespace {

constexpr int64_t kMaxId = 1 << 20;

// Instr::name does not own its text.
const char* intern(std::string_view name) {
  static std::set<std::string> names;
  return names.emplace(name).first->c_str();
}

template <size_t kCount>
std::optional<size_t> index_in(const std::array<std::string_view, kCount>& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

// Reads a line from left to right.
class Line {
 public:
  Line(std::string_view text, int number) : text_(text), rest_(text.substr(0, text.find(';'))), number_(number) {}

  [[noreturn]] void fail(const std::string& problem) const {
    throw ParseError("line " + std::to_string(number_) + ": " + problem + " in `" + std::string(text_) + "`");
  }

  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    return rest_.empty() ? '\0' : rest_[0];
  }
  bool sees(std::string_view text) { return peek() != '\0' && rest_.starts_with(text); }
  bool sees_label() { return peek() == 'b' && rest_.size() > 1 && std::isdigit(rest_[1]) != 0; }
  std::optional<Op> sees_address() {
    for (const Op op : {Op::EngineAddress, Op::SharedAddress, Op::ProcessAddress, Op::RequestAddress}) {
      if (sees(info(op).text)) return op;
    }
    return std::nullopt;
  }
  bool sees_value() {
    return sees_address() || sees("%") || sees("frame") || sees("inf") || sees("nan") || std::isdigit(peek()) != 0 ||
           (sees("-") && !sees("->"));
  }
  bool accept(std::string_view text) {
    if (!sees(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void expect(std::string_view text) {
    if (!accept(text)) fail("expected `" + std::string(text) + "`");
  }

  // What comes next, up to a blank or one of `stops`.
  std::string_view word(std::string_view stops = ",:=[]()+-") {
    size_t length = 0;
    while (length < rest_.size() && std::isspace(rest_[length]) == 0 && stops.find(rest_[length]) == stops.npos) {
      ++length;
    }
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  int64_t integer() {
    const bool negative = accept("-");
    const int base = accept("0x") ? 16 : 10;
    uint64_t magnitude = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), magnitude, base);
    if (error != std::errc()) fail("expected a 64-bit integer");
    rest_.remove_prefix(end - rest_.data());
    return static_cast<int64_t>(negative ? -magnitude : magnitude);
  }

  uint32_t id() {
    const int64_t value = integer();
    if (value < 0 || value > kMaxId) fail("a number is out of range");
    return value;
  }

  std::optional<double> real() {
    const std::string text(rest_.substr(0, rest_.find_first_of(" ,]")));
    if (text.find("0x") != text.npos || text.find_first_of(".en") == text.npos) return std::nullopt;
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (*end != '\0') fail("expected a number");
    rest_.remove_prefix(text.size());
    return value;
  }

 private:
  std::string_view text_;
  std::string_view rest_;
  int number_;
};

class Parser {
 public:
  Graph read(std::string_view text) {
    for (int number = 1; !text.empty(); ++number) {
      const size_t end = std::min(text.find('\n'), text.size());
      Line line(text.substr(0, end), number);
      text.remove_prefix(std::min(end + 1, text.size()));
      if (line.peek() == '\0') continue;
      line.sees_label() ? read_label(line) : read_instruction(line);
      if (line.peek() != '\0') line.fail("unexpected `" + std::string(line.word("")) + "`");
    }
    finish();
    return std::move(graph_);
  }

 private:
  BlockId read_block(Line& line) {
    line.expect("b");
    const BlockId id = line.id();
    while (graph_.block_count() <= id) graph_.add_block();
    return id;
  }

  void read_label(Line& line) {
    block_ = read_block(line);
    if (!graph_.block(block_).instrs.empty()) line.fail("the block is defined twice");
    graph_.block(block_).cold = line.accept("cold");
    for (bool more = line.accept("<-"); more; more = line.accept(","))
      predecessors_[block_].push_back(read_block(line));
    line.expect(":");
  }

  // A name gets its instruction when it is first mentioned, which for a phi's input precedes its definition.
  Ref read_name(Line& line) {
    Ref& ref = names_[line.word()];
    if (!ref) ref = graph_.add_instr({}, {});
    return ref;
  }

  Ref read_value(Line& line) {
    if (!line.sees_value()) line.fail("expected a value");
    if (line.accept("%")) return read_name(line);
    if (const std::optional<Op> op = line.sees_address()) {
      line.expect(std::string(info(*op).text) + "(");
      const int64_t target = line.integer();
      line.expect(")");
      return graph_.address(*op, target);
    }
    if (line.accept("frame(")) {
      const int64_t offset = line.integer();
      line.expect(")");
      return graph_.frame_address(offset);
    }
    if (line.accept("frame")) return graph_.frame_address(0);
    if (const std::optional<double> real = line.real()) return graph_.real(*real);
    return graph_.integer(line.integer());
  }

  void read_values(Line& line, Vector<Ref>& values) {
    for (bool more = line.sees_value(); more; more = line.accept(",")) values.push_back(read_value(line));
  }

  static Instr read_mnemonic(Line& line, bool has_result) {
    line.peek();
    const std::string_view word = line.word();
    for (size_t code = 0; code < kOpCount; ++code) {
      Instr instr{.op = static_cast<Op>(code)};
      const OpInfo& op = info(instr.op);
      if (has(instr.op, kFloating) || !word.starts_with(op.text)) continue;
      std::string_view suffix = word.substr(op.text.size());
      if (!suffix.empty() && (suffix[0] != '.' || suffix.size() == 1)) continue;
      if (!suffix.empty()) suffix.remove_prefix(1);
      instr.type = op.result;
      if (has(instr.op, kCompares)) {
        const std::optional<size_t> cond = index_in(kCondNames, suffix);
        if (!cond) line.fail("expected a condition, as in guard.eq");
        instr.cond = static_cast<Cond>(*cond);
      } else if (has_width(instr.op)) {
        const std::optional<size_t> width = index_in(kWidthNames, suffix);
        if (!width) line.fail("expected a width, as in load.i64");
        instr.width = static_cast<Width>(*width);
        if (op.result == Type::Any) instr.type = type_of(instr.width);
      } else if (op.result == Type::Any && suffix == "f64") {
        instr.type = Type::Float;
      } else if (!suffix.empty()) {
        continue;
      }
      if (instr.type == Type::Any) instr.type = has_result ? Type::Int : Type::Void;
      if (has_result && instr.type == Type::Void) line.fail("the op has no result");
      return instr;
    }
    line.fail("unknown op `" + std::string(word) + "`");
  }

  void read_arguments(Line& line, Instr& instr, Vector<Ref>& operands) {
    if (has_width(instr.op)) {
      line.expect("[");
      operands.push_back(read_value(line));
      if (line.accept("+") || line.sees("-")) instr.imm = line.integer();
      line.expect("]");
      if (!line.accept(",")) return;
    } else if (line.accept("@")) {
      if (const std::string_view name = line.word("("); !name.empty()) instr.name = intern(name);
      if (line.accept("(")) {
        instr.imm = line.integer();
        line.expect(")");
      }
    }
    read_values(line, operands);
  }

  SnapshotId read_snapshot(Line& line) {
    const SnapshotId id = line.id();
    if (snapshots_.size() <= id) snapshots_.resize(id + 1);
    if (line.accept("[")) {
      Vector<Ref> values;
      read_values(line, values);
      line.expect("]");
      if (!snapshots_[id].empty() && snapshots_[id] != values) line.fail("the snapshot has other values elsewhere");
      snapshots_[id] = std::move(values);
    }
    return id;
  }

  void read_attributes(Line& line, Instr& instr) {
    for (;;) {
      if (line.accept("flags")) {
        instr.imm = line.integer();
      } else if (line.accept("alias")) {
        instr.alias = line.accept("all") ? kAllMemory : line.integer();
      } else if (line.accept("exit")) {
        instr.snapshot = read_snapshot(line);
      } else if (line.accept("$")) {
        instr.name = intern(line.word(""));
      } else if (line.accept("->")) {
        for (bool more = true; more; more = line.accept(",")) graph_.add_edge(block_, read_block(line));
      } else if (line.accept("cases")) {
        for (bool more = true; more; more = line.accept(",")) graph_.block(block_).cases.push_back(line.id());
      } else {
        return;
      }
    }
  }

  void read_instruction(Line& line) {
    const bool has_result = line.accept("%");
    const Ref ref = has_result ? read_name(line) : graph_.add_instr({}, {});
    if (graph_[ref].block != kNoBlock) line.fail("the value is defined twice");
    if (has_result) line.expect("=");
    Instr instr = read_mnemonic(line, has_result);
    Vector<Ref> operands;
    if (instr.op == Op::Exit) {
      instr.snapshot = read_snapshot(line);
    } else {
      read_arguments(line, instr, operands);
    }
    read_attributes(line, instr);
    instr.operands = graph_.add_refs(operands);
    graph_[ref] = instr;
    graph_.append(block_, ref);
  }

  void finish() {
    for (const auto& [name, ref] : names_) {
      if (graph_[ref].block == kNoBlock) throw ParseError(std::string("%").append(name).append(" is never defined"));
    }
    for (const Vector<Ref>& values : snapshots_) graph_.add_snapshot(values);
    for (const auto& [id, listed] : predecessors_) {
      Vector<BlockId>& actual = graph_.block(id).predecessors;
      if (!std::is_permutation(listed.begin(), listed.end(), actual.begin(), actual.end())) {
        throw ParseError("the predecessors listed for b" + std::to_string(id) + " are not the blocks that go there");
      }
      actual = listed;
    }
  }

  Graph graph_;
  BlockId block_ = 0;
  std::map<std::string_view, Ref> names_;
  std::map<BlockId, Vector<BlockId>> predecessors_;
  Vector<Vector<Ref>> snapshots_;
};

}  // namespace

Graph parse(std::string_view text) { return Parser().read(text); }

}  // namespace tj::ir
