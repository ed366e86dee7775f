#include "common/program/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "common/error.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

std::atomic<std::int64_t> interrupted_at_ns = 0;

void on_signal(int /*number*/) {
  // Wrappers such as `timeout` and `sudo` deliver one Ctrl-C twice.
  constexpr std::int64_t echo_ns = 500'000'000;
  const std::int64_t now = to_ns(Clock::now());
  if (std::int64_t first = 0;
      !interrupted_at_ns.compare_exchange_strong(first, now) && now - first > echo_ns) {
    _exit(static_cast<int>(ExitStatus::interrupted));
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    if (number != SIGHUP || before.sa_handler != SIG_IGN) {  // As `nohup` leaves it
      sigaction(number, &action, nullptr);
    }
  }
}

void check_interrupt() {
  if (interrupted_at_ns != 0) {
    throw Error(ExitStatus::interrupted, "interrupted");
  }
}

}  // namespace discobench
