#include "ext/ini.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "ext/activation.h"
#include "ext/ini_values.h"
#include "ext/owners.h"
#include "ext/stats_file.h"
#include "jit/runtime/runtime.h"
#include "vm/hooks/hooks.h"
#include "vm/layout/zend.h"

namespace tj::ext {
namespace {

using jit::Settings;
using jit::settings;

constexpr int64_t kMaxThreshold = INT32_MAX;
constexpr int64_t kMinBufferSize = int64_t{64} << 10;
constexpr int64_t kMaxBufferSize = int64_t{1} << 30;

// In the order of the bits of jit::DumpFlags.
constexpr std::string_view kDumpWords[] = {"regions", "trace", "ir", "regs", "asm"};
static_assert(jit::kDumpRegions == 1 && jit::kDumpTrace == 2 && jit::kDumpIr == 4 && jit::kDumpRegs == 8 &&
              jit::kDumpAsm == 16);

template <typename Field, typename Value>
bool store(Field& field, const std::optional<Value>& value) {
  if (value) field = static_cast<Field>(*value);
  return value.has_value();
}

bool set_enable(std::string_view text) {
  const std::optional<bool> wanted = parse_switch(text);
  if (wanted) set_wanted(*wanted);
  return wanted.has_value();
}

template <uint32_t Settings::*kField>
bool set_threshold(std::string_view text) {
  if (!store(settings().*kField, parse_integer(text, 1, kMaxThreshold))) return false;
  vm::set_thresholds(settings().hot_loop, settings().hot_func);
  return true;
}

template <uint64_t Settings::*kField>
bool set_number_or_off(std::string_view text) {
  return store(settings().*kField, parse_integer(means_off(text) ? "0" : text, 0, INT64_MAX));
}

bool set_buffer_size(std::string_view text) {
  return store(settings().buffer_size, parse_size(text, kMinBufferSize, kMaxBufferSize));
}

bool set_perf(std::string_view text) {
  constexpr std::string_view kModes[] = {"map", "jitdump"};
  return store(settings().perf, parse_mode(text, kModes));
}

bool set_profile(std::string_view text) {
  constexpr std::string_view kModes[] = {"lines", "full"};
  return store(settings().profile, parse_mode(text, kModes));
}

bool set_share(std::string_view text) { return store(settings().share, parse_switch(text)); }
bool set_huge_pages(std::string_view text) { return store(settings().huge_pages, parse_switch(text)); }
bool set_gdb(std::string_view text) { return store(settings().gdb, parse_switch(text)); }

bool set_dump(std::string_view text) { return store(settings().dump, parse_word_set(text, kDumpWords)); }

bool set_stats_file(std::string_view text) {
  if (!set_stats_path(means_off(text) ? "" : trim(text))) return false;
  settings().has_stats_file = !means_off(text);
  return true;
}

bool set_cache_dir(std::string_view text) {
  if (text.find('\0') != text.npos) return false;
  std::string& folder = *settings().cache_dir;
  folder = means_off(text) ? "" : trim(text);
  // A script may change the working directory.
  if (char start[PATH_MAX]; !folder.empty() && folder.front() != '/' && getcwd(start, sizeof start) != nullptr)
    folder = start + ("/" + folder);
  return true;
}

bool set_verify(std::string_view text) { return store(settings().verify, parse_switch(text)); }

bool set_count_oplines(std::string_view text) { return store(settings().count_oplines, parse_switch(text)); }

bool set_max_traces(std::string_view text) {
  const bool no_limit = means_off(text) && trim(text) != "0";
  return store(settings().max_traces, parse_integer(no_limit ? "-1" : text, -1, INT64_MAX));
}

bool set_disabled_passes(std::string_view text) {
  return store(settings().disabled_passes, parse_word_set(text, jit::pass_names()));
}

bool set_exclude(std::string_view text) {
  if (text.find('\0') != text.npos) return false;
  const std::vector<std::string_view> patterns = split_list(means_off(text) ? "" : text);
  settings().exclude.assign(patterns.begin(), patterns.end());
  return true;
}

std::string describe_list(std::span<const std::string_view> words) {
  std::string text = "a comma-separated list of";
  for (const std::string_view word : words) text.append(word == words.front() ? " " : ", ").append(word);
  return text;
}

std::string format_size(size_t bytes) {
  constexpr size_t kMebibyte = size_t{1} << 20;
  return bytes % kMebibyte == 0 ? std::to_string(bytes / kMebibyte) + "M" : std::to_string(bytes);
}

std::vector<Option> describe_options() {
  using std::to_string;
  const Settings defaults;
  const std::string threshold = "an integer from 1 to " + to_string(kMaxThreshold);
  return {
      {"tracejit.enable", ZEND_INI_ALL, "1", set_enable, "on or off"},
      {"tracejit.hot_loop", ZEND_INI_ALL, to_string(defaults.hot_loop), set_threshold<&Settings::hot_loop>, threshold,
       &Settings::has_own_hot_loop},
      {"tracejit.hot_func", ZEND_INI_ALL, to_string(defaults.hot_func), set_threshold<&Settings::hot_func>, threshold,
       &Settings::has_own_hot_func},
      {"tracejit.hot_side_exit", ZEND_INI_ALL, to_string(defaults.hot_side_exit),
       set_threshold<&Settings::hot_side_exit>, threshold, &Settings::has_own_hot_side_exit},
      {"tracejit.buffer_size", ZEND_INI_SYSTEM, format_size(defaults.buffer_size), set_buffer_size,
       "a size from 64K to 1G"},
      {"tracejit.cache_dir", ZEND_INI_SYSTEM, "", set_cache_dir, "the path of a folder, or off"},
      {"tracejit.share", ZEND_INI_SYSTEM, "1", set_share, "on or off"},
      {"tracejit.huge_pages", ZEND_INI_SYSTEM, "1", set_huge_pages, "on or off"},
      {"tracejit.perf", ZEND_INI_SYSTEM, "", set_perf, "jitdump, map or off"},
      {"tracejit.gdb", ZEND_INI_SYSTEM, "0", set_gdb, "on or off"},
      {"tracejit.dump", ZEND_INI_SYSTEM, "", set_dump, describe_list(kDumpWords)},
      {"tracejit.stats_file", ZEND_INI_SYSTEM, "", set_stats_file,
       "a path, in which % is followed by p (the process id) or %"},
      {"tracejit.profile", ZEND_INI_SYSTEM, "lines", set_profile, "lines, full or off"},
      {"tracejit.verify", ZEND_INI_ALL, defaults.verify ? "1" : "0", set_verify, "on or off"},
      {"tracejit.count_oplines", ZEND_INI_SYSTEM, "0", set_count_oplines, "on or off"},
      {"tracejit.stress_exits", ZEND_INI_ALL, to_string(defaults.stress_exits),
       set_number_or_off<&Settings::stress_exits>, "a positive integer as the seed, or 0 for off"},
      {"tracejit.max_traces", ZEND_INI_ALL, to_string(defaults.max_traces), set_max_traces,
       "an integer from 0 up, or -1 for no limit"},
      {"tracejit.skip_traces", ZEND_INI_ALL, to_string(defaults.skip_traces), set_number_or_off<&Settings::skip_traces>,
       "an integer from 0 up"},
      {"tracejit.disable_passes", ZEND_INI_ALL, "", set_disabled_passes, describe_list(jit::pass_names())},
      {"tracejit.exclude", ZEND_INI_ALL, "", set_exclude, "a comma-separated list of file or function patterns"},
  };
}

// The engine sets a default, and goes back to one, as it sets any other value.
bool is_users_default(const zend_ini_entry& entry, int stage) {
  const bool goes_back = stage == ZEND_INI_STAGE_STARTUP || stage == ZEND_INI_STAGE_DEACTIVATE;
  return !goes_back || zend_get_configuration_directive(entry.name) != nullptr;
}

uint32_t bit_of(const Option& option) { return 1U << (&option - process().ini.options.data()); }

// Tools that restart PHP, or run a test in a process of its own, pass on all that ini_get_all() shows. The defaults in
// such a copy are nobody's choice.
bool are_settings_copied() {
  return std::ranges::all_of(process().ini.options, [](const Option& option) {
    return option.level != ZEND_INI_ALL || (settings().given_options & bit_of(option)) != 0;
  });
}

void note_choice(const zend_ini_entry& entry, const Option& option, const zend_string* value, int stage) {
  const auto mark = [&](uint32_t& bits, bool is_set) {
    bits = (bits & ~bit_of(option)) | (is_set ? bit_of(option) : 0);
  };
  const bool is_changed = !zend_string_equals_cstr(value, option.default_value.data(), option.default_value.size());
  mark(settings().changed_options, is_changed);
  mark(settings().given_options, is_changed || is_users_default(entry, stage));
  const uint32_t chosen = are_settings_copied() ? settings().changed_options : settings().given_options;
  for (const Option& each : process().ini.options) {
    if (each.is_set_by_user != nullptr) settings().*each.is_set_by_user = (chosen & bit_of(each)) != 0;
  }
}

int on_modify(zend_ini_entry* entry, zend_string* value, void* argument, void*, void*, int stage) {
  const Option& option = *static_cast<const Option*>(argument);
  if (!value) value = ZSTR_EMPTY_ALLOC();
  if (option.set({ZSTR_VAL(value), ZSTR_LEN(value)})) {
    note_choice(*entry, option, value, stage);
    return SUCCESS;
  }
  zend_error(E_WARNING, "Invalid value \"%s\" for %s: it accepts %s", ZSTR_VAL(value), option.name,
             option.accepts.c_str());
  return FAILURE;
}

}  // namespace

void register_ini_options(int module_number, int module_type) {
  auto& [options, definitions] = process().ini;
  options = describe_options();
  definitions.assign(options.size() + 1, {});  // the last one ends the list
  for (size_t index = 0; index < options.size(); ++index) {
    Option& option = options[index];
    zend_ini_entry_def& definition = definitions[index];
    definition.name = option.name;
    definition.name_length = std::strlen(option.name);
    definition.value = option.default_value.c_str();
    definition.value_length = option.default_value.size();
    definition.modifiable = option.level;
    definition.on_modify = on_modify;
    definition.mh_arg1 = &option;
  }
  zend_register_ini_entries_ex(definitions.data(), module_number, module_type);
}

}  // namespace tj::ext
