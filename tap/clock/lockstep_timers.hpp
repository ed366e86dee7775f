// The kernel's timers know nothing of the lockstep clock. So they stay unset, and a thread that waits on that
// clock sets each off when it is due.
#pragma once

#include <cstdint>
#include <ctime>
#include <functional>
#include <utility>

namespace discobench::lockstep {

/// The kind of a timer, and its descriptor or id.
using TimerName = std::pair<char, std::intptr_t>;

/// `set_off` makes the kernel's timer expire at once, and only once.
void set_timer(TimerName name, const itimerspec& timer, bool absolute, std::function<void()> set_off);
itimerspec time_left(TimerName name);

}  // namespace discobench::lockstep
