// `slowdown`: the library's clocks run K times slower, so the machine acts as one K times faster.
// docs/scale.md has the model.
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

bool clocks_are_slowed();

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

// CLOCK_MONOTONIC and CLOCK_REALTIME as the agent sees them, whatever the library is shown.
std::int64_t real_now_ns();
std::int64_t real_wall_ns();

/// Sleeps until an instant of the first.
void sleep_until_real(std::int64_t ns);

}  // namespace discobench
