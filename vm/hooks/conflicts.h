// What tracejit cannot work beside.
#pragma once

#include <optional>
#include <string>

namespace tj::vm {

// The first conflict, with its remedy. Complete only once every extension has started.
std::optional<std::string> find_conflict();

// The one conflict that can arise in mid-request. Cheap.
bool is_executor_replaced();

}  // namespace tj::vm
