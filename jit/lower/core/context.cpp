// What a rule may ask of its frame and of the class cache.
#include "jit/lower/core/lowering.h"

namespace tj::jit {

Ref Lowering::self() {
  FrameState& frame = frames.current();
  if (!frame.self) frame.self = b.load(Width::I64, frame.base, vm::frame_at::kThis, ir::kNoMemory);
  return frame.self;
}

Value Lowering::this_value() {
  Value value = counted(self(), vm::kObjectTag, frames.current().self_class);
  value.lender = frames.current().self_lender;
  if (!code().is_closure && !code().is_script && code().scope != nullptr)
    value.declared_class = vm::class_name(code().scope);
  return value;
}

Condition Lowering::has_this() {
  if (!code().is_closure && !code().is_script) return always(code().scope != nullptr && !code().is_static);
  return is(frames.word(frames.here(vm::frame_at::kCallInfo), Shadow::Kind::Half), Cond::AnyBits, 0xff);
}

Ref Lowering::ask(const Query& query, Ref key, Ref function) {
  const CachedQuery* cached = request.linker.cached(query);
  if (cached == nullptr) return {};
  const Ref place = b.binary(Op::And, b.binary(Op::Xor, key, cached->salt), ClassCacheEntry::kMask);
  const Ref entry = b.binary(Op::Add, place, addresses.of_cell(request.linker.class_cache()));
  const Ref known_key = b.load(Width::I64, entry, offsetof(ClassCacheEntry, key), alias::kClassCache);
  const Ref answer = b.load(Width::I64, entry, offsetof(ClassCacheEntry, answer), alias::kClassCache);
  return call_if({Cond::Ne, known_key, key}, answer, TJ_HELPER(answer_query), writes(alias::kClassCache),
                 addresses.of(cached), key, function ? function : b.integer(0));
}

std::optional<bool> Lowering::sends_by_reference() {
  return frames.pending() != nullptr ? frames.pending()->sends_by_reference : std::nullopt;
}

}  // namespace tj::jit
