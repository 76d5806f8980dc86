// Stubs on the oplines at which compiled code can start, and the process's table of what each of them does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

enum class ProbeKind : uint8_t {
  Loop,   // the target of a backward jump
  Entry,  // the first opline after the RECV run, or after GENERATOR_CREATE or a yield; a CATCH
};

// Where the interpreter goes on after a callback, in the frame EG(current_execute_data).
struct Resume {
  const Opline* opline;  // may be the halt op or an exception op
  bool skip_probe;       // go to the opline's original handler, even if it has a stub
};

// The frame's own opline field is stale. A callback may run PHP code, longjmp and switch fibers.
using ProbeCallback = Resume (*)(void* state, Frame* frame, const Opline* opline);

struct HookEvents {
  // A probe that is being counted reached its threshold. Its count starts again.
  Resume (*on_hot)(Frame* frame, const Opline* opline, ProbeKind kind);
  // These oplines are being freed in mid-request. Their probes go back to counting.
  void (*on_code_freed)(const Opline* first, size_t count);
  // Opcache has restarted, so addresses in its shared memory mean other code. All probes go back to counting.
  // No PHP code from shared memory is running.
  void (*on_shared_code_flushed)();
  // Follows that, if at all, once in a request: from here on, shared_cache::is_checked() holds. If this is the
  // request's first script, no PHP code has run with the hooks on.
  void (*on_shared_code_checked)(bool is_first_script);
};

void set_hook_events(const HookEvents& events);
void set_thresholds(uint32_t hot_loop, uint32_t hot_entry);
// What each call of on_hot stands for: the threshold, unless that is very large.
uint32_t arrivals_per_event(ProbeKind kind);
// While off, no callback runs and newly loaded code gets no stubs. Turning it on gives them to all loaded code.
void set_hooks_enabled(bool enabled);

// About how many oplines the request has loaded.
uint64_t program_size();
// The same, less those that it has freed again.
uint64_t live_program_size();

// What the workers of a pool have counted between them, and none has reported. It starts as zeros.
using PooledCounts = std::array<uint16_t, size_t{1} << 15>;
// Moves this process's counts there, and takes back each that is then due to be reported.
void exchange_counts(PooledCounts& pooled);
// For workers that may not live to another exchange: the first is for one that ends, and the second for one that
// starts.
void leave_counts(PooledCounts& pooled);
void take_due_counts(PooledCounts& pooled);

// A probe is counted until one of these says otherwise.
void call_at_probe(const Opline* probe, ProbeCallback callback, void* state);
// Frames of this scope then enter the code without the callback. Null undoes that.
void link_probe(const Opline* probe, const Class* scope, const void* code);
void ignore_probe(const Opline* probe);
// Gives the opline its handler back, so that it costs nothing. Code in opcache's memory keeps its stubs.
void remove_probe(const Function* function, const Opline* probe);
void count_probe(const Opline* probe);
// Every probe goes back to counting. Costs nothing for probes that already do.
void count_all_probes();

}  // namespace tj::vm
