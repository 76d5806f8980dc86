#include "jit/runtime/probed_roots.h"

#include <utility>

namespace tj::jit {

void ProbedRoots::add(Root& root) {
  if (root.kind == RootKind::Prologue) return;
  const vm::Code& code = root.profile->code;
  Ring& ring = rings_[code.opline(root.start)];
  if (ring.any == nullptr) ring.any = root.next_scope = root.previous_scope = &root;
  if (root.next_scope == nullptr) {
    root.next_scope = std::exchange(ring.any->next_scope, &root);
    root.previous_scope = std::exchange(root.next_scope->previous_scope, &root);
  }
  ring.any = &root;
  ring.scopes |= Ring::bit_of(root.scope);
  if (root.is_abandoned && root.region == nullptr && root.next_scope == &root && !code.is_closure) {
    vm::ignore_probe(code.opline(root.start));
  } else {
    vm::call_at_probe(code.opline(root.start), callback_, &ring);
  }
}

void ProbedRoots::remove(Root& root) {
  if (root.next_scope == nullptr) return;
  const vm::Opline* opline = root.profile->code.opline(root.start);
  Root* previous = root.previous_scope;
  previous->next_scope = root.next_scope;
  root.next_scope->previous_scope = previous;
  root.next_scope = nullptr;
  if (previous == &root) {
    rings_.erase(opline);
    return vm::count_probe(opline);
  }
  Ring& ring = rings_[opline];
  ring.any = previous;
  vm::call_at_probe(opline, callback_, &ring);
  // A ring with many more roots than bits would have them all set anyway.
  constexpr uint32_t kMostRoots = 256;
  ring.scopes = 0;
  uint32_t roots = 0;
  for (const Root* other = previous; roots == 0 || other != previous; other = other->next_scope) {
    ring.scopes |= ++roots < kMostRoots ? Ring::bit_of(other->scope) : ~uint64_t{0};
    if (roots == kMostRoots) break;
  }
}

}  // namespace tj::jit
