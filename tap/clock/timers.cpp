// The C library's timers. What is left of one reads on the slowed clock too.
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "tap/clock/slowdown.hpp"

using discobench::in_libc;

namespace {

/// Zero, which disarms a timer, stays zero either way.
itimerspec real_timer(const itimerspec& timer, bool absolute) {
  return {discobench::real_duration(timer.it_interval),
          absolute ? discobench::real_instant(timer.it_value) : discobench::real_duration(timer.it_value)};
}

/// Passes on the result of the call that has filled in `left`.
template <typename Timer>
int with_slowed(int result, Timer* left) {
  if (result == 0 && left != nullptr) {
    *left = {discobench::slowed_duration(left->it_interval), discobench::slowed_duration(left->it_value)};
  }
  return result;
}

}  // namespace

extern "C" {

int timerfd_settime(int ufd, int flags, const itimerspec* utmr, itimerspec* otmr) noexcept {
  const itimerspec timer = real_timer(*utmr, (flags & TFD_TIMER_ABSTIME) != 0);
  return with_slowed(in_libc<"timerfd_settime">(timerfd_settime)(ufd, flags, &timer, otmr), otmr);
}

int timerfd_gettime(int ufd, itimerspec* otmr) noexcept {
  return with_slowed(in_libc<"timerfd_gettime">(timerfd_gettime)(ufd, otmr), otmr);
}

int timer_settime(timer_t timerid, int flags, const itimerspec* value, itimerspec* ovalue) noexcept {
  const itimerspec timer = real_timer(*value, (flags & TIMER_ABSTIME) != 0);
  return with_slowed(in_libc<"timer_settime">(timer_settime)(timerid, flags, &timer, ovalue), ovalue);
}

int timer_gettime(timer_t timerid, itimerspec* value) noexcept {
  return with_slowed(in_libc<"timer_gettime">(timer_gettime)(timerid, value), value);
}

int setitimer(int which, const itimerval* value, itimerval* old) noexcept {
  auto* const real = in_libc<"setitimer">(setitimer);
  if (which != ITIMER_REAL || value == nullptr) {
    return real(which, value, old);
  }
  const itimerval timer{discobench::real_duration(value->it_interval),
                        discobench::real_duration(value->it_value)};
  return with_slowed(real(which, &timer, old), old);
}

int getitimer(int which, itimerval* value) noexcept {
  return with_slowed(in_libc<"getitimer">(getitimer)(which, value), which == ITIMER_REAL ? value : nullptr);
}

unsigned alarm(unsigned seconds) noexcept {
  const itimerval timer{{}, {seconds, 0}};
  itimerval old{};
  setitimer(ITIMER_REAL, &timer, &old);
  const bool rounds_up = old.it_value.tv_usec >= (old.it_value.tv_sec == 0 ? 1 : 500'000);
  return static_cast<unsigned>(old.it_value.tv_sec) + (rounds_up ? 1 : 0);
}

useconds_t ualarm(useconds_t value, useconds_t interval) noexcept {
  const itimerval timer{{0, interval}, {0, value}};
  itimerval old{};
  return setitimer(ITIMER_REAL, &timer, &old) == 0
             ? static_cast<useconds_t>((old.it_value.tv_sec * 1'000'000) + old.it_value.tv_usec)
             : static_cast<useconds_t>(-1);
}

}  // extern "C"
