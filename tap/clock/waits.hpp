// A call that blocks, on whichever clock the process has. Each of these gives `call` the time that it is to
// pass on to the C library, which is null if the program's was.
#pragma once

#include "tap/clock/lockstep.hpp"
#include "tap/clock/slowdown.hpp"

namespace discobench {

/// For a call that fails with EINTR, as are the next two.
template <typename Call>
auto wait_until(lab::Doing by, const timespec* instant, Call call) {
  return lockstep::page != nullptr ? lockstep::wait(by, lockstep_deadline_ns(instant), call)
                                   : call(real_deadline(instant).get());
}

template <typename Call>
auto wait_for(lab::Doing by, const timespec* span, Call call) {
  return lockstep::page != nullptr ? lockstep::wait(by, lockstep_timeout_ns(span), call)
                                   : call(real_timeout(span).get());
}

/// For poll and its like, whose `call` takes milliseconds. Mostly they need not wait, which spares the
/// keeper.
template <typename Call>
int poll_for(int timeout_ms, Call call) {
  if (lockstep::page == nullptr) {
    return call(real_milliseconds(timeout_ms));
  }
  lockstep::keep_pace();
  if (const int ready = call(0); ready > 0 || (ready == 0 && timeout_ms == 0)) {
    return ready;
  }
  const timespec span{timeout_ms / 1000, timeout_ms % 1000 * 1'000'000L};
  return wait_for(lab::Doing::awaiting_host, timeout_ms < 0 ? nullptr : &span, [&](const timespec* alarm) {
    return call(alarm != nullptr && alarm->tv_sec == 0 ? 0 : -1);
  });
}

}  // namespace discobench
