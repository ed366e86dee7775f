// The program exports these functions of the C library, so the middleware's calls land here.
#include "tap/clock/slowdown.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "tap/clock/waits.hpp"

namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
constexpr double longest_wait_ns = 1e18;  // 31 years, which can be added to any clock

double factor = 1;
// When the clocks began to lag.
std::int64_t monotonic_origin_ns = 0;
std::int64_t wall_origin_ns = 0;

using discobench::in_libc;
using discobench::ns_of;
using discobench::real_duration;
using discobench::real_instant;
using discobench::slowed_duration;
using discobench::timespec_of;
using discobench::lab::Doing;

/// Without the C library, whose `syscall` is taken over too.
[[gnu::cold]] int kernel_clock_gettime(clockid_t clock, timespec* now) {
#ifdef __x86_64__
  long result = SYS_clock_gettime;
  asm volatile("syscall" : "+a"(result) : "D"(long{clock}), "S"(now) : "rcx", "r11", "memory");
  if (result < 0) {
    errno = static_cast<int>(-result);
  }
  return result < 0 ? -1 : 0;
#else
  return in_libc<"clock_gettime">(clock_gettime)(clock, now);
#endif
}

/// An allocator may read the clock before the tap has loaded, as AddressSanitizer's does. dlsym frees memory,
/// and so must not be called from there.
[[gnu::always_inline]] inline int real_clock_gettime(clockid_t clock, timespec* now) {
  void* const known = discobench::LibcFunction<"clock_gettime">::address_if_known();
  return (known != nullptr ? reinterpret_cast<decltype(&kernel_clock_gettime)>(known) : kernel_clock_gettime)(
      clock, now);
}

int real_clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  return in_libc<"clock_nanosleep">(clock_nanosleep)(clock, flags, time, left);
}

/// An instant tells which clock it is of, which a condition variable does not: no machine has been up
/// for half of the time since 1970.
std::int64_t origin_of(std::int64_t ns) {
  return ns > wall_origin_ns / 2 ? wall_origin_ns : monotonic_origin_ns;
}

std::int64_t stretched(std::int64_t ns) {
  // One more than the product, so that the slow clock has reached a deadline when its wait ends.
  return ns <= 0 ? ns
                 : static_cast<std::int64_t>(std::min(static_cast<double>(ns + 1) * factor, longest_wait_ns));
}

/// All but those of CPU time and of devices, which have negative ids.
bool is_modelled(clockid_t clock) {
  return discobench::clocks_are_modelled() && clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID &&
         clock != CLOCK_THREAD_CPUTIME_ID;
}

bool is_wall(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM ||
         clock == CLOCK_TAI;
}

/// As clock_nanosleep.
int sleep_in_lockstep(std::int64_t until_ns, timespec* left) {
  const int result = discobench::lockstep::wait(Doing::awaiting_time, until_ns, [](const timespec* alarm) {
    errno = real_clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, alarm, nullptr);
    return errno == 0 ? 0 : -1;
  });
  if (result != 0 && left != nullptr) {
    *left = timespec_of(std::max<std::int64_t>(0, until_ns - discobench::lockstep::now_ns()));
  }
  return result == 0 ? 0 : errno;
}

}  // namespace

namespace discobench {

std::int64_t ns_of(const timespec& time) {
  return (std::min<std::int64_t>(time.tv_sec, 5 * second_ns) * second_ns) +
         time.tv_nsec;  // "Forever" must not overflow
}

timespec timespec_of(std::int64_t ns) {
  return {ns / second_ns, ns % second_ns};
}

timespec real_duration(const timespec& duration) {
  return factor == 1 ? duration : timespec_of(stretched(ns_of(duration)));
}

timeval real_duration(const timeval& duration) {
  const timespec longer = real_duration(timespec{duration.tv_sec, duration.tv_usec * 1000});
  return {longer.tv_sec, longer.tv_nsec / 1000};
}

timespec real_instant(const timespec& instant) {
  const std::int64_t ns = ns_of(instant);
  return factor == 1 ? instant : timespec_of(origin_of(ns) + stretched(ns - origin_of(ns)));
}

int real_milliseconds(int timeout) {
  return timeout <= 0 ? timeout : static_cast<int>(std::min<double>(timeout * factor, INT_MAX));
}

timespec slowed_duration(const timespec& duration) {
  return factor == 1 ? duration
                     : timespec_of(static_cast<std::int64_t>(static_cast<double>(ns_of(duration)) / factor));
}

timeval slowed_duration(const timeval& duration) {
  const timespec shorter = slowed_duration(timespec{duration.tv_sec, duration.tv_usec * 1000});
  return {shorter.tv_sec, shorter.tv_nsec / 1000};
}

RealTime real_timeout(const timespec* duration) {
  return {duration != nullptr ? std::optional(real_duration(*duration)) : std::nullopt};
}

RealTime real_deadline(const timespec* instant) {
  return {instant != nullptr ? std::optional(real_instant(*instant)) : std::nullopt};
}

std::int64_t lockstep_timeout_ns(const timespec* duration) {
  return duration == nullptr ? lab::never_ns : lockstep::now_ns() + ns_of(*duration);
}

std::int64_t lockstep_deadline_ns(const timespec* instant) {
  if (instant == nullptr) {
    return lab::never_ns;
  }
  const std::int64_t ns = ns_of(*instant);
  return ns > lockstep::page->wall_offset_ns / 2 ? ns - lockstep::page->wall_offset_ns : ns;
}

bool clocks_are_modelled() {
  return factor != 1 || lockstep::page != nullptr;
}

void slow_clocks_down(Slowdown by) {
  wall_origin_ns = machine_ns(CLOCK_REALTIME);
  monotonic_origin_ns = machine_ns(CLOCK_MONOTONIC);
  factor = by.factor();
}

std::int64_t machine_ns(clockid_t clock) {
  timespec now{};
  real_clock_gettime(clock, &now);
  return ns_of(now);
}

std::int64_t run_now_ns() {
  return lockstep::page != nullptr ? lockstep::now_ns() : machine_ns(CLOCK_MONOTONIC);
}

void sleep_until_run(std::int64_t ns) {
  const timespec instant = timespec_of(ns);
  while ((lockstep::page != nullptr
              ? sleep_in_lockstep(std::min(ns, lab::never_ns - 1), nullptr)
              : real_clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &instant, nullptr)) == EINTR) {
  }
}

}  // namespace discobench

