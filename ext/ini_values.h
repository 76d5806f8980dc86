// Parsers for ini values. Each ignores case, and spaces and quotes around the value, and is empty for a bad one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tj::ext {

std::string_view trim(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

// "off" and its synonyms, which PHP's ini parser turns into an empty string but ini_set() does not.
bool means_off(std::string_view text);
std::optional<bool> parse_switch(std::string_view text);
std::optional<int64_t> parse_integer(std::string_view text, int64_t least, int64_t most);
// Bytes, with an optional K, M or G.
std::optional<int64_t> parse_size(std::string_view text, int64_t least, int64_t most);
// 0 for off, and i + 1 for modes[i].
std::optional<size_t> parse_mode(std::string_view text, std::span<const std::string_view> modes);
// Comma-separated, without the empty items.
std::vector<std::string_view> split_list(std::string_view text);
// Bit i is set if the list has words[i].
std::optional<uint64_t> parse_word_set(std::string_view text, std::span<const std::string_view> words);

}  // namespace tj::ext
