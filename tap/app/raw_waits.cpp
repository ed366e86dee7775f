#include "tap/app/raw_waits.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string>

#include "tap/clock/slowdown.hpp"

namespace discobench::app {
namespace {

/// The call's number, its six arguments, the stack and the instruction.
using BlockedCall = std::array<unsigned long, 9>;

BlockedCall blocked_call_of(const char* thread) {
  std::array<char, 256> text{};
  const int fd = open(("/proc/self/task/" + std::string(thread) + "/syscall").c_str(), O_RDONLY | O_CLOEXEC);
  BlockedCall call{};
  if (read(fd, text.data(), text.size() - 1) > 0) {
    char* rest = text.data();
    std::ranges::generate(call, [&] { return std::strtoul(rest, &rest, 0); });
  }
  close(fd);
  return call;
}

/// A poll counts even without a timeout, since what it polls may be a timer that was set the same way.
bool may_be_timed(const BlockedCall& call) {
  constexpr std::array waits{
      SYS_nanosleep,   SYS_clock_nanosleep, SYS_ppoll,          SYS_pselect6,
      SYS_epoll_pwait, SYS_epoll_pwait2,    SYS_io_uring_enter,
#ifdef SYS_poll
      SYS_poll,        SYS_select,          SYS_epoll_wait,
#endif
  };
  return (call[0] == SYS_futex && call[4] != 0) || std::ranges::count(waits, static_cast<int>(call[0])) > 0;
}

Dl_info object_at(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info;
}

}  // namespace

bool has_raw_wait() {
  const void* const plain_call = LibcFunction<"syscall">::address();
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's
  while (const dirent* thread = threads ? readdir(threads.get()) : nullptr) {
    const BlockedCall call = thread->d_name[0] == '.' ? BlockedCall{} : blocked_call_of(thread->d_name);
    if (call.back() == 0 || !may_be_timed(call)) {
      continue;
    }
    const Dl_info place =
        object_at(reinterpret_cast<const void*>(call.back()));  // NOLINT(performance-no-int-to-ptr)
    // Of what goes through syscall(), only futexes are slowed.
    if (place.dli_fbase != object_at(plain_call).dli_fbase ||
        (place.dli_saddr == plain_call && call[0] != SYS_futex)) {
      return true;
    }
  }
  return false;
}

}  // namespace discobench::app
