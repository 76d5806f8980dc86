// preg_match(), and the groups that it makes.
#include <algorithm>
#include <array>
#include <string_view>

#include "vm/helpers/arrays.h"
#include "vm/helpers/matcher.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/string_bytes.h"

namespace tj::vm {
namespace {

// Whether the value has only strings and ints, as the groups of an earlier match do.
bool is_plain_text(const Zval* value, int depth) {
  if (!Z_REFCOUNTED_P(value) || Z_TYPE_P(value) == IS_STRING) return true;
  if (Z_TYPE_P(value) != IS_ARRAY || depth == 0 || HT_HAS_ITERATORS(Z_ARR_P(value))) return false;
  const Zval* element = nullptr;
  ZEND_HASH_FOREACH_VAL(Z_ARR_P(value), element) {
    if (Z_REFCOUNTED_P(element) && Z_TYPE_P(element) != IS_STRING && !is_plain_text(element, depth - 1)) return false;
  }
  ZEND_HASH_FOREACH_END();
  return true;
}

// Such a value is in no cycle, so the collector need not hear of it.
void release_plain_text(const Zval* value) {
  if (!Z_REFCOUNTED_P(value) || GC_DELREF(Z_COUNTED_P(value)) != 0) return;
  if (Z_TYPE_P(value) == IS_STRING) return deallocate(Z_STR_P(value));
  Array* array = Z_ARR_P(value);
  GC_REMOVE_FROM_BUFFER(array);
  String* name = nullptr;
  const Zval* element = nullptr;
  ZEND_HASH_FOREACH_STR_KEY_VAL(array, name, element) {
    if (Z_REFCOUNTED_P(element)) release_plain_text(element);
    if (name != nullptr) release_string(name);
  }
  ZEND_HASH_FOREACH_END();
  if (HT_IS_INITIALIZED(array)) deallocate(HT_GET_DATA_ADDR(array));
  deallocate_fixed(array);
}

void make_group(const Matcher& matcher, size_t group, bool with_offset, Zval* value) {
  const std::string_view text = matcher.text(group);
  if (!with_offset) {
    ZVAL_STR(value, piece_of(text.data(), text.size()));
  } else if (matcher.took_part(group)) {
    ZVAL_ARR(value, new_packed_array(2));
    ZVAL_STR(add_to_list(Z_ARR_P(value)), piece_of(text.data(), text.size()));
    ZVAL_LONG(add_to_list(Z_ARR_P(value)), static_cast<zend_long>(matcher.start(group)));
  } else {
    ZVAL_COPY(value, &PCRE_G(unmatched_empty_pair));
  }
}

// Each has a count for the caller.
using GroupNames = std::array<String*, kMostGroups>;

// Gives whether any of the first groups has a name.
bool find_names(const Matcher& matcher, uint32_t name_count, uint32_t group_count, GroupNames& names) {
  if (kEngineKeepsNames) {
    String* const* kept = matcher.kept_names(name_count);
    std::transform(kept, kept + group_count, names.begin(),
                   [](String* name) { return name != nullptr ? zend_string_copy(name) : nullptr; });
  } else {
    std::fill_n(names.begin(), group_count, nullptr);
    const auto* entry = matcher.fact<const char*>(PCRE2_INFO_NAMETABLE);
    const auto entry_bytes = matcher.fact<uint32_t>(PCRE2_INFO_NAMEENTRYSIZE);
    for (uint32_t left = name_count; left != 0; --left, entry += entry_bytes) {
      if (const uint8_t group = entry[1]; group < group_count)
        names[group] = new_string(entry + 2, std::strlen(entry + 2));
    }
  }
  return std::count(names.begin(), names.begin() + group_count, nullptr) != group_count;
}

// A name comes before its group's number. Of several groups with one name, the last that took part has it.
Array* name_groups(const Matcher& matcher, Array* list, uint32_t name_count) {
  GroupNames names;
  if (!find_names(matcher, name_count, list->nNumUsed, names)) return list;
  Array* table = new_hash_array(list->nNumUsed + name_count);
  for (uint32_t group = 0; group < list->nNumUsed; ++group) {
    const Zval* value = list->arPacked + group;
    if (names[group] != nullptr) {
      Zval* named = reserve_name(table, names[group]);
      release_string(names[group]);
      if (Z_ISNULL_P(named) || matcher.took_part(group)) {
        Z_TRY_DELREF_P(named);
        ZVAL_COPY(named, value);
      }
    }
    ZVAL_COPY_VALUE(add_bucket(table, group, nullptr), value);
  }
  table->nNextFreeElement = list->nNumUsed;
  deallocate(HT_GET_DATA_ADDR(list));
  deallocate_fixed(list);
  return table;
}

void add_mark(Array* groups, const char* mark) {
  constexpr std::string_view kKey = "MARK";
  String* key = new_string(kKey.data(), kKey.size());
  ZVAL_STRING(reserve_name(groups, key), mark);
  release_string(key);
}

// Gives null if only the engine can make them.
Array* make_groups(const Matcher& matcher, size_t count, bool with_offsets, uint32_t name_count) {
  if (count == 0) return new_small_array();
  // Versions differ in what they make of a group that has the mark's key as its name.
  if (name_count != 0 && matcher.mark() != nullptr) return nullptr;
  size_t bytes = 0;
  for (size_t group = 0; group < count; ++group) {
    bytes += matcher.text(group).size();
    // The engine makes that pair once in a request.
    if (with_offsets && !matcher.took_part(group) && Z_ISUNDEF(PCRE_G(unmatched_empty_pair))) return nullptr;
  }
  if (!may_allocate(bytes)) return nullptr;
  Array* groups = new_packed_array(count);
  for (size_t group = 0; group < count; ++group) make_group(matcher, group, with_offsets, add_to_list(groups));
  if (name_count != 0) groups = name_groups(matcher, groups, name_count);
  if (const char* mark = matcher.mark()) add_mark(groups, mark);
  return groups;
}

}  // namespace

uint64_t match_pattern(const Zval* arguments, uint64_t count, Zval* result) {
  if (count < 2 || count > 5) return 0;
  const auto number = [&](uint64_t index) -> zend_long {
    if (index >= count) return 0;
    return Z_TYPE(arguments[index]) == IS_LONG ? Z_LVAL(arguments[index]) : -1;
  };
  const zend_long flags = number(3);
  const auto offset = static_cast<size_t>(number(4));
  Zval* variable = count > 2 && Z_ISREF(arguments[2]) ? Z_REFVAL(arguments[2]) : nullptr;
  if ((flags & ~kOffsetCapture) != 0 ||
      (count > 2 &&
       (variable == nullptr || ZEND_REF_HAS_TYPE_SOURCES(Z_REF(arguments[2])) || !is_plain_text(variable, 2))))
    return 0;
  Matcher matcher(arguments[0], arguments[1]);
  if (!matcher || offset > Z_STRLEN(arguments[1])) return 0;
  const uint32_t name_count = variable != nullptr ? matcher.fact<uint32_t>(PCRE2_INFO_NAMECOUNT) : 0;
  if (kEngineKeepsNames && name_count != 0 && matcher.kept_names(name_count) == nullptr) return 0;
  const int found = matcher.find_first(offset);
  if (found < 0) return 0;
  if (variable != nullptr) {
    Array* groups = make_groups(matcher, found, flags != 0, name_count);
    if (groups == nullptr) return 0;
    release_plain_text(variable);
    ZVAL_ARR(variable, groups);
  }
  PCRE_G(error_code) = PHP_PCRE_NO_ERROR;
  ZVAL_LONG(result, found != 0 ? 1 : 0);
  return 1;
}

}  // namespace tj::vm
