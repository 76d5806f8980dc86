#include "vm/bytecode/bytecode.h"

#include <algorithm>
#include <array>
#include <bit>

#include "vm/bytecode/classes.h"
#include "vm/bytecode/declared_types.h"
#include "vm/hooks/assumptions.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

static_assert(static_cast<int>(Opcode::CallableConvert) == ZEND_CALLABLE_CONVERT);
static_assert(sizeof(zend_op) == 1 << kOplineShift &&
              flag::kUnqualifiedConstant == IS_CONSTANT_UNQUALIFIED_IN_NAMESPACE);
static_assert(flag::kIsEmpty == ZEND_ISEMPTY && flag::kFetchReference == ZEND_FETCH_REF);
static_assert(flag::kFetchFlags == ZEND_FETCH_OBJ_FLAGS);
static_assert(flag::kElementByReference == ZEND_ARRAY_ELEMENT_REF && flag::kArrayNotPacked == ZEND_ARRAY_NOT_PACKED);
static_assert(flag::kArraySizeShift == ZEND_ARRAY_SIZE_SHIFT && flag::kBindReference == ZEND_BIND_REF);
static_assert(flag::kBindImplicit == ZEND_BIND_IMPLICIT);
static_assert(flag::kBindFlags == (ZEND_BIND_REF | ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT));
static_assert(flag::kShortCircuitMask == ZEND_SHORT_CIRCUITING_CHAIN_MASK);
static_assert(flag::kShortCircuitExpression == ZEND_SHORT_CIRCUITING_CHAIN_EXPR);
static_assert(flag::kShortCircuitIsset == ZEND_SHORT_CIRCUITING_CHAIN_ISSET);
static_assert(flag::kClassFetchMask == ZEND_FETCH_CLASS_MASK && flag::kSelf == ZEND_FETCH_CLASS_SELF);
static_assert(flag::kClassMayBeMissing == (ZEND_FETCH_CLASS_NO_AUTOLOAD | ZEND_FETCH_CLASS_SILENT));
static_assert(flag::kParent == ZEND_FETCH_CLASS_PARENT && flag::kStatic == ZEND_FETCH_CLASS_STATIC);

// It has no branches, which the kinds of operands in a row of oplines would defeat.
[[gnu::always_inline]] inline Operand decode_operand(const zend_op* op, uint8_t type, znode_op node) {
  static_assert(IS_CONST == 1 && IS_TMP_VAR == 2 && IS_VAR == 4 && IS_CV == 8);
  static_assert(static_cast<int>(Operand::Kind::Variable) == 4);
  const auto kind = static_cast<Operand::Kind>(std::bit_width(type & 0xfU));
  const bool is_constant = kind == Operand::Kind::Constant;
  return {kind, is_constant ? 0 : node.num, is_constant ? RT_CONSTANT(op, node) : nullptr};
}

