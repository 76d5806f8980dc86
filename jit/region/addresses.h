// Makes the addresses that a region holds.
//
// Rule: the lifetime of each comes from what it points at, not from the rule that asks. So lasting code that is given
// a class of this request fails ir::verify_lifetimes(), rather than reading freed memory in the next.
#pragma once

#include "ir/core/builder.h"
#include "jit/region/linker.h"

namespace tj::jit {

class Addresses {
 public:
  Addresses(ir::Builder& builder, const Linker& linker) : b_(builder), linker_(linker) {}

  ir::Ref of(const vm::Class* type);
  ir::Ref of(const vm::Function* function);
  ir::Ref of(const vm::String* string);
  ir::Ref of(const CachedQuery* query);
  // The string, array or object that a constant holds.
  ir::Ref of_payload(const vm::Zval* constant);
  // `target` is what the binding has resolved to.
  ir::Ref of_bound(const vm::Binding& binding, const void* target);
  // An opline or a literal.
  ir::Ref in(const vm::Code& code, const void* part);
  // Anything that vm::layout() names, or a C function.
  ir::Ref in_engine(const void* target) { return b_.address(ir::Lifetime::Engine, target); }
  ir::Ref in_request(const void* target) { return b_.address(ir::Lifetime::Request, target); }
  // Anything that the Linker has given.
  ir::Ref of_cell(const void* cell);

 private:
  ir::Builder& b_;
  const Linker& linker_;
};

}  // namespace tj::jit
