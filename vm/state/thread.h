// The state of vm/ that belongs to the thread which runs PHP.
#pragma once

#include "vm/abi/handlers.h"
#include "vm/abi/stacks.h"
#include "vm/bytecode/call_stack.h"
#include "vm/helpers/collector.h"
#include "vm/helpers/release.h"
#include "vm/hooks/loading.h"
#include "vm/hooks/shared_cache.h"

namespace tj::vm {

class Callback;

// Every member starts as zeros, so the object takes no room in the module's file and no memory until it is used.
// The large members come last, which keeps the small and hot ones together.
struct Thread {
  ReleaseQueue releases;
  Collector collector;
  // The engine's sort has no parameter through which to pass this to its comparison function.
  const Callback* comparator = nullptr;
  // The pending interrupt came from raise_interrupt(), and so is no sign of a profiler.
  bool is_own_interrupt = false;
  RequestLoading loading;
  shared_cache::RequestView cache;
  NativeStacks stacks;
  HandlerCache handler_cache;
  SampleTexts sample_texts;
};

// A hidden symbol is addressed directly, rather than through the global offset table.
[[gnu::visibility("hidden")]] extern constinit Thread the_thread;
inline Thread& thread() { return the_thread; }

}  // namespace tj::vm
