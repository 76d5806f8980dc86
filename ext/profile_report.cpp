#include "ext/profile_report.h"

#include <algorithm>

#include "jit/inspect/common/owners.h"
#include "jit/inspect/sampler/time_profile.h"
#include "vm/layout/zend.h"

extern "C" {
#include <ext/standard/url.h>
}

namespace tj::ext {
namespace {

using jit::time_profile;

constexpr size_t kMostRegions = 12;

// A handle on an array that its parent owns.
class Node {
 public:
  explicit Node(zval* array) : array_(Z_ARR_P(array)) {}

  template <typename Value>
  Node set(std::string_view key, const Value& value) {
    zval member = make(value);
    zend_hash_str_update(array_, key.data(), key.size(), &member);
    return *this;
  }
  template <typename Value>
  void push(const Value& value) {
    zval member = make(value);
    zend_hash_next_index_insert(array_, &member);
  }
  Node child(std::string_view key) {
    zval member = make_array();
    return Node(zend_hash_str_update(array_, key.data(), key.size(), &member));
  }
  Node next_child() {
    zval member = make_array();
    return Node(zend_hash_next_index_insert(array_, &member));
  }

  Node set_time(const jit::Tally& time) {
    return set("samples", time.samples).set("seconds", static_cast<double>(time.nanoseconds) / 1e9);
  }
  // JSON cannot hold every file's name, and the reader has to open the file.
  Node set_file(std::string_view file) {
    zend_string* encoded = php_raw_url_encode(file.data(), file.size());
    set("file", std::string_view(ZSTR_VAL(encoded), ZSTR_LEN(encoded)));
    zend_string_release(encoded);
    return *this;
  }

 private:
  static zval make_array() {
    zval array;
    array_init(&array);
    return array;
  }
  template <typename Value>
  static zval make(const Value& value) {
    zval result;
    if constexpr (std::is_same_v<Value, bool>) {
      ZVAL_BOOL(&result, value);
    } else if constexpr (std::is_integral_v<Value>) {
      ZVAL_LONG(&result, static_cast<zend_long>(value));
    } else if constexpr (std::is_floating_point_v<Value>) {
      ZVAL_DOUBLE(&result, value);
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      const std::string_view text = value;
      ZVAL_STRINGL_FAST(&result, text.data(), text.size());
    } else {
      result = make_array();
      for (const auto& item : value) Node(&result).push(item);
    }
    return result;
  }

  zend_array* array_;
};

void describe(const jit::LineProfile& line, Node node) {
  Node time = node.child("time");
  for (const auto& [use, tally] : line.time) {
    time.next_child()
        .set("activity", jit::kActivityNames[static_cast<size_t>(use.first)])
        .set("detail", use.second)
        .set_time(tally);
  }
  Node exits = node.child("exits");
  for (size_t kind = 0; kind < jit::kExitKinds; ++kind) {
    if (line.exits[kind] != 0) exits.next_child().set("kind", jit::kExitKindNames[kind]).set("count", line.exits[kind]);
  }
  Node facts = node.child("facts");
  for (const jit::SiteFact& fact : line.facts) {
    facts.next_child()
        .set("kind", jit::SiteFact::kKindNames[static_cast<size_t>(fact.kind)])
        .set("subject", fact.subject)
        .set("values", fact.values)
        .set("before", fact.before);
  }
}

void describe_functions(Node functions) {
  for (const auto& [function, lines] : time_profile()->functions()) {
    if (std::ranges::all_of(lines, [](const auto& entry) { return entry.second.time.empty(); })) continue;
    Node node = functions.next_child().set("name", function.name).set_file(function.file);
    Node list = node.set("line", function.first_line).child("lines");
    for (const auto& [number, line] : lines) {
      if (!line.time.empty() || !line.facts.empty() || line.exits != decltype(line.exits){})
        describe(line, list.next_child().set("line", number));
    }
  }
}

// A stack names its functions by their places in `stack_functions`, since most are in many stacks.
void describe_stacks(Node profile) {
  Node functions = profile.child("stack_functions");
  Node stacks = profile.child("stacks");
  std::map<const jit::FunctionKey*, size_t> places;
  for (const auto& [stack, time] : time_profile()->stacks()) {
    Node list = stacks.next_child().set_time(time).child("functions");
    for (const jit::FunctionKey* function : stack) {
      const auto [place, is_new] = places.try_emplace(function, places.size());
      if (is_new)
        functions.next_child().set("name", function->name).set_file(function->file).set("line", function->first_line);
      list.push(place->second);
    }
  }
}

void describe(const jit::Listing& listing, Node node) {
  Node blocks = node.set("assembly", listing.assembly).child("blocks");
  for (const jit::Listing::Block& block : listing.blocks) {
    Node entry = blocks.next_child().set("id", block.id).set("cold", block.is_cold).set_time(listing.time[block.id]);
    Node instructions = entry.set("successors", block.successors).child("instructions");
    for (const auto& [text, file, line] : block.instructions)
      instructions.next_child().set("text", text).set_file(file).set("line", line);
  }
}

const char* name_of(jit::RootKind kind) {
  if (kind == jit::RootKind::Loop) return "loop";
  if (kind == jit::RootKind::Prologue) return "prologue";
  return kind == jit::RootKind::Resume ? "resume" : "function";
}

void describe_hottest_regions(Node list) {
  std::vector<const decltype(time_profile()->regions)::value_type*> regions;
  for (const auto& entry : time_profile()->regions) regions.push_back(&entry);
  std::ranges::sort(regions, std::greater(), [](const auto* entry) { return entry->second.time.nanoseconds; });
  regions.resize(std::min(regions.size(), kMostRegions));
  for (const auto* entry : regions) {
    const auto& [function, line, kind] = entry->first;
    const jit::RegionProfile& region = entry->second;
    Node node = list.next_child().set("function", function.name).set_file(function.file).set("line", line);
    node.set("kind", name_of(kind)).set("compilations", region.compilations).set("code_bytes", region.code_bytes);
    describe(region.listing ? *region.listing : jit::Listing{}, node.set_time(region.time));
  }
}

}  // namespace

void add_profile_totals(zval* status) {
  if (time_profile() == nullptr) return;
  Node totals = Node(status).child(kProfileKey).child("totals");
  for (size_t activity = 0; activity < jit::kActivityNames.size(); ++activity)
    totals.child(jit::kActivityNames[activity]).set_time(time_profile()->totals()[activity]);
}

void finish_profile(zval* status) {
  if (time_profile() == nullptr) return;
  // The script's limit is still in force, and running into it now would lose the whole file.
  zend_set_memory_limit(SIZE_MAX);
  add_profile_totals(status);
  Node profile(zend_hash_str_find(Z_ARR_P(status), ZEND_STRL(kProfileKey)));
  describe_functions(profile.child("functions"));
  describe_hottest_regions(profile.child("regions"));
  describe_stacks(profile);
  profile.set("watched_seconds", time_profile()->watched_seconds());
}

}  // namespace tj::ext
