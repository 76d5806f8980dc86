// The table of built-in functions that need no frame. A call takes part only with arguments of exactly the types that
// its row lists, with which the function can neither convert, warn nor throw; any other call is made as usual.
#include <algorithm>
#include <map>

#include "jit/lower/rules.h"
#include "vm/helpers/objects.h"
#include "vm/helpers/strings.h"
#include "vm/observers.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using Arguments = std::span<const Value>;

constexpr vm::TypeSet kS = vm::kString, kI = vm::kLong, kN = vm::kNumber, kA = vm::kArray, kAny = vm::kAnyValue;

struct Builtin {
  std::string_view name;
  uint8_t required;
  std::array<vm::TypeSet, 4> parameters;
  // Either lowers the call...
  Value (*lower)(Lowering& l, Arguments arguments) = nullptr;
  // ...or has the engine's function called directly, for a result of these types, where `allows` has no objection.
  vm::TypeSet result = 0;
  bool (*allows)(Lowering& l, Arguments arguments) = nullptr;
};

// Beyond these sizes a result is no small allocation, and the memory limit has to find the frames in place.
constexpr int64_t kMostBytes = 1 << 16;
constexpr int64_t kMostElements = 1 << 12;

template <Op kOp>
Value float_function(Lowering& l, Arguments arguments) {
  if (kOp != Op::FSqrt && !l.request.has_rounding) return {};
  return l.real(l.b.unary(kOp, to_float(l, arguments[0])));
}

Value absolute(Lowering& l, Arguments arguments) {
  const Value& number = arguments[0];
  return l.choose(
      has_types(l.b, number, kI),
      [&] {
        const Ref negated = l.b.checked(Op::SubChecked, l.b.integer(0), number.payload, l.exit_before());
        return l.integer(l.b.select(l.is(number.payload, Cond::Lt, 0), negated, number.payload));
      },
      [&] { return l.real(l.b.unary(Op::FAbs, narrowed(l.b, number, vm::kDouble).payload)); });
}

// Which of two equal floats it gives (0.0 or -0.0), and what NaN does, depends on the version and on the call's form.
template <Cond kBetter>
Value extreme(Lowering& l, Arguments arguments) {
  Value best = arguments[0];
  for (const Value& next : arguments.subspan(1)) {
    if (best.is(kI) && next.is(kI)) {
      best = l.integer(l.b.select({kBetter, next.payload, best.payload}, next.payload, best.payload));
    } else if (best.is(vm::kDouble) && next.is(vm::kDouble)) {
      const Ref old = best.payload;
      best = l.real(l.choose(
          {kBetter, next.payload, old}, [&] { return next.payload; },
          [&] {
            l.guard({Cond::Eq, old, old});
            l.when({ir::negate(kBetter, ir::Type::Float), old, next.payload}, [&] {
              l.guard({Cond::Eq, l.b.unary(Op::FloatToBits, old), l.b.unary(Op::FloatToBits, next.payload)});
            });
            return old;
          }));
    } else {
      return {};
    }
  }
  return best;
}

Value integer_quotient(Lowering& l, Arguments arguments) {
  l.guard(l.is(l.b.binary(Op::Add, arguments[1].payload, 1), Cond::Above, 1));
  return l.integer(l.b.binary(Op::Div, arguments[0].payload, arguments[1].payload));
}

Value float_remainder(Lowering& l, Arguments arguments) {
  const Ref dividend = to_float(l, arguments[0]);
  return l.real(l.call(TJ_HELPER(vm::float_modulo), reads(ir::kNoMemory), dividend, to_float(l, arguments[1])));
}

Value first_byte(Lowering& l, Arguments arguments) {
  if (const Ref byte = l.only_byte(arguments[0])) return l.integer(byte);
  if (vm::layout().checks_byte_arguments) l.guard(l.is(l.length(arguments[0].payload), Cond::Eq, 1));
  return l.integer(l.b.load(Width::U8, arguments[0].payload, vm::string_at::kBytes, ir::kNoMemory));
}

Value character(Lowering& l, Arguments arguments) {
  if (vm::layout().checks_byte_arguments) l.guard(l.is(arguments[0].payload, Cond::Below, 256));
  return l.one_byte_string(l.b.binary(Op::And, arguments[0].payload, 0xff));
}

Value substring(Lowering& l, Arguments arguments) {
  const bool has_length = arguments.size() == 3 && !arguments[2].is(vm::kNull);
  if (has_length && !arguments[2].is(kI)) return {};
  const Ref length = has_length ? arguments[2].payload : l.b.integer(INT64_MAX);
  const Ref part = l.call(TJ_HELPER(vm::substring), kAllocates, arguments[0].payload, arguments[1].payload, length);
  l.exit_if(l.is(part, Cond::Eq, 0));
  return l.string(part);
}

Ref search(Lowering& l, Arguments arguments) {
  const Ref offset = arguments.size() == 3 ? arguments[2].payload : l.b.integer(0);
  l.guard({Cond::BelowEq, offset, l.length(arguments[0].payload)});
  return l.call(TJ_HELPER(vm::find_substring), reads(ir::kNoMemory), arguments[0].payload, arguments[1].payload,
                offset);
}

