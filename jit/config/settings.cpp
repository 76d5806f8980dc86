#include "jit/config/settings.h"

namespace tj::jit {

Settings& settings() {
  static Settings current;
  return current;
}

}  // namespace tj::jit
