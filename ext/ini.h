// The tracejit.* ini options.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jit/config/settings.h"
#include "vm/layout/zend.h"

namespace tj::ext {

struct Option {
  const char* name;
  uint8_t level;
  std::string default_value;
  bool (*set)(std::string_view text);  // It changes nothing if the text is bad.
  std::string accepts;
  bool jit::Settings::*is_set_by_user = nullptr;  // for an option whose default means more than its value
};

// The engine keeps pointers into both.
struct IniOptions {
  std::vector<Option> options;
  std::vector<zend_ini_entry_def> definitions;
};

// For MINIT. Applies the configured values.
void register_ini_options(int module_number, int module_type);

}  // namespace tj::ext
