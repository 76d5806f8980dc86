// Names for code and classes that mean the same in another process, wherever the program is installed.
#pragma once

#include <cstdint>
#include <string_view>

#include "vm/layout/handles.h"

namespace tj::vm {

// A hash of a user function's name, scope and bytecode. It is never 0. Paths and line numbers have no part in it.
uint64_t fingerprint_of(const Function* function);

// The name of an anonymous class holds a path and a serial number.
bool has_portable_name(const Class* type);

// These give null for what has not been declared. They never load anything.
const Class* declared_class(std::string_view name);
// `scope` is null for a function that is no method.
const Function* declared_function(const Class* scope, std::string_view name);

// Such as 802 for PHP 8.2. Bytecode differs from one to the next.
uint32_t minor_version();

// What crc32() gives in PHP.
uint32_t checksum_of(std::string_view bytes);

}  // namespace tj::vm
