// Names from PHP programs, made fit for other tools.
#pragma once

#include <string>
#include <string_view>

namespace tj::vm {

// Valid UTF-8 on one line: control characters and stray bytes become "?".
std::string printable(std::string_view text);

}  // namespace tj::vm
