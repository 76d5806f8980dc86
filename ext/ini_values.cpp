#include "ext/ini_values.h"

#include <algorithm>
#include <charconv>

namespace tj::ext {
namespace {

// Not std::tolower, which follows the script's locale.
char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

std::optional<size_t> find_word(std::string_view text, std::span<const std::string_view> words) {
  for (size_t index = 0; index < words.size(); ++index) {
    if (equals_ignoring_case(text, words[index])) return index;
  }
  return std::nullopt;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kPadding = " \t\r\n\"'";
  const size_t first = text.find_first_not_of(kPadding);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kPadding) - first + 1);
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return lower(x) == lower(y); });
}

bool means_off(std::string_view text) {
  constexpr std::string_view kWords[] = {"", "0", "off", "no", "false", "none", "null"};
  return find_word(trim(text), kWords).has_value();
}

std::optional<bool> parse_switch(std::string_view text) {
  constexpr std::string_view kOnWords[] = {"1", "on", "yes", "true"};
  if (find_word(trim(text), kOnWords)) return true;
  if (means_off(text)) return false;
  return std::nullopt;
}

std::optional<int64_t> parse_integer(std::string_view text, int64_t least, int64_t most) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) return std::nullopt;
  return value;
}

std::optional<int64_t> parse_size(std::string_view text, int64_t least, int64_t most) {
  text = trim(text);
  int shift = 0;
  if (const size_t unit = text.empty() ? text.npos : std::string_view("kmg").find(lower(text.back()));
      unit != text.npos) {
    shift = 10 * static_cast<int>(unit + 1);
    text.remove_suffix(1);
  }
  const std::optional<int64_t> units = parse_integer(text, 0, most >> shift);
  if (!units || (*units << shift) < least) return std::nullopt;
  return *units << shift;
}

std::optional<size_t> parse_mode(std::string_view text, std::span<const std::string_view> modes) {
  if (means_off(text)) return 0;
  const std::optional<size_t> index = find_word(trim(text), modes);
  return index ? std::optional(*index + 1) : std::nullopt;
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    if (const std::string_view item = trim(text.substr(start, end - start)); !item.empty()) items.push_back(item);
    start = end + 1;
  }
  return items;
}

std::optional<uint64_t> parse_word_set(std::string_view text, std::span<const std::string_view> words) {
  if (means_off(text)) return 0;
  uint64_t set = 0;
  for (const std::string_view item : split_list(text)) {
    const std::optional<size_t> index = find_word(item, words);
    if (!index) return std::nullopt;
    set |= uint64_t{1} << *index;
  }
  return set;
}

}  // namespace tj::ext
