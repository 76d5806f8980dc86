// The server that PHP runs in.
#pragma once

#include <cstdint>
#include <string_view>

namespace tj::vm {

// False for the command line, whose process ends with its one request.
bool serves_many_requests();

// On the command line, the script's path and its first argument. Either may be empty.
std::string_view script_path();
std::string_view first_argument();

// Whether the process may later lose sight of the system's files, as the workers of an FPM pool with `chroot` do.
bool may_change_root();

size_t extension_count();
// A hash of the built-in functions, classes and constants, and of where they are. It is for the time of a request.
uint64_t engine_identity();

// Ends the client's request now, where the server allows that. All of the script's code must have run.
void send_reply();

}  // namespace tj::vm
