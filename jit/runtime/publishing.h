// How a region gets from the worker that has compiled it to all the others, and is taken from them again.
#pragma once

#include "jit/runtime/root.h"

namespace tj::jit::publishing {

// Takes in all that other workers have changed since it was last called.
void catch_up();
// The same for one root, which need not be shared. Gives whether its code has changed.
bool catch_up(Root& root);
// Gives the root that the pool has at this probe, as this worker's, or null.
Root* find_root(const vm::Opline* opline, const vm::Class* scope);

// Each of these does nothing for a root that is not shared.
void note_recording(Root& root, bool is_going_on);
void note_abandoned(Root& root);
// The root's count starts again, unless it is to have new code at once.
void withdraw(Root& root, bool starts_counting);

// Gives false if another worker is compiling.
bool take_lease();
void release_lease();
CodePlace next_place();
// Gives false if another worker has taken the place meanwhile, or the system has refused.
bool write(const uint8_t* start, std::span<const uint8_t> code);
// For a record in the shared tables, whose code has been written.
void publish(Root& root, RegionRecord& record);

// For the end of a request in which names have not meant what code expected. The rest of the code stays.
void withdraw_superseded();

}  // namespace tj::jit::publishing
