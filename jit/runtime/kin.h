// What became of earlier code from the same place in the source.
//
// A template that is included again, one mock class after another and the users of a trait all get roots of their own.
// If the first few have not repaid their compilation, the next is unlikely to. If they have, it is likely to.
#pragma once

#include <array>
#include <cstdint>

#include "jit/config/prices.h"

namespace tj::jit {

struct Root;

struct Kin {
  uint64_t key = 0;
  uint32_t recorded = 0;
  uint32_t members = 0;  // that have been compiled
  Nanos spent = 0;
  Nanos saved = 0;

  // How many members' worth of compiling has not been repaid.
  float unpaid_members() const;
  bool has_paid_well() const;
};

// It is lossy: a newcomer takes the place of any other kin.
class KinTable {
 public:
  Kin& of(const Root& root);

 private:
  std::array<Kin, 1024> entries_{};
};

}  // namespace tj::jit
