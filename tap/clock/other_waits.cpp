// The clocks and ways to wait that neither DDS vendor has, and that Rust, Python and others do. Only a
// program that needs them has them.
#include <aio.h>
#include <linux/futex.h>
#include <netdb.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <threads.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdarg>

#include "tap/clock/waits.hpp"

using discobench::in_libc;
using discobench::wait_for;
using discobench::lab::Doing;
using discobench::lockstep::sparing_signal;

extern "C" {

long syscall(long sysno, ...) noexcept {  // NOLINT(cert-dcl50-cpp): it is the C library's
  std::array<long, 6> words{};
  va_list rest;
  va_start(rest, sysno);
  for (long& word : words) {
    word = va_arg(rest, long);  // NOLINT(clang-analyzer-valist.Uninitialized)
  }
  va_end(rest);
  // NOLINTBEGIN(performance-no-int-to-ptr): a system call's arguments are words
  if (sysno == SYS_clock_gettime && discobench::clocks_are_modelled()) {
    return clock_gettime(static_cast<clockid_t>(words[0]), reinterpret_cast<timespec*>(words[1]));
  }
  const long command = words[1] & FUTEX_CMD_MASK;
  const bool waits = sysno == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
                                            command == FUTEX_LOCK_PI || command == FUTEX_WAIT_REQUEUE_PI);
  const auto* const given = reinterpret_cast<const timespec*>(words[3]);
  // NOLINTEND(performance-no-int-to-ptr)
  const auto call = [&](const timespec* time) {
    return in_libc<"syscall">(syscall)(sysno, words[0], words[1], words[2], time, words[4], words[5]);
  };
  if (!waits) {
    return call(given);
  }
  const Doing by = (words[1] & FUTEX_PRIVATE_FLAG) != 0 ? Doing::awaiting_process : Doing::awaiting_host;
  return command == FUTEX_WAIT ? wait_for(by, given, call) : discobench::wait_until(by, given, call);
}

time_t time(time_t* timer) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return timer != nullptr ? *timer = now.tv_sec : now.tv_sec;
}

int timespec_get(timespec* ts, int base) noexcept {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, ts) == 0 ? base : 0;
}

int ftime(timeb* timebuf) {
  timespec now{};
  const int result = clock_gettime(CLOCK_REALTIME, &now);
  *timebuf = {now.tv_sec, static_cast<unsigned short>(now.tv_nsec / 1'000'000)};
  return result;
}

// It gives ticks since any instant, and CPU times, which stay real.
clock_t times(tms* buffer) noexcept {
  const clock_t ticks = in_libc<"times">(times)(buffer);
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long rate = sysconf(_SC_CLK_TCK);
  return discobench::clocks_are_modelled() ? (now.tv_sec * rate) + (now.tv_nsec * rate / 1'000'000'000)
                                           : ticks;
}

unsigned sleep(unsigned seconds) {
  timespec left{seconds, 0};
  return nanosleep(&left, &left) == 0 ? 0 : static_cast<unsigned>(left.tv_sec);
}

int pause() {
  return discobench::wait_until(Doing::awaiting_host, nullptr,
                                [](const timespec* /*never*/) { return in_libc<"pause">(pause)(); });
}

int usleep(useconds_t useconds) {
  const timespec duration{useconds / 1'000'000, (useconds % 1'000'000) * 1000L};
  return nanosleep(&duration, nullptr);
}

int thrd_sleep(const timespec* time_point, timespec* remaining) {
  const int result = clock_nanosleep(CLOCK_REALTIME, 0, time_point, remaining);
  return result == 0 ? 0 : result == EINTR ? -1 : -2;
}

int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return in_libc<"sigtimedwait">(sigtimedwait)(sparing_signal(set), info, time);
  });
}

int semtimedop(int semid, sembuf* sops, size_t nsops, const timespec* timeout) noexcept {
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return in_libc<"semtimedop">(semtimedop)(semid, sops, nsops, time);
  });
}

int aio_suspend(const aiocb* const* list, int nent, const timespec* timeout) {
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return in_libc<"aio_suspend">(aio_suspend)(list, nent, time);
  });
}

int aio_suspend64(const aiocb64* const* list, int nent, const timespec* timeout) {
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return in_libc<"aio_suspend64">(aio_suspend64)(list, nent, time);
  });
}

int gai_suspend(const gaicb* const* list, int ent, const timespec* timeout) {
  return wait_for(Doing::awaiting_host, timeout,
                  [&](const timespec* time) { return in_libc<"gai_suspend">(gai_suspend)(list, ent, time); });
}

int ppoll(pollfd* fds, nfds_t nfds, const timespec* timeout, const sigset_t* ss) {
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return in_libc<"ppoll">(ppoll)(fds, nfds, time, sparing_signal(ss));
  });
}

int pselect(int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds, const timespec* timeout,
            const sigset_t* sigmask) {
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return in_libc<"pselect">(pselect)(nfds, readfds, writefds, exceptfds, time, sparing_signal(sigmask));
  });
}

int epoll_pwait(int epfd, epoll_event* events, int maxevents, int timeout, const sigset_t* ss) {
  return discobench::poll_for(timeout, [&](int ms) {
    return in_libc<"epoll_pwait">(epoll_pwait)(epfd, events, maxevents, ms, sparing_signal(ss));
  });
}

int epoll_pwait2(int epfd, epoll_event* events, int maxevents, const timespec* timeout, const sigset_t* ss) {
  auto* const real = in_libc<"epoll_pwait2">(epoll_pwait2);
  if (real == nullptr) {  // A program that looks for it finds ours, though the C library is older
    errno = ENOSYS;
    return -1;
  }
  return wait_for(Doing::awaiting_host, timeout, [&](const timespec* time) {
    return real(epfd, events, maxevents, time, sparing_signal(ss));
  });
}

// Without the lockstep clock's own handler, no timed wait would end.
int sigaction(int sig, const struct sigaction* act, struct sigaction* oact) noexcept {
  const bool is_taken = discobench::lockstep::page != nullptr && sig == discobench::lab::clock_signal;
  return in_libc<"sigaction">(sigaction)(sig, is_taken ? nullptr : act, oact);
}

sighandler_t signal(int sig, sighandler_t handler) noexcept {
  const bool is_taken = discobench::lockstep::page != nullptr && sig == discobench::lab::clock_signal;
  return is_taken ? SIG_DFL : in_libc<"signal">(signal)(sig, handler);
}

// What _FORTIFY_SOURCE makes of two of them.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
int __poll_chk(pollfd* fds, nfds_t nfds, int timeout, size_t /*size*/) {
  return poll(fds, nfds, timeout);
}

int __ppoll_chk(pollfd* fds, nfds_t nfds, const timespec* timeout, const sigset_t* ss, size_t /*size*/) {
  return ppoll(fds, nfds, timeout, ss);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

}  // extern "C"
