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

namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
constexpr double longest_wait_ns = 1e18;  // 31 years, which can be added to any clock

double factor = 1;
// When the clocks began to lag.
std::int64_t monotonic_origin_ns = 0;
std::int64_t wall_origin_ns = 0;

using discobench::in_libc;
using discobench::real_duration;
using discobench::real_instant;
using discobench::real_milliseconds;
using discobench::slowed_duration;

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

std::int64_t ns_of(const timespec& time) {
  return (std::min<std::int64_t>(time.tv_sec, 5 * second_ns) * second_ns) +
         time.tv_nsec;  // "Forever" must not overflow
}

timespec timespec_of(std::int64_t ns) {
  return {ns / second_ns, ns % second_ns};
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
bool is_slowed(clockid_t clock) {
  return factor != 1 && clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

}  // namespace

namespace discobench {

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

bool clocks_are_slowed() {
  return factor != 1;
}

void slow_clocks_down(Slowdown by) {
  wall_origin_ns = real_wall_ns();
  monotonic_origin_ns = real_now_ns();
  factor = by.factor();
}

std::int64_t real_wall_ns() {
  timespec now{};
  real_clock_gettime(CLOCK_REALTIME, &now);
  return ns_of(now);
}

std::int64_t real_now_ns() {
  timespec now{};
  real_clock_gettime(CLOCK_MONOTONIC, &now);
  return ns_of(now);
}

void sleep_until_real(std::int64_t ns) {
  const timespec instant = timespec_of(ns);
  while (real_clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &instant, nullptr) == EINTR) {
  }
}

}  // namespace discobench

extern "C" {

int clock_gettime(clockid_t clock_id, timespec* tp) noexcept {
  if (!is_slowed(clock_id)) {
    return real_clock_gettime(clock_id, tp);  // A library reads the clock several times for each datagram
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
  if (!is_slowed(clock_id)) {
    return real_clock_nanosleep(clock_id, flags, req, rem);
  }
  const bool absolute = (flags & TIMER_ABSTIME) != 0;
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
  if (timeout == nullptr || factor == 1) {
    return real(nfds, readfds, writefds, exceptfds, timeout);
  }
  timeval left = real_duration(*timeout);
  const int result = real(nfds, readfds, writefds, exceptfds, &left);
  *timeout = slowed_duration(left);
  return result;
}

int poll(pollfd* fds, nfds_t nfds, int timeout) {
  return in_libc<"poll">(poll)(fds, nfds, real_milliseconds(timeout));
}

int epoll_wait(int epfd, epoll_event* events, int maxevents, int timeout) {
  return in_libc<"epoll_wait">(epoll_wait)(epfd, events, maxevents, real_milliseconds(timeout));
}

}  // extern "C"
