// Rule: where it is in doubt, an address is the request's. That can only keep a region from being compiled.
#include "jit/region/addresses.h"

#include "vm/bytecode/classes.h"
#include "vm/bytecode/values.h"
#include "vm/layout/layout.h"

namespace tj::jit {
namespace {

using ir::Lifetime;

Lifetime shared_if(bool outlives_request) { return outlives_request ? Lifetime::Shared : Lifetime::Request; }

Lifetime lifetime_of(const vm::Class* type) {
  return type == nullptr || vm::is_builtin(type) ? Lifetime::Engine : shared_if(vm::outlives_request(type));
}

}  // namespace

ir::Ref Addresses::of(const vm::Class* type) { return b_.address(lifetime_of(type), type); }

ir::Ref Addresses::of(const vm::Function* function) {
  if (!vm::outlives_request(function)) return in_request(function);
  return b_.address(vm::opcodes_of(function) == nullptr ? Lifetime::Engine : Lifetime::Shared, function);
}

ir::Ref Addresses::of(const vm::String* string) { return b_.address(shared_if(vm::outlives_request(string)), string); }

ir::Ref Addresses::of(const CachedQuery* query) {
  return b_.address(query->is_lasting ? Lifetime::Process : Lifetime::Request, query);
}

ir::Ref Addresses::of_payload(const vm::Zval* constant) {
  const auto* payload = reinterpret_cast<const void*>(vm::raw_value(constant).payload);
  if (payload == vm::layout().empty_array) return in_engine(payload);
  return b_.address(shared_if(vm::payload_outlives_request(constant)), payload);
}

ir::Ref Addresses::of_bound(const vm::Binding& binding, const void* target) {
  if (binding.resolve_for_good() != target) return in_request(target);
  return b_.address(lifetime_of(static_cast<const vm::Class*>(binding.owner)), target);
}

ir::Ref Addresses::in(const vm::Code& code, const void* part) { return b_.address(shared_if(code.is_lasting), part); }

ir::Ref Addresses::of_cell(const void* cell) {
  return b_.address(linker_.outlives_request(cell) ? Lifetime::Process : Lifetime::Request, cell);
}

}  // namespace tj::jit