Value position(Lowering& l, Arguments arguments) {
  const Ref found = search(l, arguments);
  const Ref tag = l.b.select(l.is(found, Cond::Ge, 0), fixed_tag(l.b, kI), fixed_tag(l.b, vm::kFalse));
  return {.tag = tag, .payload = found, .types = kI | vm::kFalse};
}

Value starts_with(Lowering& l, Arguments arguments) {
  const vm::String* prefix = l.constant_string(arguments[1]);
  if (prefix != nullptr && vm::view(prefix).size() == 1 && vm::view(prefix)[0] != '\0') {
    return l.boolean({Cond::Eq, l.b.load(Width::U8, arguments[0].payload, vm::string_at::kBytes, ir::kNoMemory),
                      l.only_byte(arguments[1])});
  }
  return l.boolean(
      l.is_set(l.call(TJ_HELPER(vm::starts_with), reads(ir::kNoMemory), arguments[0].payload, arguments[1].payload)));
}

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
  return l.string(l.b.load(Width::I64, l.class_of(arguments[0]), vm::class_at::kName, ir::kNoMemory), kLentForGood);
}

// ".." in a list of characters is a range, and a bad one warns.
bool has_plain_characters(Lowering& l, Arguments arguments) {
  const vm::String* characters = arguments.size() > 1 ? l.constant_string(arguments[1]) : nullptr;
  return arguments.size() == 1 || (characters != nullptr && vm::view(characters).find("..") == std::string_view::npos);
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

bool replaces_little(Lowering& l, Arguments arguments) {
  const Ref replacement = l.length(arguments[1].payload);
  l.guard(l.is(l.b.binary(Op::Mul, replacement, l.length(arguments[2].payload)), Cond::BelowEq, kMostBytes));
  return true;
}

bool splits_little(Lowering& l, Arguments arguments) {
  l.guard(l.is(l.length(arguments[1].payload), Cond::BelowEq, kMostElements));
  return is_not_empty<0>(l, arguments);
}

// clang-format off
constexpr std::array kBuiltins = std::to_array<Builtin>({
    {"abs", 1, {kN}, absolute},
    {"min", 2, {kN, kN, kN, kN}, extreme<Cond::Lt>},
    {"max", 2, {kN, kN, kN, kN}, extreme<Cond::Gt>},
    {"sqrt", 1, {kN}, float_function<Op::FSqrt>},
    {"floor", 1, {kN}, float_function<Op::FFloor>},
    {"ceil", 1, {kN}, float_function<Op::FCeil>},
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
    {"str_contains", 2, {kS, kS}, [](Lowering& l, Arguments a) { return l.boolean(l.is(search(l, a), Cond::Ge, 0)); }},
    {"str_starts_with", 2, {kS, kS}, starts_with},
    {"str_ends_with", 2, {kS, kS}, [](Lowering& l, Arguments a) {
       return l.boolean(l.is_set(l.call(TJ_HELPER(vm::ends_with), reads(ir::kNoMemory), a[0].payload, a[1].payload)));
     }},
    {"count", 1, {kA}, count},
    {"sizeof", 1, {kA}, count},
    {"array_key_exists", 2, {kI | kS, kA}, key_exists},
    {"key_exists", 2, {kI | kS, kA}, key_exists},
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
    {"trim", 1, {kS, kS}, nullptr, kS, has_plain_characters},
    {"ltrim", 1, {kS, kS}, nullptr, kS, has_plain_characters},
    {"rtrim", 1, {kS, kS}, nullptr, kS, has_plain_characters},
    {"strcmp", 2, {kS, kS}, nullptr, kI},
    {"strcasecmp", 2, {kS, kS}, nullptr, kI},
    {"strncmp", 3, {kS, kS, kI}, nullptr, kI, has_natural_length},
    {"strncasecmp", 3, {kS, kS, kI}, nullptr, kI, has_natural_length},
    {"strspn", 2, {kS, kS, kI, kI}, nullptr, kI},
    {"strcspn", 2, {kS, kS, kI, kI}, nullptr, kI},
    {"stripos", 2, {kS, kS}, nullptr, kI | vm::kFalse},
    {"strrpos", 2, {kS, kS}, nullptr, kI | vm::kFalse},
    {"substr_count", 2, {kS, kS}, nullptr, kI, is_not_empty<1>},
    {"str_replace", 3, {kS, kS, kS}, nullptr, kS, replaces_little},
    {"explode", 2, {kS, kS, kI}, nullptr, kA, splits_little},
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
  static const auto by_name = [] {
    std::map<std::string_view, const Builtin*> table;
    for (const Builtin& builtin : kBuiltins) table[builtin.name] = &builtin;
    return table;
  }();
  const vm::FunctionFacts facts = vm::describe(function);
  const auto found = facts.handler != nullptr && facts.scope == nullptr ? by_name.find(facts.name) : by_name.end();
  return found != by_name.end() ? found->second : nullptr;
}

// The arguments stay the caller's, so they need no counts.
Value call_directly(Lowering& l, const vm::Function* function, const Builtin& builtin, Arguments arguments) {
  ir::Builder& b = l.b;
  const Ref frame = b.pointer(l.request.linker.scratch_frame());
  const auto store = [&](Width width, uint32_t offset, Ref value) {
    b.store(width, frame, static_cast<int32_t>(offset), value, alias::kScratch);
  };
  for (const Value& argument : arguments) {
    if (!(builtin.result & (kS | kA)) || builtin.name.starts_with("array_key_")) break;
    if (argument.is(kS)) l.guard(l.is(l.length(argument.payload), Cond::BelowEq, kMostBytes));
    if (argument.is(kA))
      l.guard(l.is(l.array_field(argument.payload, vm::array_at::kCount), Cond::BelowEq, kMostElements));
  }
  store(Width::I64, vm::frame_at::kFunction, b.pointer(function));
  store(Width::U32, vm::frame_at::kArgumentCount, b.integer(static_cast<int64_t>(arguments.size())));
  for (uint32_t number = 0; number < arguments.size(); ++number) {
    const Value& argument = arguments[number];
    if (argument.has_payload()) store(payload_width(argument.types), vm::frame_at::slot(number), argument.payload);
    store(Width::U32, vm::frame_at::slot(number) + vm::zval_at::kTag, argument.tag);
  }
  constexpr int32_t kResult = vm::frame_at::slot(std::tuple_size_v<decltype(Builtin::parameters)>);
  store(Width::U32, kResult + vm::zval_at::kTag, fixed_tag(b, vm::kNull));
  b.emit({.op = Op::Call,
          .imm = reinterpret_cast<int64_t>(vm::describe(function).handler),
          .alias = alias::kScratch | ir::kRefcounts,
          .name = builtin.name.data()},
         {frame, b.binary(Op::Add, frame, kResult)});
  Value result{.tag = fixed_tag(b, builtin.result), .types = builtin.result};
  if (!result.tag) result.tag = b.load(Width::U32, frame, kResult + vm::zval_at::kTag, alias::kScratch);
  if (result.has_payload()) result.payload = b.load(payload_width(result.types), frame, kResult, alias::kScratch);
  return result;
}

bool lower_frameless_call(Lowering& l, const vm::Instr& in) {
  const vm::Function* function = vm::frameless_function(in);
  if (!has_lowering(l, function) || (vm::calls_may_be_observed() && !expect_unobserved(l, l.b.pointer(function))))
    return false;
  ir::Vector<Value> arguments;
  for (const vm::Operand* operand : {&in.op1, &in.op2, &in.data}) {
    if (operand->is_used()) arguments.push_back(l.read_typed(*operand));
  }
  const Value result = call_builtin(l, function, arguments);
  if (!result) return false;
  for (const vm::Operand* operand : {&in.op1, &in.op2, &in.data}) l.consume(*operand);
  l.write(in.result, result);
  return true;
}

// Jumps to the frameless call unless the namespace had a function of that name when this opline first ran.
bool lower_frameless_choice(Lowering& l, const vm::Instr& in) {
  if (l.is_reachable(in.next) || !l.is_reachable(in.target)) return false;
  if (l.code().is_closure || !l.may_embed(false)) {
    const Ref cache = l.run_time_cache();
    const Ref choice = l.b.load(Width::I64, cache, static_cast<int32_t>(in.extended), alias::kGlobals);
    l.when(
        l.is(choice, Cond::Ne, vm::flag::kFramelessHit),
        [&] {
          const Ref chosen =
              l.call(TJ_HELPER(vm::resolve_frameless_choice), writes(alias::kGlobals), l.b.pointer(in.opline), cache);
          l.guard(l.is(chosen, Cond::Eq, vm::flag::kFramelessHit));
        },
        Rare::Then);
  }
  l.go_to(in.target);
  return true;
}

constexpr std::array kRules = std::to_array<RuleEntry>({
    {Opcode::FramelessIcall1, lower_frameless_call},
    {Opcode::FramelessIcall2, lower_frameless_call},
    {Opcode::FramelessIcall3, lower_frameless_call},
    {Opcode::JmpFrameless, lower_frameless_choice},
});

}  // namespace

Rules builtin_rules() { return kRules; }

bool has_lowering(Lowering& l, const vm::Function* builtin) {
  return l.request.lowers_builtins && find_builtin(builtin) != nullptr;
}

Value call_builtin(Lowering& l, const vm::Function* function, Arguments arguments) {
  const Builtin& builtin = *find_builtin(function);
  if (arguments.size() < builtin.required || arguments.size() > builtin.parameters.size()) return {};
  for (size_t number = 0; number < arguments.size(); ++number) {
    if (!arguments[number].is(builtin.parameters[number])) return {};
  }
  if (builtin.lower != nullptr) return builtin.lower(l, arguments);
  return builtin.allows == nullptr || builtin.allows(l, arguments) ? call_directly(l, function, builtin, arguments)
                                                                   : Value{};
}

}  // namespace tj::jit
