// When kept profiles are read and written, and what is said there of each root.
//
// Without tracejit.cache_dir, none of these does anything.
#pragma once

#include "jit/runtime/root.h"
#include "jit/runtime/warm_probes.h"

namespace tj::jit::keeping {

// It is 0 if no profiles are kept.
uint64_t fingerprint_of(const vm::Function* function);
// The addresses of these oplines, or of all, may come to mean other code.
void forget_code(const vm::Opline* first);
void forget_all_code();

// These give a newcomer what earlier processes have left.
void recall(WarmProbe& probe, const vm::Function* function, const vm::Opline* opline);
void recall(Profile& profile, const vm::Function* function);
void recall(Root& root);
// Looks again for the names that the root's function and its callees await. Gives whether the function still does.
bool resolve_names(const Root& root);

// For a function whose oplines have been freed.
void note_freed(Profile& profile);
// At the end of a request, while its classes exist. A server's worker writes only now and then.
void write_if_due();
// On the command line, for a process that may never reach its end: daemons are killed, and forked workers often leave
// by _exit().
void write_now_and_then();

}  // namespace tj::jit::keeping
