// Freeing values from compiled code, whose frames may not be in memory.
//
// A quiet release frees what it can without running PHP code. From the first value that needs more (a destructor, a
// handler of its own, a weak reference, a resource, a cycle collection, more C stack) it only queues the releases that
// are left, in the engine's order. The region then exits, and finish_releases() does them with the frames in place.
#pragma once

#include <cstdint>
#include <vector>

#include "vm/layout/handles.h"

namespace tj::vm {

struct ReleaseQueue {
  std::vector<Counted*> waiting;  // Each entry holds one count.
  bool awaits_destructor = false;
};

// Both take a value whose count was just decremented, and either is 0 or may leave a cycle.
bool release_quietly(void* counted);  // true if anything was queued
void release_now(void* counted);

// For a returning frame. Each bit names a variable that may be counted, and the last also stands for all after it.
inline constexpr uint32_t kLastCandidate = 63;
void release_variables(Frame* frame, uint64_t candidates);
// As the engine frees a built-in's arguments: at once, and without a word to the cycle collector.
void release_temporaries(Zval* first, uint32_t count);

// Adds a release that has not begun to the queue.
void queue_release(Counted* counted);
void finish_releases();
// Whether the queue began with a destructor or the like, rather than with a collection that is due.
bool queue_awaits_destructor();
void forget_releases();

}  // namespace tj::vm
