// The tracejit.* ini options.
#pragma once

namespace tj::ext {

// For MINIT. Applies the configured values.
void register_ini_options(int module_number, int module_type);

}  // namespace tj::ext
