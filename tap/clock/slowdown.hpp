// The clocks that the library is shown. With `slowdown` they run K times slower, so the machine acts as one K
// times faster: docs/scale.md has the model. With `host_cores` they are the lockstep clock.
#pragma once

#include <sys/time.h>
#include <cstdint>
#include <ctime>
#include <optional>

#include "common/modelled_time.hpp"
#include "tap/clock/libc_function.hpp"

namespace discobench {

/// From now on the process's clocks run this many times slower. Call it before there are threads.
void slow_clocks_down(Slowdown by);

/// They are slowed, or in lockstep.
bool clocks_are_modelled();

std::int64_t ns_of(const timespec& time);
timespec timespec_of(std::int64_t ns);

// From what a library asks for to what the kernel is asked for, and back.
timespec real_duration(const timespec& duration);
timeval real_duration(const timeval& duration);
timespec real_instant(const timespec& instant);
int real_milliseconds(int timeout);
timespec slowed_duration(const timespec& duration);
timeval slowed_duration(const timeval& duration);

/// A time that a call may be given. As a temporary, it lasts to the end of that call.
struct RealTime {
  [[nodiscard]] const timespec* get() const { return time ? &*time : nullptr; }

  std::optional<timespec> time;
};

// Of a duration and of an instant, which may be null.
RealTime real_timeout(const timespec* duration);
RealTime real_deadline(const timespec* instant);

// The instant of the lockstep clock at which such a time is up. For null, that is never.
std::int64_t lockstep_timeout_ns(const timespec* duration);
std::int64_t lockstep_deadline_ns(const timespec* instant);

/// A clock of this machine's, whatever the library is shown.
std::int64_t machine_ns(clockid_t clock);

/// The clock of the agent's orders and of the counters: the lockstep clock, or else CLOCK_MONOTONIC.
std::int64_t run_now_ns();
void sleep_until_run(std::int64_t ns);

}  // namespace discobench
