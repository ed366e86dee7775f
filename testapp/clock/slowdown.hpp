// `slowdown`: the library's clocks run K times slower, so the machine acts as one K times faster.
// docs/scale.md has the model.
#pragma once

#include <dlfcn.h>
#include <sys/time.h>
#include <cstdint>
#include <ctime>

namespace discobench {

/// From now on the process's clocks run this many times slower. Call it before there are threads.
void slow_clocks_down(double factor);

bool clocks_are_slowed();

// From what a library asks for to what the kernel is asked for, and back.
timespec real_duration(const timespec& duration);
timeval real_duration(const timeval& duration);
timespec real_instant(const timespec& instant);
int real_milliseconds(int timeout);
timespec slowed_duration(const timespec& duration);

/// The C library's own function, of a name that the program has taken over.
template <typename Function>
Function* in_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// CLOCK_MONOTONIC as the agent sees it, whatever the library is shown.
std::int64_t real_now_ns();

/// Sleeps until an instant of that clock.
void sleep_until_real(std::int64_t ns);

}  // namespace discobench
