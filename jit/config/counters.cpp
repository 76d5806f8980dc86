#include "jit/config/counters.h"

namespace tj::jit {

Counters& counters() {
  static auto* const all = new Counters;
  return *all;
}

}  // namespace tj::jit
