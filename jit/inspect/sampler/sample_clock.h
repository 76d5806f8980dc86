// Sends this thread a signal as it uses the processor. It is silent while the thread waits, so no sleep is cut short.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

namespace tj::jit {

class SampleClock {
 public:
  // A processor-time timer fires only at the kernel's ticks, a few hundred times a second. A fine clock is a perf
  // event instead, where the kernel allows the process one.
  void start(int signal, bool is_fine);
  // For the end of the signal's handler.
  void ask_for_next();
  void stop();
  // For a forked child, which has no timer and shares its parent's event.
  void abandon();

 private:
  bool start_event(int signal);
  void start_timer(int signal);

  int event_ = -1;
  uint64_t samples_ = 0;
  std::optional<timer_t> timer_;
};

}  // namespace tj::jit
