#include "vm/bytecode/results.h"

#include <algorithm>
#include <span>

#include "vm/bytecode/bytecode.h"
#include "vm/layout/zend.h"

namespace tj::vm {
namespace {

// The search is made for each sort, so it has to stay short.
constexpr uint32_t kMostOplines = 100;

bool declares_no_bool(const Function* function) {
  return (function->common.fn_flags & (ZEND_ACC_HAS_RETURN_TYPE | ZEND_ACC_RETURN_REFERENCE)) ==
             ZEND_ACC_HAS_RETURN_TYPE &&
         (ZEND_TYPE_PURE_MASK(function->common.arg_info[-1].type) & MAY_BE_BOOL) == 0;
}

bool jumps_to(const zend_op& jump, const zend_op* target) {
  const uint32_t flags = zend_get_opcode_flags(jump.opcode);
  return ((ZEND_VM_OP1_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR &&
          OP_JMP_ADDR(&jump, jump.op1) == target) ||
         ((ZEND_VM_OP2_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR &&
          OP_JMP_ADDR(&jump, jump.op2) == target);
}

class ResultSearch {
 public:
  explicit ResultSearch(const zend_op_array& code) : code_(code) {}

  bool op1_is_no_bool(const zend_op* use) const {
    if (use->op1_type == IS_CONST) return ((1 << Z_TYPE_P(RT_CONSTANT(use, use->op1))) & MAY_BE_BOOL) == 0;
    return use->op1_type != IS_CV && is_no_bool_at(use, use->op1.var);
  }

 private:
  // Each way to the opline has to end with the temporary's definition. Jumps within an expression go forwards.
  bool is_no_bool_at(const zend_op* use, uint32_t temporary) const {
    const auto brings_no_bool = [&](const zend_op& jump) {
      if (!jumps_to(jump, use)) return true;
      if (jump.opcode == ZEND_JMP) return is_no_bool_at(&jump, temporary);
      return jump.opcode == ZEND_JMP_SET && jump.result.var == temporary && op1_is_no_bool(&jump);
    };
    return use != code_.opcodes && (use[-1].result_type & (IS_TMP_VAR | IS_VAR)) != 0 &&
           use[-1].result.var == temporary && gives_no_bool(use - 1) &&
           std::all_of(static_cast<const zend_op*>(code_.opcodes), use, brings_no_bool);
  }

  bool gives_no_bool(const zend_op* definition) const {
    switch (definition->opcode) {
      case ZEND_SPACESHIP:
      case ZEND_ADD:
      case ZEND_SUB:
      case ZEND_MUL: return true;
      case ZEND_CAST: return definition->extended_value == IS_LONG;
      case ZEND_QM_ASSIGN: return op1_is_no_bool(definition);
      case ZEND_DO_ICALL:
      case ZEND_DO_UCALL:
      case ZEND_DO_FCALL:
      case ZEND_DO_FCALL_BY_NAME: {
        const Function* callee = callee_of(definition);
        return callee != nullptr && declares_no_bool(callee);
      }
      default: return false;
    }
  }

  // Knows a function whose arguments take no calls, once the engine has looked it up for good.
  const Function* callee_of(const zend_op* call) const {
    const zend_op* start = call - 1;
    for (Instr instr;; --start) {
      instr.opcode = static_cast<Opcode>(start->opcode);
      if (instr.begins_call()) break;
      if (instr.is_call() || instr.opcode == Opcode::CallableConvert) return nullptr;
    }
    const bool is_by_name = start->opcode == ZEND_INIT_FCALL || start->opcode == ZEND_INIT_FCALL_BY_NAME ||
                            start->opcode == ZEND_INIT_NS_FCALL_BY_NAME;
    void* const* cache = static_cast<void**>(RUN_TIME_CACHE(&code_));
    return is_by_name && cache != nullptr ? static_cast<const Function*>(cache[start->result.num / sizeof(void*)])
                                          : nullptr;
  }

  const zend_op_array& code_;
};

}  // namespace

bool never_returns_bool(const Function* function) {
  const zend_op_array& code = function->op_array;
  if (declares_no_bool(function)) return true;
  if ((code.fn_flags & (ZEND_ACC_HAS_RETURN_TYPE | ZEND_ACC_RETURN_REFERENCE)) != 0 || code.last > kMostOplines)
    return false;
  const ResultSearch search(code);
  return std::ranges::all_of(std::span(code.opcodes, code.last), [&](const zend_op& opline) {
    return opline.opcode != ZEND_RETURN || search.op1_is_no_bool(&opline);
  });
}

}  // namespace tj::vm
