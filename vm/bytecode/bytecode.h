// A function's bytecode, decoded into plain data.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "vm/bytecode/opcodes.h"
#include "vm/layout/handles.h"
#include "vm/layout/types.h"

namespace tj::vm {

inline constexpr uint32_t kNoTarget = ~uint32_t{0};
inline constexpr int kOplineShift = 5;

struct Operand {
  enum class Kind : uint8_t { Unused, Constant, Temporary, Intermediate, Variable };  // CONST, TMP, VAR, CV

  Kind kind = Kind::Unused;
  uint32_t number = 0;  // a slot's offset in the frame; for an unused operand, whatever the opcode keeps there
  const Zval* constant = nullptr;

  bool is_used() const { return kind != Kind::Unused; }
  bool is_constant() const { return kind == Kind::Constant; }
  bool is_variable() const { return kind == Kind::Variable; }
  bool is_temporary() const { return kind == Kind::Temporary || kind == Kind::Intermediate; }
  bool is_slot() const { return kind >= Kind::Temporary; }
};

struct Instr {
  // A comparison may be fused with the jump that follows it. It then has no result.
  enum class Fused : uint8_t { No, JumpIfFalse, JumpIfTrue };

  Opcode opcode = Opcode::Nop;
  Fused fused = Fused::No;
  Operand op1, op2, result;
  Operand data;  // of the OP_DATA that follows
  uint32_t extended = 0;
  uint32_t index = 0;
  uint32_t next = 0;            // past what the handler swallows
  uint32_t target = kNoTarget;  // of its jump; the default of a switch
  uint32_t line = 0;
  const Opline* opline = nullptr;

  bool has_jump_table() const {
    return opcode == Opcode::SwitchLong || opcode == Opcode::SwitchString || opcode == Opcode::Match;
  }
  bool is_call() const {
    return opcode == Opcode::DoFcall || opcode == Opcode::DoUcall || opcode == Opcode::DoIcall ||
           opcode == Opcode::DoFcallByName;
  }
  bool begins_call() const {
    using enum Opcode;
    return opcode == InitFcall || opcode == InitFcallByName || opcode == InitNsFcallByName ||
           opcode == InitMethodCall || opcode == InitStaticMethodCall || opcode == InitDynamicCall ||
           opcode == InitUserCall || opcode == New || opcode == InitParentPropertyHookCall;
  }
  bool is_on_static_property() const {
    using enum Opcode;
    return (opcode >= FetchStaticPropR && opcode <= IssetIsemptyStaticProp) || opcode == AssignStaticProp ||
           opcode == AssignStaticPropOp || opcode == AssignStaticPropRef ||
           (opcode >= PreIncStaticProp && opcode <= PostDecStaticProp);
  }
  bool is_receive() const {
    return opcode == Opcode::Recv || opcode == Opcode::RecvInit || opcode == Opcode::RecvVariadic;
  }
  // Whether a later opline's operand is the temporary that this one writes.
  bool gives(const Operand& operand) const {
    return result.is_temporary() && operand.is_temporary() && operand.number == result.number;
  }
  bool falls_through() const;
  // On at least one of its ways.
  bool serves_interrupts() const;
  // Whether the handler may change what a CV operand holds.
  bool may_write_op1() const;
  bool may_write_op2() const;
  bool may_write_data() const;
};

// Bits of Instr::extended and Operand::number.
namespace flag {
inline constexpr uint32_t kIsEmpty = 1, kFetchReference = 1, kFetchFlags = 3;
inline constexpr uint32_t kElementByReference = 1, kArrayNotPacked = 2, kArraySizeShift = 2;
inline constexpr uint32_t kUnqualifiedConstant = 0x800, kFramelessHit = 2;
inline constexpr uint32_t kBindReference = 1, kBindImplicit = 2, kBindFlags = 7;
inline constexpr uint32_t kShortCircuitMask = 3, kShortCircuitExpression = 0, kShortCircuitIsset = 1;
inline constexpr uint32_t kClassFetchMask = 0xf, kSelf = 1, kParent = 2, kStatic = 3;
inline constexpr uint32_t kClassMayBeMissing = 0x180;  // It is neither loaded nor reported.
}  // namespace flag

// The function or construct by which the opline reaches its frame's variables by name; empty if it does not.
std::string_view access_by_name(const Opline* opline);

// The types that a CAST gives.
TypeSet cast_types(const Instr& cast);

struct JumpCase {
  const String* string;  // null for a number
  int64_t number;
  uint32_t target;
};

struct TryRange {
  uint32_t begin;
  uint32_t catch_start;    // 0 if there is none
  uint32_t finally_start;  // 0 if there is none
  uint32_t finally_end;
};

// A declared type.
struct TypeRule {
  TypeSet accepted = kAnyValue;  // whatever the value is
  TypeSet possible = kAnyValue;  // for a value that has passed
  bool has_classes = false;      // some objects pass too
  bool accepts_static = false;
  const void* declaration = nullptr;
  const Class* scope = nullptr;
  const String* class_name = nullptr;  // if just the instances of one class pass
};

// What all copies of a user function share in one scope: closures, inherited methods and aliases.
// It holds for as long as the oplines live.
class Code {
 public:
  // A function may go before its oplines do. So it is copied to `storage`, which has to outlive every copy of this.
  Code(const Function* function, void* storage);
  // Whether the oplines and the scope outlive the request.
  static bool lasts(const Function* function);
  // It is 0 for a function that itself outlives the request.
  static size_t storage_bytes(const Function* function);

