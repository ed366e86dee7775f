// The ways to wait that neither DDS vendor has, and that Rust, Python and others do. Only a program that
// needs them has them.
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdarg>

#include "testapp/clock/slowdown.hpp"

namespace {

using discobench::in_libc;
using discobench::real_duration;
using discobench::real_instant;

/// Lasts to the end of the call that it is made for.
class RealTimeout {
 public:
  explicit RealTimeout(const timespec* given, bool absolute = false) : given_(given != nullptr) {
    time_ = !given_ ? timespec{} : absolute ? real_instant(*given) : real_duration(*given);
  }
  [[nodiscard]] const timespec* get() const { return given_ ? &time_ : nullptr; }

 private:
  bool given_;
  timespec time_{};
};

}  // namespace

extern "C" {

long syscall(long sysno, ...) noexcept {  // NOLINT(cert-dcl50-cpp): it is the C library's
  // No static with a guard, since a guard waits through this very function.
  static std::atomic<long (*)(long, ...)> real;
  if (real.load(std::memory_order_relaxed) == nullptr) {
    real = in_libc<long(long, ...)>("syscall");
  }
  std::array<long, 6> words{};
  va_list rest;
  va_start(rest, sysno);
  for (long& word : words) {
    word = va_arg(rest, long);  // NOLINT(clang-analyzer-valist.Uninitialized)
  }
  va_end(rest);
  const long command = words[1] & FUTEX_CMD_MASK;
  const bool waits = sysno == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a system call's arguments are words
  const RealTimeout timeout(waits ? reinterpret_cast<const timespec*>(words[3]) : nullptr,
                            command != FUTEX_WAIT);
  words[3] = waits ? reinterpret_cast<long>(timeout.get()) : words[3];
  return real.load(std::memory_order_relaxed)(sysno, words[0], words[1], words[2], words[3], words[4],
                                              words[5]);
}

time_t time(time_t* timer) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return timer != nullptr ? *timer = now.tv_sec : now.tv_sec;
}

unsigned sleep(unsigned seconds) {
  timespec left{seconds, 0};
  return nanosleep(&left, &left) == 0 ? 0 : static_cast<unsigned>(left.tv_sec);
}

int usleep(useconds_t useconds) {
  const timespec duration{useconds / 1'000'000, (useconds % 1'000'000) * 1000L};
  return nanosleep(&duration, nullptr);
}

int setitimer(int which, const itimerval* value, itimerval* old) noexcept {
  static auto* const real = in_libc<int(int, const itimerval*, itimerval*)>("setitimer");
  if (which != ITIMER_REAL || value == nullptr) {
    return real(which, value, old);
  }
  const itimerval timer{real_duration(value->it_interval), real_duration(value->it_value)};
  return real(which, &timer, old);
}

unsigned alarm(unsigned seconds) noexcept {
  const itimerval timer{{}, {seconds, 0}};
  itimerval old{};
  setitimer(ITIMER_REAL, &timer, &old);
  return static_cast<unsigned>(discobench::slowed_duration({old.it_value.tv_sec, 0}).tv_sec);
}

int timer_settime(timer_t timerid, int flags, const itimerspec* value, itimerspec* ovalue) noexcept {
  static auto* const real = in_libc<int(timer_t, int, const itimerspec*, itimerspec*)>("timer_settime");
  const itimerspec timer{real_duration(value->it_interval),
                         *RealTimeout(&value->it_value, (flags & TIMER_ABSTIME) != 0).get()};
  return real(timerid, flags, &timer, ovalue);
}

int sem_clockwait(sem_t* sem, clockid_t clock, const timespec* abstime) {
  static auto* const real = in_libc<int(sem_t*, clockid_t, const timespec*)>("sem_clockwait");
  return real(sem, clock, RealTimeout(abstime, true).get());
}

int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  static auto* const real = in_libc<int(const sigset_t*, siginfo_t*, const timespec*)>("sigtimedwait");
  return real(set, info, RealTimeout(timeout).get());
}

int ppoll(pollfd* fds, nfds_t nfds, const timespec* timeout, const sigset_t* ss) {
  static auto* const real = in_libc<int(pollfd*, nfds_t, const timespec*, const sigset_t*)>("ppoll");
  return real(fds, nfds, RealTimeout(timeout).get(), ss);
}

int pselect(int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds, const timespec* timeout,
            const sigset_t* sigmask) {
  static auto* const real =
      in_libc<int(int, fd_set*, fd_set*, fd_set*, const timespec*, const sigset_t*)>("pselect");
  return real(nfds, readfds, writefds, exceptfds, RealTimeout(timeout).get(), sigmask);
}

int epoll_pwait(int epfd, epoll_event* events, int maxevents, int timeout, const sigset_t* ss) {
  static auto* const real = in_libc<int(int, epoll_event*, int, int, const sigset_t*)>("epoll_pwait");
  return real(epfd, events, maxevents, discobench::real_milliseconds(timeout), ss);
}

// What _FORTIFY_SOURCE makes of the call.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
int __poll_chk(pollfd* fds, nfds_t nfds, int timeout, size_t /*size*/) {
  return poll(fds, nfds, timeout);
}

}  // extern "C"
