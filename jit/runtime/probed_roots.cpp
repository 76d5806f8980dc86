#include "jit/runtime/probed_roots.h"

#include <utility>

namespace tj::jit {

void ProbedRoots::add(Root& root) {
  if (root.kind == RootKind::Prologue) return;
  const vm::Code& code = root.profile->code;
  Root*& ring = rings_[code.opline(root.start)];
  if (ring == nullptr) ring = root.next_scope = &root;
  if (root.next_scope == nullptr) root.next_scope = std::exchange(ring->next_scope, &root);
  if (root.is_abandoned && root.region == nullptr && root.next_scope == &root && !code.is_closure) {
    vm::ignore_probe(code.opline(root.start));
  } else {
    vm::call_at_probe(code.opline(root.start), callback_, &root);
  }
}

void ProbedRoots::remove(Root& root) {
  if (root.next_scope == nullptr) return;
  const vm::Opline* opline = root.profile->code.opline(root.start);
  Root* previous = &root;
  while (previous->next_scope != &root) previous = previous->next_scope;
  previous->next_scope = root.next_scope;
  root.next_scope = nullptr;
  if (previous == &root) {
    rings_.erase(opline);
    vm::count_probe(opline);
  } else {
    rings_[opline] = previous;
    vm::call_at_probe(opline, callback_, previous);
  }
}

}  // namespace tj::jit
