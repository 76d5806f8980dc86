// Whether the JIT runs: it does during a request, if tracejit.enable is on and nothing rules it out.
#pragma once

#include <optional>
#include <string>

namespace tj::ext {

// The value of tracejit.enable.
void set_wanted(bool wanted);
// For the rest of the process. The first reason stands, and is logged once the JIT is wanted.
void rule_out(const std::string& reason);
// Empty if the JIT runs.
std::optional<std::string> disabled_reason();

// Requests before this, such as that of preloading, are left alone.
void finish_startup();
void start_request();
void end_request();
bool has_served_request();

}  // namespace tj::ext
