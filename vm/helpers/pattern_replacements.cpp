// preg_replace(), for one pattern and one subject.
#include "vm/helpers/matcher.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/string_bytes.h"

extern "C" {
#include <zend_smart_str.h>
}

namespace tj::vm {
namespace {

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
