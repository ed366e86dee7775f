#include "testapp/exchange/party.hpp"

#include <cerrno>
#include <ctime>

namespace discobench::exchange {

bool Wakeup::wait_until(Clock::time_point deadline) {
  const std::int64_t ns = to_ns(deadline);
  const timespec until{ns / 1'000'000'000, ns % 1'000'000'000};
  while (sem_clockwait(&semaphore_, CLOCK_MONOTONIC, &until) != 0) {
    if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

Party::Party(Setup setup, ExchangeCounters& counters)
    : setup_(std::move(setup)), format_(setup_.exchange, setup_.packed), counters_(counters) {}

std::uint32_t Party::admit(const Sample& sample, bool first) {
  if (first && setup_.exchange.instances() != 0) {
    bump(counters_.instances);
  }
  const std::uint32_t count = is_marker(sample.kind()) ? 1 : format_.check(sample);
  if (count == 0) {
    bump(counters_.damaged);
  }
  return count;
}

void Party::open_window() {
  cpu_at_opening_ = std::clock();
  opened_ = Clock::now();
}

void Party::close_window() {
  counters_.window_ns = to_ns(Clock::now()) - to_ns(opened_);
  counters_.cpu_ns = (std::clock() - cpu_at_opening_) * (1'000'000'000 / CLOCKS_PER_SEC);
}

}  // namespace discobench::exchange
