#include "tap/wire_watch.hpp"

#include <unistd.h>

#include <cstdio>

#include "tap/clock/slowdown.hpp"

namespace discobench {

void end_as_unmeasurable(Counters& counters, const char* reason) {
  dprintf(STDERR_FILENO, "\n%s\n", reason);
  counters.unmeasurable = 1;
  _exit(1);
}

void WireWatch::sending(rtps::Bytes datagram) {
  tracker.sending(datagram, run_now_ns());
}

void WireWatch::received(rtps::Bytes datagram) {
  tracker.received(datagram, run_now_ns());
}

void WireWatch::look() {
  if (const char* obstacle = tracker.obstacle()) {
    end_as_unmeasurable(counters_, obstacle);
  }
  tracker.look(run_now_ns());
}

}  // namespace discobench
