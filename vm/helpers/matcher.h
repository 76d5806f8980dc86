// Matching with a pattern that the engine has already had compiled to machine code. For the sources in vm/helpers.
//
// It uses the engine's own match context, so PCRE's limits hold. Any error is left to the engine, which meets it too.
#pragma once

#include <algorithm>
#include <string_view>

#include "vm/helpers/tables.h"

extern "C" {
#include <ext/pcre/php_pcre.h>
#include <ext/standard/basic_functions.h>
}

namespace tj::vm {

// The engine keeps one block of match data for up to this many.
inline constexpr uint32_t kMostGroups = 32;

inline bool has_only_ascii(const String* text) {
  const size_t whole = ZSTR_LEN(text) & ~size_t{7};
  uint64_t all_bits = keep_bytes(word_at(text, whole), ZSTR_LEN(text) - whole);
  for (size_t offset = 0; offset < whole; offset += 8) all_bits |= word_at(text, offset);
  return (all_bits & 0x8080808080808080) == 0;
}

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// Under a locale, the key has that name before the pattern. The engine makes and hashes it for every call.
inline const Bucket* find_in_cache(const String* pattern) {
  const Array* cache = &PCRE_G(pcre_cache);
  const String* locale = BG(ctype_string);
  return locale == nullptr ? find_bucket(cache, pattern, ensure_hash(pattern)) : find_joined(cache, locale, pattern);
}

// From PHP 8.4 on, the engine keeps a pattern's names for the request, which shows in their counts.
inline constexpr bool kEngineKeepsNames = PHP_VERSION_ID >= 80400;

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

}  // namespace tj::vm