const zend_op* jump_target(const zend_op* op) {
  if (op->opcode == ZEND_CATCH && (op->extended_value & ZEND_LAST_CATCH) != 0) return nullptr;
  const uint32_t flags = zend_get_opcode_flags(op->opcode);
  if ((ZEND_VM_OP1_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR) return OP_JMP_ADDR(op, op->op1);
  if ((ZEND_VM_OP2_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR) return OP_JMP_ADDR(op, op->op2);
  if ((flags & ZEND_VM_EXT_MASK) == ZEND_VM_EXT_JMP_ADDR) return ZEND_OFFSET_TO_OPLINE(op, op->extended_value);
  // The VM's own table does not say that this one jumps.
  return op->opcode == ZEND_ASSERT_CHECK ? OP_JMP_ADDR(op, op->op2) : nullptr;
}

// The engine forbids dynamic calls to the first three, so their names are always in the bytecode.
std::string_view reaching_variables_by_name(const zval* name) {
  const std::string_view function = view(Z_STR_P(name));
  constexpr std::array<std::string_view, 4> kNames = {"extract", "compact", "get_defined_vars", "spl_autoload"};
  return std::ranges::find(kNames, function) != kNames.end() ? function : "";
}

}  // namespace

std::string_view access_by_name(const Opline* opline) {
  switch (opline->opcode) {
    case ZEND_INCLUDE_OR_EVAL: return opline->extended_value == ZEND_EVAL ? "eval" : "include";
    case ZEND_FETCH_R:
    case ZEND_FETCH_W:
    case ZEND_FETCH_RW:
    case ZEND_FETCH_IS:
    case ZEND_FETCH_FUNC_ARG:
    case ZEND_FETCH_UNSET:
    case ZEND_UNSET_VAR:
    case ZEND_ISSET_ISEMPTY_VAR: return (opline->extended_value & ZEND_FETCH_LOCAL) != 0 ? "$$" : "";
    case ZEND_INIT_FCALL: return reaching_variables_by_name(RT_CONSTANT(opline, opline->op2));
    case ZEND_INIT_FCALL_BY_NAME: return reaching_variables_by_name(RT_CONSTANT(opline, opline->op2) + 1);
    case ZEND_INIT_NS_FCALL_BY_NAME: return reaching_variables_by_name(RT_CONSTANT(opline, opline->op2) + 2);
    default: return "";
  }
}

const char* opcode_name(Opcode opcode) {
  const char* name = zend_get_opcode_name(static_cast<uint8_t>(opcode));
  return name != nullptr ? name + sizeof "ZEND" : "?";
}

bool Instr::falls_through() const {
  using enum Opcode;
  switch (opcode) {
    case Jmp:
    case Match:
    case MatchError:
    case Return:
    case ReturnByRef:
    case GeneratorReturn:
    case Throw:
    case Exit:
    case VerifyNeverType:
    case FastCall:
    case FastRet: return false;
    default: return true;
  }
}

bool Instr::serves_interrupts() const {
  return target != kNoTarget || is_call() || (opcode >= Opcode::FramelessIcall0 && opcode <= Opcode::FramelessIcall3);
}

bool Instr::may_write_op1() const {
  using enum Opcode;
  if (opcode <= IsSmallerOrEqual) return false;
  constexpr std::array kReaders = {QmAssign,
                                   Jmpz,
                                   Jmpnz,
                                   JmpzEx,
                                   JmpnzEx,
                                   Cast,
                                   Bool,
                                   FastConcat,
                                   Return,
                                   FeResetR,
                                   FetchDimR,
                                   FetchObjR,
                                   FetchDimIs,
                                   FetchObjIs,
                                   FetchListR,
                                   InitMethodCall,
                                   IssetIsemptyDimObj,
                                   IssetIsemptyPropObj,
                                   IssetIsemptyCv,
                                   SendVar,
                                   Strlen,
                                   TypeCheck,
                                   Echo,
                                   Instanceof,
                                   JmpSet,
                                   Coalesce,
                                   Spaceship,
                                   SwitchLong,
                                   SwitchString,
                                   InArray,
                                   Count,
                                   GetClass,
                                   GetType,
                                   ArrayKeyExists,
                                   Match,
                                   JmpNull,
                                   Clone,
                                   Throw,
                                   CheckVar,
                                   FetchClassName,
                                   AssignObj,
                                   AssignObjOp,
                                   FetchObjW,
                                   FetchObjRw,
                                   PreIncObj,
                                   PreDecObj,
                                   PostIncObj,
                                   PostDecObj,
                                   UnsetObj,
                                   FramelessIcall1,
                                   FramelessIcall2,
                                   FramelessIcall3};
  if (opcode == InitArray || opcode == AddArrayElement) return (extended & flag::kElementByReference) != 0;
  return std::ranges::find(kReaders, opcode) == kReaders.end();
}

bool Instr::may_write_op2() const {
  using enum Opcode;
  if (opcode == BindLexical) return (extended & flag::kBindReference) != 0;
  return opcode == AssignRef || opcode == FeFetchR || opcode == FeFetchRw;
}

bool Instr::may_write_data() const { return opcode == Opcode::AssignObjRef || opcode == Opcode::AssignStaticPropRef; }

TypeSet cast_types(const Instr& cast) { return cast.extended == _IS_BOOL ? kBool : 1U << cast.extended; }

Code::Code(const Function* function, void* storage)
    : opcodes(function->op_array.opcodes),
      scope(function->op_array.scope),
      size(function->op_array.last),
      variable_count(function->op_array.last_var),
      temporary_count(function->op_array.T),
      parameter_count(function->op_array.num_args),
      is_script(function->op_array.function_name == nullptr),
      is_closure((function->op_array.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE),
      is_static((function->op_array.fn_flags & ZEND_ACC_STATIC) != 0),
      is_generator((function->op_array.fn_flags & ZEND_ACC_GENERATOR) != 0),
      is_variadic((function->op_array.fn_flags & ZEND_ACC_VARIADIC) != 0),
      returns_reference((function->op_array.fn_flags & ZEND_ACC_RETURN_REFERENCE) != 0),
      can_be_freed((is_closure || is_script) && function->op_array.refcount != nullptr),
      is_lasting(lasts(function)),
      copy_(storage_bytes(function) != 0 ? new (storage) zend_op_array(function->op_array) : &function->op_array),
      name_(is_script    ? "{main}"
            : is_closure ? "{closure}"
                         : view(function->op_array.function_name)) {
  while (decode(body_start).is_receive()) ++body_start;
  has_exposed_variables = is_script || precautions().exposes_variables || uses_variables_by_name();
}

bool Code::lasts(const Function* function) {
  return oplines_outlive_request(function) && (scope_of(function) == nullptr || outlives_request(scope_of(function)));
}

size_t Code::storage_bytes(const Function* function) {
  // A closure's copy of a function may have kept its flags.
  const bool is_copy = (function->common.fn_flags & ZEND_ACC_CLOSURE) != 0;
  return outlives_request(function) && !is_copy ? 0 : sizeof(zend_op_array);
}

bool Code::uses_variables_by_name() const {
  for (uint32_t number = 0; number < variable_count; ++number) {
    if (view(copy_->vars[number]) == "http_response_header") return true;  // the HTTP wrapper writes it
  }
  return std::any_of(opcodes, opcodes + size, [](const zend_op& op) { return !access_by_name(&op).empty(); });
}

// The result is made in one piece, since clearing it first would take as long as all the rest.
Instr Code::decode(uint32_t index) const {
  using Fused = Instr::Fused;
  const zend_op* op = opcodes + index;
  const bool is_fused = (op->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ)) != 0;
  const Fused jump = (op->result_type & IS_SMART_BRANCH_JMPZ) != 0 ? Fused::JumpIfFalse : Fused::JumpIfTrue;
  const bool has_data = index + 1 < size && op[1].opcode == ZEND_OP_DATA;
  const zend_op* target = jump_target(is_fused ? op + 1 : op);
  return {
      .opcode = static_cast<Opcode>(op->opcode),
      .fused = is_fused ? jump : Fused::No,
      .op1 = decode_operand(op, op->op1_type, op->op1),
      // FAST_CALL names the pending return value only for the unwinder, and still does when opcache has folded it away.
      .op2 = op->opcode != ZEND_FAST_CALL ? decode_operand(op, op->op2_type, op->op2) : Operand{},
      .result = is_fused ? Operand{} : decode_operand(op, op->result_type, op->result),
      .data = has_data ? decode_operand(op + 1, op[1].op1_type, op[1].op1) : Operand{},
      .extended = op->extended_value,
      .index = index,
      .next = index + (is_fused || has_data ? 2 : 1),
      .target = target != nullptr ? index_of(target) : kNoTarget,
      .line = op->lineno,
      .opline = op,
  };
}

bool Code::jumps(uint32_t index) const { return jump_target(opcodes + index) != nullptr; }

const Opline* Code::opline(uint32_t index) const { return opcodes + index; }
uint32_t Code::index_of(const Opline* opline) const { return opline - opcodes; }
bool Code::contains(const Opline* opline) const { return opcodes <= opline && opline < opcodes + size; }

std::vector<JumpCase> Code::jump_table(const Instr& instr) const {
  std::vector<JumpCase> cases;
  zend_ulong number = 0;
  const zend_string* string = nullptr;
  const zval* offset = nullptr;
  ZEND_HASH_FOREACH_KEY_VAL(Z_ARR_P(instr.op2.constant), number, string, offset) {
    const uint32_t target = index_of(ZEND_OFFSET_TO_OPLINE(instr.opline, Z_LVAL_P(offset)));
    cases.push_back({string, static_cast<int64_t>(number), target});
  }
  ZEND_HASH_FOREACH_END();
  return cases;
}

std::vector<TryRange> Code::try_ranges() const {
  std::vector<TryRange> ranges(copy_->last_try_catch);
  for (size_t number = 0; number < ranges.size(); ++number) {
    const zend_try_catch_element& range = copy_->try_catch_array[number];
    ranges[number] = {range.try_op, range.catch_op, range.finally_op, range.finally_end};
  }
  return ranges;
}

const char* Code::variable_name(uint32_t number) const { return ZSTR_VAL(copy_->vars[number]); }

std::string Code::name() const {
  if (scope == nullptr || is_closure || is_script) return std::string(name_);
  return std::string(ZSTR_VAL(scope->name)).append("::").append(name_);  // an anonymous class's name ends at its NUL
}

std::string_view Code::file() const { return view(copy_->filename); }

TypeRule Code::parameter_type(uint32_t number) const { return rule_of(copy_->arg_info[number].type, scope); }

TypeRule Code::return_type() const {
  return (copy_->fn_flags & ZEND_ACC_HAS_RETURN_TYPE) != 0 ? rule_of(copy_->arg_info[-1].type, scope) : TypeRule{};
}

bool Code::parameter_is_reference(uint32_t number) const {
  if (number >= parameter_count && !is_variadic) return false;
  return ZEND_ARG_SEND_MODE(&copy_->arg_info[std::min(number, parameter_count)]) != 0;
}

const void* Code::hooked_property() const {
#if PHP_VERSION_ID >= 80400
  return copy_->prop_info;
#else
  return nullptr;
#endif
}

uint32_t Code::frame_bytes(uint32_t argument_count) const {
  return zend_vm_calc_used_stack(argument_count, reinterpret_cast<Function*>(const_cast<zend_op_array*>(copy_)));
}

uint32_t opline_count(const Function* function) { return function->op_array.last; }
uint32_t index_in(const Function* function, const Opline* opline) { return opline - function->op_array.opcodes; }

RawValue raw_value(const Zval* value) { return {static_cast<uint64_t>(Z_LVAL_P(value)), Z_TYPE_INFO_P(value)}; }
const Zval* next_literal(const Zval* literal, uint32_t distance) { return literal + distance; }
uint32_t cache_slot_of(const Zval* constant_expression) { return Z_CACHE_SLOT_P(constant_expression); }
uint32_t element_count(const Array* array) { return array->nNumOfElements; }
const String* string_of(const Zval* value) { return Z_STR_P(value); }
std::string_view view(const String* string) { return {ZSTR_VAL(string), ZSTR_LEN(string)}; }
uint64_t hash_of(const String* string) { return zend_string_hash_val(const_cast<String*>(string)); }

}  // namespace tj::vm
