// The table of built-in functions that need no frame. A call takes part only with arguments of exactly the types that
// its row lists, with which the function can neither convert, warn nor throw; any other call is made as usual.
// A function may have several rows, of which the first that fits and does not decline counts.
#include <algorithm>

#include "jit/lower/builtins/builtins.h"
#include "jit/lower/builtins/forms.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/objects.h"
#include "vm/hooks/assumptions.h"

namespace tj::jit {
namespace {

using vm::Opcode;

constexpr vm::TypeSet kS = vm::kString, kI = vm::kLong, kN = vm::kNumber, kA = vm::kArray, kAny = vm::kAnyValue;

struct Builtin {
  std::string_view name;
  uint8_t required;
  std::array<vm::TypeSet, kMostBuiltinArguments> parameters;
  // Either lowers the call...
  Value (*lower)(Lowering& l, Arguments arguments) = nullptr;
  // ...or has the engine's function called directly, for a result of these types, where `allows` has no objection.
  vm::TypeSet result = 0;
  bool (*allows)(Lowering& l, Arguments arguments) = nullptr;
};

template <vm::TypeSet kTypes>
Value is_of(Lowering& l, Arguments arguments) {
  return l.boolean(has_types(l.b, arguments[0], kTypes));
}

Value count(Lowering& l, Arguments arguments) {
  return l.integer(l.array_field(arguments[0].payload, vm::array_at::kCount));
}

Value key_exists(Lowering& l, Arguments arguments) {
  return l.boolean(has_element(l, arguments[1].payload, arguments[0], true));
}

Value truth(Lowering& l, Arguments arguments) {
  const std::optional<Condition> test = is_true(l, arguments[0]);
  return test ? l.boolean(*test) : Value{};
}

Value class_name(Lowering& l, Arguments arguments) {
  return l.string(l.b.load(Width::I64, class_of(l, arguments[0]), vm::class_at::kName, ir::kNoMemory), kLentForGood);
}

// For a helper that gives -1 where only the engine can tell.
Value verdict(Lowering& l, Ref answer) {
  l.guard(l.is(answer, Cond::Ge, 0));
  return l.boolean(l.is_set(answer));
}

Value method_exists(Lowering& l, Arguments arguments) {
  return verdict(l,
                 l.call(TJ_HELPER(vm::has_method), reads(ir::kNoMemory), arguments[0].payload, arguments[1].payload));
}

Value property_exists(Lowering& l, Arguments arguments) {
  return verdict(
      l, l.call(TJ_HELPER(vm::has_property), reads(alias::kArrays), arguments[0].payload, arguments[1].payload));
}

Value has_equal_string(Lowering& l, Arguments arguments) {
  return verdict(l, l.call(TJ_HELPER(vm::contains_equal_string), reads(alias::kArrays), arguments[1].payload,
                           arguments[0].payload));
}

template <size_t kIndex>
bool is_not_empty(Lowering& l, Arguments arguments) {
  l.guard(l.is(l.length(arguments[kIndex].payload), Cond::Ne, 0));
  return true;
}

bool has_natural_length(Lowering& l, Arguments arguments) {
  l.guard(l.is(arguments[2].payload, Cond::Ge, 0));
  return true;
}

// A loose comparison may convert an object.
bool is_strict(Lowering& /*l*/, Arguments arguments) { return arguments[2].is(vm::kTrue); }

bool has_ordered_bounds(Lowering& l, Arguments arguments) {
  l.guard({Cond::Le, arguments[0].payload, arguments[1].payload});
  return true;
}

// clang-format off
constexpr std::array kBuiltins = std::to_array<Builtin>({
    {"abs", 1, {kN}, absolute},
    {"min", 2, {kN, kN, kN, kN}, least},
    {"max", 2, {kN, kN, kN, kN}, greatest},
    {"sqrt", 1, {kN}, square_root},
    {"floor", 1, {kN}, round_down},
    {"ceil", 1, {kN}, round_up},
    {"intdiv", 2, {kI, kI}, integer_quotient},
    {"fmod", 2, {kN, kN}, float_remainder},
    {"pow", 2, {kN, kN}, [](Lowering& l, Arguments a) { return compute(l, Opcode::Pow, a[0], a[1]); }},
    {"intval", 1, {kAny}, [](Lowering& l, Arguments a) { return to_integer(l, a[0]); }},
    {"floatval", 1, {kN}, [](Lowering& l, Arguments a) { return l.real(to_float(l, a[0])); }},
    {"boolval", 1, {kAny}, truth},
    {"ord", 1, {kS}, first_byte},
    {"chr", 1, {kI}, character},
    {"strlen", 1, {kS}, [](Lowering& l, Arguments a) { return l.integer(l.length(a[0].payload)); }},
    {"substr", 2, {kS, kI, kI | vm::kNull}, substring},
    {"strpos", 2, {kS, kS, kI}, position},
    {"str_contains", 2, {kS, kS}, contains},
    {"str_starts_with", 2, {kS, kS}, starts_with},
    {"str_ends_with", 2, {kS, kS}, ends_with},
    {"trim", 1, {kS, kS}, trim_both},
    {"ltrim", 1, {kS, kS}, trim_start},
    {"rtrim", 1, {kS, kS}, trim_end},
    {"implode", 2, {kS, kA}, join_elements},
    {"join", 2, {kS, kA}, join_elements},
    {"explode", 2, {kS, kS, kI}, pick_pieces},
    {"explode", 2, {kS, kS}, split},
    {"str_replace", 3, {kS | kA, kS | kA, kS}, [](Lowering& l, Arguments a) {
       return take_shortcut(l, vm::replace_text, "str_replace", kS, a);
     }},
    {"preg_match", 2, {kS, kS, vm::kReference, kI, kI}, match},
    {"preg_replace", 3, {kS, kS, kS}, [](Lowering& l, Arguments a) {
       return take_shortcut(l, vm::replace_pattern, "preg_replace", kS, a);
     }},
    {"sprintf", 1, {kS, kS | kI, kS | kI, kS | kI, kS | kI}, format},
    {"array_merge", 2, {kA, kA, kA, kA, kA}, merge},
    {"array_intersect_key", 2, {kA, kA}, [](Lowering& l, Arguments a) {
       return take_shortcut(l, vm::keep_common_keys, "array_intersect_key", kA, a);
     }},
    {"array_diff_key", 2, {kA, kA}, [](Lowering& l, Arguments a) {
       return take_shortcut(l, vm::keep_other_keys, "array_diff_key", kA, a);
     }},
    {"count", 1, {kA}, count},
    {"sizeof", 1, {kA}, count},
    {"array_key_exists", 2, {kI | kS, kA}, key_exists},
    {"key_exists", 2, {kI | kS, kA}, key_exists},
    {"array_pop", 1, {vm::kReference}, pop_element},
    {"array_push", 2, {vm::kReference, kAny}, push_element},
    {"end", 1, {vm::kReference}, move_to_end},
    {"next", 1, {vm::kReference}, move_to_next},
    {"reset", 1, {vm::kReference}, move_to_start},
    {"current", 1, {kA}, element_at_cursor},
    {"in_array", 2, {kS, kA, vm::kFalse}, has_equal_string},
    {"method_exists", 2, {vm::kObject, kS}, method_exists},
    {"method_exists", 2, {kS, kS}, [](Lowering& l, Arguments a) {
       return verdict(l, l.call(TJ_HELPER(vm::class_has_method), reads(alias::kGlobals), a[0].payload, a[1].payload));
     }},
    {"property_exists", 2, {vm::kObject, kS}, property_exists},
    {"assert", 1, {vm::kBool, kS | vm::kNull}, [](Lowering& l, Arguments a) {
       l.guard(has_types(l.b, a[0], vm::kTrue));
       return l.boolean(l.always(true));
     }},
    {"get_class", 1, {vm::kObject}, class_name},
    {"spl_object_id", 1, {vm::kObject}, [](Lowering& l, Arguments a) {
       return l.integer(l.b.load(Width::U32, a[0].payload, vm::object_at::kHandle, ir::kNoMemory));
     }},
    {"is_null", 1, {kAny}, is_of<vm::kNull>},
    {"is_bool", 1, {kAny}, is_of<vm::kBool>},
    {"is_int", 1, {kAny}, is_of<kI>},
    {"is_integer", 1, {kAny}, is_of<kI>},
    {"is_long", 1, {kAny}, is_of<kI>},
    {"is_float", 1, {kAny}, is_of<vm::kDouble>},
    {"is_double", 1, {kAny}, is_of<vm::kDouble>},
    {"is_string", 1, {kAny}, is_of<kS>},
    {"is_array", 1, {kAny}, is_of<kA>},
    {"is_object", 1, {kAny}, is_of<vm::kObject>},
    {"is_scalar", 1, {kAny}, is_of<vm::kBool | kN | kS>},

    {"is_numeric", 1, {kAny}, nullptr, vm::kBool},
    {"is_nan", 1, {kN}, nullptr, vm::kBool},
    {"is_finite", 1, {kN}, nullptr, vm::kBool},
    {"is_infinite", 1, {kN}, nullptr, vm::kBool},
    {"is_iterable", 1, {kAny}, nullptr, vm::kBool},
    {"is_countable", 1, {kAny}, nullptr, vm::kBool},
    {"sin", 1, {kN}, nullptr, vm::kDouble},
    {"cos", 1, {kN}, nullptr, vm::kDouble},
    {"tan", 1, {kN}, nullptr, vm::kDouble},
    {"atan", 1, {kN}, nullptr, vm::kDouble},
    {"atan2", 2, {kN, kN}, nullptr, vm::kDouble},
    {"exp", 1, {kN}, nullptr, vm::kDouble},
    {"log", 1, {kN}, nullptr, vm::kDouble},
    {"log10", 1, {kN}, nullptr, vm::kDouble},
    {"hypot", 2, {kN, kN}, nullptr, vm::kDouble},
    {"round", 1, {kN, kI}, nullptr, vm::kDouble},
    {"mt_rand", 2, {kI, kI}, nullptr, kI, has_ordered_bounds},
    {"dechex", 1, {kI}, nullptr, kS},
    {"crc32", 1, {kS}, nullptr, kI},
    {"md5", 1, {kS, vm::kBool}, nullptr, kS},
    {"bin2hex", 1, {kS}, nullptr, kS},
    {"strtolower", 1, {kS}, nullptr, kS},
    {"strtoupper", 1, {kS}, nullptr, kS},
    {"ucfirst", 1, {kS}, nullptr, kS},
    {"lcfirst", 1, {kS}, nullptr, kS},
    {"strrev", 1, {kS}, nullptr, kS},
    {"strcmp", 2, {kS, kS}, nullptr, kI},
    {"strcasecmp", 2, {kS, kS}, nullptr, kI},
    {"strncmp", 3, {kS, kS, kI}, nullptr, kI, has_natural_length},
    {"strncasecmp", 3, {kS, kS, kI}, nullptr, kI, has_natural_length},
    {"strspn", 2, {kS, kS, kI, kI}, nullptr, kI},
    {"strcspn", 2, {kS, kS, kI, kI}, nullptr, kI},
    {"stripos", 2, {kS, kS}, nullptr, kI | vm::kFalse},
    {"strrpos", 2, {kS, kS}, nullptr, kI | vm::kFalse},
    {"substr_count", 2, {kS, kS}, nullptr, kI, is_not_empty<1>},
    {"explode", 3, {kS, kS, kI}, nullptr, kA, splits_little},
    {"ctype_alnum", 1, {kS}, nullptr, vm::kBool},
    {"ctype_alpha", 1, {kS}, nullptr, vm::kBool},
    {"ctype_digit", 1, {kS}, nullptr, vm::kBool},
    {"ctype_lower", 1, {kS}, nullptr, vm::kBool},
    {"ctype_punct", 1, {kS}, nullptr, vm::kBool},
    {"ctype_space", 1, {kS}, nullptr, vm::kBool},
    {"ctype_upper", 1, {kS}, nullptr, vm::kBool},
    {"ctype_xdigit", 1, {kS}, nullptr, vm::kBool},
    {"in_array", 3, {kAny & ~kA, kA, vm::kBool}, nullptr, vm::kBool, is_strict},
    {"array_is_list", 1, {kA}, nullptr, vm::kBool},
    {"array_key_first", 1, {kA}, nullptr, kI | kS | vm::kNull},
    {"array_key_last", 1, {kA}, nullptr, kI | kS | vm::kNull},
    {"array_keys", 1, {kA}, nullptr, kA},
    {"array_values", 1, {kA}, nullptr, kA},
    {"array_reverse", 1, {kA, vm::kBool}, nullptr, kA},
    {"array_slice", 2, {kA, kI, kI | vm::kNull, vm::kBool}, nullptr, kA},
    {"spl_object_hash", 1, {vm::kObject}, nullptr, kS},
});
// clang-format on

// A function that disable_functions has removed may have been declared again in PHP.
const Builtin* find_builtin(const vm::Function* function) {
  const vm::FunctionFacts facts = vm::describe(function);
  if (facts.handler == nullptr || facts.scope != nullptr) return nullptr;
  const auto* found = std::ranges::find(kBuiltins, facts.name, &Builtin::name);
  return found != kBuiltins.end() && vm::own_handler(function) != nullptr ? found : nullptr;
}

bool fits(const Builtin& builtin, Arguments arguments) {
  if (arguments.size() < builtin.required || arguments.size() > builtin.parameters.size()) return false;
  return std::equal(arguments.begin(), arguments.end(), builtin.parameters.begin(),
                    [](const Value& argument, vm::TypeSet types) { return argument.is(types); });
}

}  // namespace

bool has_lowering(Lowering& l, const vm::Function* builtin) {
  return l.lowers_builtins() && find_builtin(builtin) != nullptr;
}

Value call_builtin(Lowering& l, const vm::Function* function, Arguments arguments) {
  const std::string_view name = vm::describe(function).name;
  for (const Builtin& row : kBuiltins) {
    if (row.name != name || !fits(row, arguments) || (row.allows != nullptr && !row.allows(l, arguments))) continue;
    const Value result =
        row.lower != nullptr ? row.lower(l, arguments) : call_directly(l, function, row.result, arguments);
    if (result) return result;
  }
  return {};
}

}  // namespace tj::jit
