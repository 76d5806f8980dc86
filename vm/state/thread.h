// The state of vm/ that belongs to a thread which runs PHP. What assembly reads is in its StubState.
#pragma once

#include <optional>

#include "vm/abi/handlers.h"
#include "vm/abi/stacks.h"
#include "vm/bytecode/call_stack.h"
#include "vm/helpers/collector.h"
#include "vm/helpers/heap_check.h"
#include "vm/helpers/objects.h"
#include "vm/helpers/release.h"
#include "vm/helpers/spare_pages.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/probes.h"
#include "vm/hooks/shared_cache.h"
#include "vm/layout/layout.h"
#include "vm/state/learnt.h"
#include "vm/state/per_thread.h"

namespace tj::vm {

class Callback;

// Every member starts as zeros, so the object takes no room in the module's file and no memory until it is used.
// The large members come last, which keeps the small and hot ones together.
struct Thread {
  ReleaseQueue releases;
  HeapAccess heap;
  Collector collector;
  // The engine's sort has no parameter through which to pass this to its comparison function.
  Callback* comparator = nullptr;
  ClosureModel closure_model;
  // The pending interrupt came from raise_interrupt(), and so is no sign of a profiler.
  bool is_own_interrupt = false;
  SparePages spare_pages;
  RequestLoading loading;
  shared_cache::RequestView cache;
  NativeStacks stacks;
  ProbeTable probes;
  Assumptions assumptions;
  // These four are learnt at their first use.
  std::optional<Layout> layout;
  std::optional<BuiltinHandler> finish_request;  // It is null in any server but FPM.
  Learnt* shared_learnt = nullptr;
  Learnt own_learnt{};
  HandlerCache handler_cache;
  SampleTexts sample_texts;

  Learnt& learnt() { return shared_learnt != nullptr ? *shared_learnt : own_learnt; }
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern TJ_THREAD_LOCAL constinit PerThread<Thread> the_thread;
inline Thread& thread() { return *the_thread; }

void start_thread();
void end_thread();

}  // namespace tj::vm