extern "C" {

int clock_gettime(clockid_t clock_id, timespec* tp) noexcept {
  if (!is_modelled(clock_id)) {
    return real_clock_gettime(clock_id, tp);  // A library reads the clock several times for each datagram
  }
  if (const discobench::lab::Page* page = discobench::lockstep::page) {
    discobench::lockstep::keep_pace();
    *tp = timespec_of(discobench::lockstep::now_ns() + (is_wall(clock_id) ? page->wall_offset_ns : 0));
    return 0;
  }
  const int result = real_clock_gettime(clock_id, tp);
  if (result == 0) {
    const std::int64_t ns = ns_of(*tp);
    *tp = timespec_of(origin_of(ns) +
                      static_cast<std::int64_t>(static_cast<double>(ns - origin_of(ns)) / factor));
  }
  return result;
}

int gettimeofday(timeval* tv, void* /*zone*/) noexcept {
  timespec now{};
  const int result = clock_gettime(CLOCK_REALTIME, &now);
  *tv = {now.tv_sec, now.tv_nsec / 1000};
  return result;
}

int clock_nanosleep(clockid_t clock_id, int flags, const timespec* req, timespec* rem) {
  if (!is_modelled(clock_id)) {
    return real_clock_nanosleep(clock_id, flags, req, rem);
  }
  const bool absolute = (flags & TIMER_ABSTIME) != 0;
  if (discobench::lockstep::page != nullptr) {
    return absolute ? sleep_in_lockstep(discobench::lockstep_deadline_ns(req), nullptr)
                    : sleep_in_lockstep(discobench::lockstep_timeout_ns(req), rem);
  }
  const timespec time = absolute ? real_instant(*req) : real_duration(*req);
  const int result = real_clock_nanosleep(clock_id, flags, &time, rem);
  if (result == EINTR && !absolute && rem != nullptr) {
    *rem = slowed_duration(*rem);
  }
  return result;
}

int nanosleep(const timespec* requested_time, timespec* remaining) {
  const int result = clock_nanosleep(CLOCK_REALTIME, 0, requested_time, remaining);
  errno = result != 0 ? result : errno;
  return result != 0 ? -1 : 0;
}

int select(int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds, timeval* timeout) {
  auto* const real = in_libc<"select">(select);
  if (discobench::lockstep::page != nullptr) {
    const timespec span =
        timeout != nullptr ? timespec{timeout->tv_sec, timeout->tv_usec * 1000} : timespec{};
    const std::int64_t until_ns = discobench::lockstep_timeout_ns(timeout != nullptr ? &span : nullptr);
    const int result = discobench::lockstep::wait(Doing::awaiting_host, until_ns, [&](const timespec* alarm) {
      return in_libc<"pselect">(pselect)(nfds, readfds, writefds, exceptfds, alarm, nullptr);
    });
    if (timeout != nullptr) {
      const timespec left = timespec_of(std::max<std::int64_t>(0, until_ns - discobench::run_now_ns()));
      *timeout = {left.tv_sec, left.tv_nsec / 1000};
    }
    return result;
  }
  if (timeout == nullptr || factor == 1) {
    return real(nfds, readfds, writefds, exceptfds, timeout);
  }
  timeval left = real_duration(*timeout);
  const int result = real(nfds, readfds, writefds, exceptfds, &left);
  *timeout = slowed_duration(left);
  return result;
}

int poll(pollfd* fds, nfds_t nfds, int timeout) {
  return discobench::poll_for(timeout, [&](int ms) { return in_libc<"poll">(poll)(fds, nfds, ms); });
}

int epoll_wait(int epfd, epoll_event* events, int maxevents, int timeout) {
  return discobench::poll_for(
      timeout, [&](int ms) { return in_libc<"epoll_wait">(epoll_wait)(epfd, events, maxevents, ms); });
}

}  // extern "C"
