// `slowdown`: the library's clocks run K times slower, so the machine acts as one K times faster.
// docs/scale.md has the model.
#pragma once

#include <cstdint>
#include <ctime>

namespace discobench {

/// From now on the process's clocks run this many times slower. Call it before there are threads.
void slow_clocks_down(double factor);

/// CLOCK_MONOTONIC as the agent sees it, whatever the library is shown.
std::int64_t real_now_ns();

/// Sleeps until an instant of that clock.
void sleep_until_real(std::int64_t ns);

}  // namespace discobench
