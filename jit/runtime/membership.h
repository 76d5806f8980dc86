// How a worker comes to share code with others, and goes on to a later generation.
//
// Rule: it changes generation only while none of its compiled code has a frame, and drops all its lasting code first.
#pragma once

#include <cstdint>

namespace tj::jit::membership {

// Once the request has found out whether opcache has restarted.
void on_checked(bool is_first_script);
// After the request's own code has gone.
void end_request();
// After the compiling that follows it.
void report_work();

// Whether the worker's settings and precautions are its party's: those of the request's start, and those of this
// moment.
bool may_adopt();
bool may_publish();
// Gives up on sharing after this request, because the system has refused something.
void fail(const char* reason);

}  // namespace tj::jit::membership
