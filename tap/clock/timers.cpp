// The C library's timers. What is left of one reads on the process's clock too.
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "tap/clock/lockstep.hpp"
#include "tap/clock/lockstep_timers.hpp"
#include "tap/clock/slowdown.hpp"

using discobench::in_libc;

namespace {

/// Zero, which disarms a timer, stays zero either way.
itimerspec real_timer(const itimerspec& timer, bool absolute) {
  return {discobench::real_duration(timer.it_interval),
          absolute ? discobench::real_instant(timer.it_value) : discobench::real_duration(timer.it_value)};
}

/// Passes on the result of the call that has filled in `left`.
int with_slowed(int result, itimerspec* left) {
  if (result == 0 && left != nullptr) {
    *left = {discobench::slowed_duration(left->it_interval), discobench::slowed_duration(left->it_value)};
  }
  return result;
}

/// `set` and `get` are the C library's calls for the timer, of which `set` takes flags and a time.
template <typename Set, typename Get>
int set_timer(discobench::lockstep::TimerName name, int flags, const itimerspec& timer, itimerspec* old,
              Set set, Get get) {
  static_assert(int{TFD_TIMER_ABSTIME} == TIMER_ABSTIME);
  const bool absolute = (flags & TIMER_ABSTIME) != 0;
  if (discobench::lockstep::page == nullptr) {
    return with_slowed(set(flags, real_timer(timer, absolute), old), old);
  }
  if (const int result = set(0, {}, nullptr); result != 0) {
    return result;
  }
  if (old != nullptr) {
    *old = discobench::lockstep::time_left(name);
  }
  discobench::lockstep::set_timer(name, timer, absolute, [=] {
    // The clock must not go on before the kernel has acted on it.
    itimerspec left{{}, {0, 1000}};
    for (set(0, left, nullptr); get(&left) == 0 && discobench::ns_of(left.it_value) > 0;) {
    }
  });
  return 0;
}

template <typename Get>
int get_timer(discobench::lockstep::TimerName name, itimerspec* left, Get get) {
  const int result = with_slowed(get(left), left);
  if (result == 0 && discobench::lockstep::page != nullptr) {
    *left = discobench::lockstep::time_left(name);
  }
  return result;
}

auto getter_of(int fd) {
  return [fd](itimerspec* left) { return in_libc<"timerfd_gettime">(timerfd_gettime)(fd, left); };
}

auto getter_of(timer_t timer) {
  return [timer](itimerspec* left) { return in_libc<"timer_gettime">(timer_gettime)(timer, left); };
}

itimerspec finely(const itimerval& timer) {
  return {{timer.it_interval.tv_sec, timer.it_interval.tv_usec * 1000},
          {timer.it_value.tv_sec, timer.it_value.tv_usec * 1000}};
}

itimerval coarsely(const itimerspec& timer) {
  return {{timer.it_interval.tv_sec, timer.it_interval.tv_nsec / 1000},
          {timer.it_value.tv_sec, timer.it_value.tv_nsec / 1000}};
}

int get_real_itimer(itimerspec* left) {
  itimerval coarse{};
  const int result = in_libc<"getitimer">(getitimer)(ITIMER_REAL, &coarse);
  *left = finely(coarse);
  return result;
}

int set_real_itimer(int /*flags*/, const itimerspec& timer, itimerspec* old) {
  const itimerval coarse = coarsely(timer);
  itimerval was{};
  const int result = in_libc<"setitimer">(setitimer)(ITIMER_REAL, &coarse, &was);
  if (old != nullptr) {
    *old = finely(was);
  }
  return result;
}

}  // namespace

extern "C" {

int timerfd_settime(int ufd, int flags, const itimerspec* utmr, itimerspec* otmr) noexcept {
  const auto set = [ufd](int how, const itimerspec& timer, itimerspec* old) {
    return in_libc<"timerfd_settime">(timerfd_settime)(ufd, how, &timer, old);
  };
  return set_timer({'f', ufd}, flags, *utmr, otmr, set, getter_of(ufd));
}

int timerfd_gettime(int ufd, itimerspec* otmr) noexcept {
  return get_timer({'f', ufd}, otmr, getter_of(ufd));
}

int timer_settime(timer_t timerid, int flags, const itimerspec* value, itimerspec* ovalue) noexcept {
  const auto set = [timerid](int how, const itimerspec& timer, itimerspec* old) {
    return in_libc<"timer_settime">(timer_settime)(timerid, how, &timer, old);
  };
  return set_timer({'t', reinterpret_cast<std::intptr_t>(timerid)}, flags, *value, ovalue, set,
                   getter_of(timerid));
}

int timer_gettime(timer_t timerid, itimerspec* value) noexcept {
  return get_timer({'t', reinterpret_cast<std::intptr_t>(timerid)}, value, getter_of(timerid));
}

int setitimer(int which, const itimerval* value, itimerval* old) noexcept {
  if (which != ITIMER_REAL || value == nullptr) {
    return in_libc<"setitimer">(setitimer)(which, value, old);
  }
  itimerspec was{};
  const int result = set_timer({'i', 0}, 0, finely(*value), &was, set_real_itimer, get_real_itimer);
  if (old != nullptr) {
    *old = coarsely(was);
  }
  return result;
}

int getitimer(int which, itimerval* value) noexcept {
  if (which != ITIMER_REAL) {
    return in_libc<"getitimer">(getitimer)(which, value);
  }
  itimerspec left{};
  const int result = get_timer({'i', 0}, &left, get_real_itimer);
  *value = coarsely(left);
  return result;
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
