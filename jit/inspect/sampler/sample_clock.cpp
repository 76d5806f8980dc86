#include "jit/inspect/sampler/sample_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

namespace tj::jit {
namespace {

// The event slows down as samples add up, so a run of a few milliseconds has enough and a long one pays little.
// The periods are not round, lest they keep step with the program.
constexpr uint64_t kFirstEventNanoseconds = 61'000;
constexpr uint64_t kSamplesPerDoubling = 200;
constexpr uint64_t kMostDoublings = 3;
constexpr long kTimerNanoseconds = 997'000;

}  // namespace

void SampleClock::start(int signal, bool is_fine) {
  if (!is_fine || !start_event(signal)) start_timer(signal);
}

bool SampleClock::start_event(int signal) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = kFirstEventNanoseconds;
  event.disabled = 1;
  event.exclude_kernel = 1;  // a signal must not come during a system call
  event.exclude_hv = 1;
  event_ = static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  const f_owner_ex owner{F_OWNER_TID, gettid()};
  if (event_ >= 0 && fcntl(event_, F_SETSIG, signal) == 0 && fcntl(event_, F_SETOWN_EX, &owner) == 0 &&
      fcntl(event_, F_SETFL, O_ASYNC) == 0) {
    samples_ = 0;
    ask_for_next();
    return true;
  }
  abandon();
  return false;
}

void SampleClock::start_timer(int signal) {
  sigevent notice{};
  notice.sigev_notify = SIGEV_THREAD_ID;
  notice.sigev_signo = signal;
  notice._sigev_un._tid = gettid();
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &notice, &timer) != 0) {
    std::fprintf(stderr, "tracejit: cannot start the timer for tracejit.profile: %s\n", std::strerror(errno));
    return;
  }
  const itimerspec period{{0, kTimerNanoseconds}, {0, kTimerNanoseconds}};
  timer_settime(timer, 0, &period, nullptr);
  timer_ = timer;
}

// The event stops at each signal, so that a slow handler cannot starve the program.
void SampleClock::ask_for_next() {
  if (event_ < 0) return;
  if (++samples_ % kSamplesPerDoubling == 0 && samples_ / kSamplesPerDoubling <= kMostDoublings) {
    const uint64_t period = kFirstEventNanoseconds << samples_ / kSamplesPerDoubling;
    ioctl(event_, PERF_EVENT_IOC_PERIOD, &period);
  }
  ioctl(event_, PERF_EVENT_IOC_REFRESH, 1);
}

void SampleClock::stop() {
  if (timer_) timer_delete(*timer_);
  abandon();
}

void SampleClock::abandon() {
  if (event_ >= 0) close(std::exchange(event_, -1));
  timer_.reset();
}

}  // namespace tj::jit
