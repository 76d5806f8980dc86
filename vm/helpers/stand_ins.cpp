#include "vm/helpers/stand_ins.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "vm/bytecode/bytecode.h"
#include "vm/helpers/array_callbacks.h"
#include "vm/helpers/shortcuts.h"
#include "vm/helpers/utf8.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

template <bool (*kAttempt)(Frame* call, Zval* result)>
void or_builtin(Frame* call, Zval* result) {
  if (!kAttempt(call, result)) call->func->internal_function.handler(call, result);
}

template <Shortcut kShortcut>
bool by_shortcut(Frame* call, Zval* result) {
  return kShortcut(ZEND_CALL_ARG(call, 1), ZEND_CALL_NUM_ARGS(call), result) != 0;
}

constexpr std::array kStandIns = std::to_array<std::pair<std::string_view, BuiltinHandler>>({
    {"array_map", or_builtin<map_by_callback>},
    {"array_filter", or_builtin<filter_by_callback>},
    {"array_reduce", or_builtin<reduce_by_callback>},
    {"usort", or_builtin<sort_list_by_callback>},
    {"uasort", or_builtin<sort_values_by_callback>},
    {"uksort", or_builtin<sort_keys_by_callback>},
    {"htmlspecialchars", or_builtin<escape_html>},
    {"mb_strlen", or_builtin<count_characters>},
    {"mb_substr", or_builtin<slice_characters>},
    {"mb_strtolower", or_builtin<lower_ascii>},
    {"mb_strtoupper", or_builtin<raise_ascii>},
    {"preg_match", or_builtin<by_shortcut<match_pattern>>},
    {"preg_replace", or_builtin<by_shortcut<replace_pattern>>},
    {"str_replace", or_builtin<by_shortcut<replace_text>>},
    {"sprintf", or_builtin<by_shortcut<format_text>>},
    {"array_merge", or_builtin<by_shortcut<merge_into_first<1>>>},
    {"array_intersect_key", or_builtin<by_shortcut<keep_common_keys>>},
    {"array_diff_key", or_builtin<by_shortcut<keep_other_keys>>},
    {"array_replace_recursive", or_builtin<by_shortcut<replace_recursively>>},
});

}  // namespace

BuiltinHandler find_stand_in(const Function* builtin) {
  if (builtin->type != ZEND_INTERNAL_FUNCTION || builtin->common.scope != nullptr) return nullptr;
  const auto found =
      std::ranges::find(kStandIns, view(builtin->common.function_name), &decltype(kStandIns)::value_type::first);
  return found != kStandIns.end() ? found->second : nullptr;
}

}  // namespace tj::vm
