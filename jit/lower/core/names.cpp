// What names are bound to, as compiled code gets at it.
//
// A name stays bound for the rest of the request, so code that ends with the request simply holds what it means.
// Lasting code reads a cell instead, which the first use in each request fills. It is compiled between requests too,
// when nothing is bound.
#include "jit/lower/core/lowering.h"
#include "vm/helpers/frames.h"

namespace tj::jit {

bool Lowering::is_first_use(const void* cell) {
  auto known = std::ranges::find(binding_cells_, cell);
  if (known == binding_cells_.end()) known = binding_cells_.insert(known, cell);
  const size_t number = known - binding_cells_.begin();
  const uint64_t bit = number < 64 ? uint64_t{1} << number : 0;
  uint64_t& checked = frames.environment().checked_bindings;
  return (std::exchange(checked, checked | bit) & bit) == 0;
}

// An exit would do, but would leave the rest of the function to the interpreter in every request.
void Lowering::bind_late(const vm::Binding& binding, const BindingCell* cell, Condition is_unbound) {
  Fork is_bound = fork_rarely(is_unbound);
  frames.environment().checked_bindings = 0;
  if (!instr().begins_call()) {
    run_handler();
    return resume(std::move(is_bound));
  }
  frames.set_word(frames.here(vm::frame_at::kOpline), this_opline());
  materialise();
  repeatably([&] {
    if (binding.kind == vm::Binding::Kind::Class) {
      call(TJ_HELPER(vm::load_class), kRunsPhp, addresses.in(code(), instr().op1.constant));
    } else {
      call(TJ_HELPER(vm::initialise_class), kRunsPhp, addresses.of(static_cast<const vm::Class*>(binding.owner)));
    }
  });
  frames.forget_after_call();
  Fork has_not_thrown = fork(has_thrown());
  throw_from_opline();
  resume(std::move(has_not_thrown));
  guard(is_up_to_date(), ExitKind::Routine);
  guard(is_set(call(TJ_HELPER(resolve_binding), writes(alias::kBindings), addresses.of_cell(cell))), ExitKind::Unbound);
  frames.environment().checked_bindings = is_bound.edge.environment.checked_bindings;
  join(std::move(is_bound));
  move_to(instr().index);
}

Ref Lowering::read_binding(const vm::Binding& binding, const void* expected) {
  const BindingCell* cell = request.linker.binding_cell(binding, expected);
  if (cell == nullptr) return {};
  const auto load_cell = [&] { return b.load(Width::I64, addresses.of_cell(cell->cell), 0, alias::kBindings); };
  if (!is_first_use(cell)) return load_cell();

  const bool loads_class = binding.kind != vm::Binding::Kind::Function && site().binds_late;
  const Ref found = load_cell();
  if (!loads_class) {
    return check_if(is(found, Cond::Eq, 0), found, ExitKind::Unbound, TJ_HELPER(resolve_binding),
                    writes(alias::kBindings), addresses.of_cell(cell));
  }
  const Ref value = call_if(is(found, Cond::Eq, 0), found, TJ_HELPER(resolve_binding), writes(alias::kBindings),
                            addresses.of_cell(cell));
  bind_late(binding, cell, is(value, Cond::Eq, 0));
  return load_cell();
}

bool Lowering::depend(const vm::Binding& binding, const void* expected) {
  if (!request.is_lasting) return binding.resolve() == expected || decline(Decline::UnboundName);
  return binding.resolve_for_good() == expected || read_binding(binding, expected);
}

Ref Lowering::address_of(const vm::Binding& binding) {
  const void* address = request.is_lasting ? binding.resolve_for_good() : binding.resolve();
  if (address != nullptr) return addresses.of_bound(binding, address);
  return request.is_lasting ? read_binding(binding, nullptr) : decline(Decline::UnboundName);
}

bool Lowering::cache_holds(uint32_t offset, uintptr_t expected) {
  const void* const* steady = profile().steady_cache;
  if (steady == nullptr || !may_embed(false) || reinterpret_cast<uintptr_t>(steady[offset / sizeof(void*)]) != expected)
    return false;
  const Condition is_that_cache{Cond::Eq, run_time_cache(), addresses.in_request(steady)};
  if (b.decide(is_that_cache) == false) return false;
  guard(is_that_cache, ExitKind::Guard);
  return true;
}

Ref Lowering::run_time_cache() {
  FrameState& frame = frames.current();
  return frame.cache ? frame.cache : b.load(Width::I64, frame.base, vm::frame_at::kCache, ir::kNoMemory);
}

}  // namespace tj::jit
