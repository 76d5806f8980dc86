// How much evidence a process asks for before it compiles.
//
// A root is compiled once the time that compiled code would have saved so far is some multiple of what compiling costs.
// That multiple is the *patience*. It falls as the account fills, and rises with any debt, so that even
// code which stops at once loses only a small part of the time that it ran. A root that has paid in earlier processes
// hardly waits.
//
// Two rules come before that one. A small program gets its first oplines on credit. A threshold that the user has set
// is taken at its word, and scaled only as docs/ini.md says.
#pragma once

#include <chrono>

#include "jit/runtime/root.h"
#include "vm/hooks/hooks.h"

namespace tj::jit::policy {

bool has_own_threshold(vm::ProbeKind kind);
Nanos credit();
bool is_credit_left(vm::ProbeKind kind);
bool has_credit(const Root& root);

// What the process's first compilation costs beyond any other.
Nanos cost_of_starting();
// For code that has no root yet.
float patience(Nanos cost, bool is_lasting);
float patience(const Root& root, Nanos cost);

// A root that was worth this much in an earlier process waits only for its kept patience.
float promising_worth();
bool is_promising(float kept_worth);
float kept_patience(float kept_worth);

// For a request that a server has answered.
void settle_request(std::chrono::nanoseconds cpu_time);

}  // namespace tj::jit::policy
