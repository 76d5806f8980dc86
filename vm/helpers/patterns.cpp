// preg_match() and preg_replace(), for patterns that the engine has already had compiled to machine code.
//
// They use the engine's own match context, so PCRE's limits hold. Any error is left to the engine, which meets it too.
#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "vm/helpers/arrays.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/string_bytes.h"
#include "vm/helpers/tables.h"

extern "C" {
#include <zend_smart_str.h>
#include <ext/pcre/php_pcre.h>
#include <ext/standard/basic_functions.h>
}

namespace tj::vm {
namespace {

// The engine keeps one block of match data for up to this many.
constexpr uint32_t kMostGroups = 32;

bool has_only_ascii(const String* text) {
  const size_t whole = ZSTR_LEN(text) & ~size_t{7};
  uint64_t all_bits = keep_bytes(word_at(text, whole), ZSTR_LEN(text) - whole);
  for (size_t offset = 0; offset < whole; offset += 8) all_bits |= word_at(text, offset);
  return (all_bits & 0x8080808080808080) == 0;
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// Under a locale, the key has that name before the pattern. The engine makes and hashes it for every call.
const Bucket* find_in_cache(const String* pattern) {
  const Array* cache = &PCRE_G(pcre_cache);
  const String* locale = BG(ctype_string);
  return locale == nullptr ? find_bucket(cache, pattern, ensure_hash(pattern)) : find_joined(cache, locale, pattern);
}

// From PHP 8.4 on, the engine keeps a pattern's names for the request, which shows in their counts.
constexpr bool kEngineKeepsNames = PHP_VERSION_ID >= 80400;

// The start of such an engine's private entry.
struct EntryWithNames {
  const pcre2_code* code;
  String* const* names;  // by group; null until the request has needed them
  uint32_t options;
  uint32_t name_count;
  uint32_t capture_count;
};

// One pattern at work on one subject.
class Matcher {
 public:
  Matcher(const Zval& pattern, const Zval& subject) : subject_(Z_STR(subject)) {
    if (Z_TYPE(pattern) != IS_STRING || Z_TYPE(subject) != IS_STRING) return;
    const Bucket* entry = find_in_cache(Z_STR(pattern));
    if (entry == nullptr) return;
    entry_ = Z_PTR(entry->val);
    code_ = php_pcre_pce_re(static_cast<pcre_cache_entry*>(entry_));
    const auto captures = fact<uint32_t>(PCRE2_INFO_CAPTURECOUNT);
    if (captures >= kMostGroups || fact<size_t>(PCRE2_INFO_JITSIZE) == 0) return;
    is_utf8_ = (fact<uint32_t>(PCRE2_INFO_ARGOPTIONS) & PCRE2_UTF) != 0;
    data_ = php_pcre_create_match_data(std::max(captures, 1U), code_);
  }
  Matcher(const Matcher&) = delete;
  ~Matcher() {
    if (data_ != nullptr) php_pcre_free_match_data(data_);
  }

  explicit operator bool() const { return data_ != nullptr; }

  template <typename Fact>
  Fact fact(uint32_t what) const {
    Fact answer{};
    pcre2_pattern_info(code_, what, static_cast<void*>(&answer));
    return answer;
  }

  // Null too if the entry is not laid out as expected.
  String* const* kept_names(uint32_t name_count) const {
    const auto* entry = static_cast<const EntryWithNames*>(entry_);
    const bool is_as_expected = entry->code == code_ && entry->name_count == name_count &&
                                entry->capture_count == fact<uint32_t>(PCRE2_INFO_CAPTURECOUNT);
    return is_as_expected ? entry->names : nullptr;
  }

  // These three give the number of groups up to the last that took part; 0 for no match, and -1 for anything else.
  int find_first(size_t offset) {
    if (!is_utf8_ || (is_valid_utf8() && !continues_character(ZSTR_VAL(subject_)[offset]))) return find_next(offset);
    const int groups = find_with(offset, 0);
    if (groups >= 0 && offset == 0) note_valid_utf8();
    return groups;
  }
  int find_next(size_t offset) {
#ifdef HAVE_PCRE_JIT_SUPPORT
    return outcome(
        pcre2_jit_match(code_, bytes(), ZSTR_LEN(subject_), offset, PCRE2_NO_UTF_CHECK, data_, php_pcre_mctx()));
#else
    return find_with(offset, PCRE2_NO_UTF_CHECK);
#endif
  }
  // After an empty match, a longer one at the same place comes first.
  int find_after_empty(size_t offset) {
    const int groups = find_with(offset, PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY_ATSTART | PCRE2_ANCHORED);
    if (groups != 0 || offset == ZSTR_LEN(subject_)) return groups;
    for (++offset; is_utf8_ && continues_character(ZSTR_VAL(subject_)[offset]);) ++offset;
    return find_next(offset);
  }

  size_t start(size_t group) const { return offsets_[2 * group]; }
  size_t end(size_t group) const { return offsets_[2 * group + 1]; }
  bool took_part(size_t group) const { return start(group) != PCRE2_UNSET; }
  std::string_view text(size_t group) const {
    return took_part(group) ? std::string_view(ZSTR_VAL(subject_) + start(group), end(group) - start(group)) : "";
  }
  const char* mark() const { return reinterpret_cast<const char*>(pcre2_get_mark(data_)); }

 private:
  PCRE2_SPTR bytes() const { return reinterpret_cast<PCRE2_SPTR>(ZSTR_VAL(subject_)); }

  int find_with(size_t offset, uint32_t options) {
    return outcome(pcre2_match(code_, bytes(), ZSTR_LEN(subject_), offset, options, data_, php_pcre_mctx()));
  }

  int outcome(int answer) {
    if (answer <= 0) return answer == PCRE2_ERROR_NOMATCH ? 0 : -1;
    offsets_ = pcre2_get_ovector_pointer(data_);
    return start(0) <= end(0) ? answer : -1;
  }

  bool is_valid_utf8() {
    if ((GC_FLAGS(subject_) & IS_STR_VALID_UTF8) != 0) return true;
    // A long subject may be searched again and again, from an offset past a byte that is no ASCII.
    constexpr size_t kLongestChecked = 256;
    return ZSTR_LEN(subject_) <= kLongestChecked && has_only_ascii(subject_);
  }

  void note_valid_utf8() {
    if (!ZSTR_IS_INTERNED(subject_)) GC_ADD_FLAGS(subject_, IS_STR_VALID_UTF8);
  }

  String* subject_;
  void* entry_ = nullptr;
  pcre2_code* code_ = nullptr;
  pcre2_match_data* data_ = nullptr;
  const PCRE2_SIZE* offsets_ = nullptr;
  bool is_utf8_ = false;
};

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

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Moves past `$1`, `${12}` or `\1`, and gives the number; -1 for any other text. The string's NUL ends it.
int read_group_number(const char*& position) {
  const bool has_braces = position[0] == '$' && position[1] == '{';
  const char* next = position + (has_braces ? 2 : 1);
  if (!is_digit(*next)) return -1;
  int number = *next++ - '0';
  if (is_digit(*next)) number = number * 10 + (*next++ - '0');
  if (has_braces && *next++ != '}') return -1;
  position = next;
  return number;
}

// A string that grows, until it would come near the memory limit.
class Replaced {
 public:
  explicit Replaced(size_t likely_length) : fits_(may_allocate(likely_length)) {
    if (fits_) smart_str_alloc(&text_, likely_length, false);
  }

  void add(std::string_view piece) {
    fits_ = fits_ && may_allocate(ZSTR_LEN(text_.s) + piece.size());
    if (fits_) copy_bytes(smart_str_extend(&text_, piece.size()), piece.data(), piece.size());
  }

  void add_replacement(const String* replacement, const Matcher& matcher, int groups) {
    const char* end = ZSTR_VAL(replacement) + ZSTR_LEN(replacement);
    for (const char* position = ZSTR_VAL(replacement); position != end;) {
      const char* special = std::find_if(position, end, [](char byte) { return byte == '\\' || byte == '$'; });
      add({std::exchange(position, special), special});
      if (position == end) return;
      if (const int group = read_group_number(position); group >= 0) {
        if (group < groups) add(matcher.text(group));
        continue;
      }
      if (position[0] == '\\' && (position[1] == '\\' || position[1] == '$')) ++position;
      add({position++, 1});
    }
  }

  // Gives null unless it is wanted and whole.
  String* take(bool is_wanted) {
    if (is_wanted && fits_) return smart_str_extract(&text_);
    smart_str_free(&text_);
    return nullptr;
  }

 private:
  smart_str text_{};
  bool fits_;
};

String* replace_matches(Matcher& matcher, int groups, const String* replacement, std::string_view subject) {
  Replaced replaced(subject.size() + ZSTR_LEN(replacement));
  size_t copied = 0;
  while (groups > 0 && matcher.start(0) >= copied) {
    replaced.add(subject.substr(copied, matcher.start(0) - copied));
    replaced.add_replacement(replacement, matcher, groups);
    copied = matcher.end(0);
    groups = matcher.start(0) == copied ? matcher.find_after_empty(copied) : matcher.find_next(copied);
  }
  replaced.add(subject.substr(copied));
  return replaced.take(groups == 0);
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

uint64_t replace_pattern(const Zval* arguments, uint64_t count, Zval* result) {
  if (count != 3 || Z_TYPE(arguments[1]) != IS_STRING) return 0;
  Matcher matcher(arguments[0], arguments[2]);
  const int groups = matcher ? matcher.find_first(0) : -1;
  if (groups < 0) return 0;
  String* subject = Z_STR(arguments[2]);
  String* replaced =
      groups == 0 ? zend_string_copy(subject)
                  : replace_matches(matcher, groups, Z_STR(arguments[1]), {ZSTR_VAL(subject), ZSTR_LEN(subject)});
  if (replaced == nullptr) return 0;
  PCRE_G(error_code) = PHP_PCRE_NO_ERROR;
  ZVAL_STR(result, replaced);
  return 1;
}

}  // namespace tj::vm
