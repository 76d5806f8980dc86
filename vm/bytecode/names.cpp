#include "vm/bytecode/names.h"

#include <bit>
#include <span>
#include <string>

#include "vm/bytecode/bytecode.h"
#include "vm/layout/zend.h"

extern "C" {
#include <ext/standard/crc32.h>
}

namespace tj::vm {
namespace {

class Fingerprint {
 public:
  void add(uint64_t word) { hash_ = std::rotl((hash_ ^ word) * 0x9e3779b97f4a7c15U, 29); }
  // __FILE__ and __DIR__ start with a slash. The key of a class that is declared at run time has a NUL, and a path.
  void add(const String* text) {
    const std::string_view bytes = view(text);
    if (!bytes.starts_with('/') && bytes.find('\0') == bytes.npos) add(hash_of(text));
  }
  uint64_t result() const { return hash_ | 1; }

 private:
  uint64_t hash_ = 0;
};

// The engine's own function for this allocates within the memory limit, and so may not return.
const void* find_by_text(const HashTable* table, std::string_view name) {
  std::string lowercase(name);
  zend_str_tolower(lowercase.data(), lowercase.size());
  return zend_hash_str_find_ptr(table, lowercase.data(), lowercase.size());
}

}  // namespace

uint64_t fingerprint_of(const Function* function) {
  const zend_op_array& code = function->op_array;
  Fingerprint hash;
  // From PHP 8.4 on, a closure's name has its path.
  if (code.function_name != nullptr && !view(code.function_name).ends_with('}')) hash.add(code.function_name);
  if (code.scope != nullptr) hash.add(code.scope->name);
  hash.add(code.fn_flags & (ZEND_ACC_GENERATOR | ZEND_ACC_VARIADIC | ZEND_ACC_RETURN_REFERENCE | ZEND_ACC_DEPRECATED));
  for (const String* variable : std::span(code.vars, code.last_var)) hash.add(variable);
  for (const zend_op& op : std::span(code.opcodes, code.last)) {
    hash.add(op.opcode | op.op1_type << 8 | op.op2_type << 16 | op.result_type << 24);
    for (const auto& [type, operand] : {std::pair(op.op1_type, op.op1), std::pair(op.op2_type, op.op2)}) {
      if (type == IS_CV) hash.add(operand.var);
      if (type == IS_CONST && Z_TYPE_P(RT_CONSTANT(&op, operand)) == IS_STRING)
        hash.add(Z_STR_P(RT_CONSTANT(&op, operand)));
    }
  }
  return hash.result();
}

bool has_portable_name(const Class* type) { return (type->ce_flags & ZEND_ACC_ANON_CLASS) == 0; }

const Class* declared_class(std::string_view name) {
  const auto* type = static_cast<const Class*>(find_by_text(EG(class_table), name));
  return type != nullptr && (type->ce_flags & ZEND_ACC_LINKED) != 0 ? type : nullptr;
}

const Function* declared_function(const Class* scope, std::string_view name) {
  const HashTable* table = scope != nullptr ? &scope->function_table : EG(function_table);
  return static_cast<const Function*>(find_by_text(table, name));
}

uint32_t minor_version() { return PHP_VERSION_ID / 100; }

uint32_t checksum_of(std::string_view bytes) {
  return php_crc32_bulk_end(php_crc32_bulk_update(php_crc32_bulk_init(), bytes.data(), bytes.size()));
}

}  // namespace tj::vm