  Instr decode(uint32_t index) const;
  // Whether the opline itself has a target. This is much cheaper than decoding it.
  bool jumps(uint32_t index) const;
  const Opline* opline(uint32_t index) const;
  uint32_t index_of(const Opline* opline) const;
  bool contains(const Opline* opline) const;
  std::vector<JumpCase> jump_table(const Instr& instr) const;
  std::vector<TryRange> try_ranges() const;

  const char* variable_name(uint32_t number) const;
  std::string name() const;
  std::string_view bare_name() const { return name_; }
  std::string_view file() const;
  TypeRule parameter_type(uint32_t number) const;
  TypeRule return_type() const;
  bool parameter_is_reference(uint32_t number) const;
  // The declaration of the property whose hook this is; else null.
  const void* hooked_property() const;
  // The room that a call takes on the VM stack.
  uint32_t frame_bytes(uint32_t argument_count) const;

  const Opline* opcodes;
  const Class* scope;
  uint32_t size;
  uint32_t variable_count;
  uint32_t temporary_count;
  uint32_t parameter_count;  // without a variadic one
  uint32_t body_start = 0;   // after the RECV run
  bool is_script;            // the top-level code of a file or of eval()
  bool is_closure;           // declared as one, so $this may be of any class
  bool is_static;
  bool is_generator;
  bool is_variadic;
  bool returns_reference;
  bool can_be_freed;  // in mid-request, after which its address may mean other code
  bool is_lasting;
  // Other code may read or write its CVs by name, during any call.
  bool has_exposed_variables;

 private:
  bool uses_variables_by_name() const;

  const _zend_op_array* copy_;
  std::string_view name_;
};

uint32_t opline_count(const Function* function);
uint32_t index_in(const Function* function, const Opline* opline);

// Reading constants and other values that are known while compiling.
RawValue raw_value(const Zval* value);
// The literal that follows one, where the compiler keeps a name's other spellings.
const Zval* next_literal(const Zval* literal, uint32_t distance = 1);
uint32_t cache_slot_of(const Zval* constant_expression);
uint32_t element_count(const Array* array);
const String* string_of(const Zval* value);
std::string_view view(const String* string);
uint64_t hash_of(const String* string);

}  // namespace tj::vm
