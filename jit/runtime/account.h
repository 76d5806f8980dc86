// What the JIT has gained or lost in this process.
//
// The account pays for recording, compiling and every way out of compiled code, and earns what compiled code saves.
// Its balance matters as a share of the time that the process has run.
#pragma once

#include <algorithm>

#include "jit/config/prices.h"

namespace tj::jit {

class Account {
 public:
  void note_time(Nanos time) { time_ += time; }
  // Compiled code runs for about as long as it saves.
  void earn(Nanos amount) {
    balance_ += amount;
    time_ += amount > 0 ? amount : 0;
  }
  void pay(Nanos amount) { balance_ -= amount; }
  // For recording and compiling.
  void invest(Nanos amount) {
    pay(amount);
    invested_ += amount;
  }
  // All that has been invested is found to have cost this much. It pays whatever the prices have left out.
  void pay_up_to(Nanos measured) {
    const Nanos unpaid = std::max<Nanos>(measured - invested_ - surcharges_, 0);
    pay(unpaid);
    surcharges_ += unpaid;
  }

  Nanos balance() const { return balance_; }
  Nanos invested() const { return invested_; }
  // It is an estimate from the probes' counts, which leaves out built-ins and cold code.
  Nanos time() const { return time_; }

 private:
  Nanos balance_ = 0;
  Nanos invested_ = 0;
  Nanos surcharges_ = 0;
  Nanos time_ = 0;
};

}  // namespace tj::jit
