// The listener that receives an echo sends the next ping itself, so no thread of ours is woken in
// between. The pinger's own thread only starts a phase, and takes over when a ping is lost or finds
// no room.
#include <array>
#include <cmath>
#include <thread>

#include "testapp/exchange/histogram.hpp"
#include "testapp/exchange/pinger.hpp"

namespace discobench::exchange {
namespace {

using namespace std::chrono_literals;

constexpr auto relaxed = std::memory_order_relaxed;

class Pinger final : public Sender {
 public:
  using Sender::Sender;

 private:
  /// Kept after its ping is given up, so that a late echo counts as slow and not as lost.
  struct Flight {
    std::atomic<std::uint64_t> number;
    std::atomic<std::int64_t> sent_ns;  // 0 once it is answered
  };

  std::uint64_t send(const Phase& phase) override {
    phase_ = phase;
    first_ = turn_;
    over_ = false;
    own_turn_ = true;
    while (!over_) {
      if (!own_turn_.exchange(false)) {
        await_turn();
      } else {
        while (!ping(turn_, own_buffer_)) {
          std::this_thread::sleep_for(retry_pause);
        }
      }
    }
    return turn_ - first_;
  }

  /// Only the thread that moved `turn_` to this number may call it. False if there was no room.
  bool ping(std::uint64_t number, std::span<std::uint8_t> buffer) {
    const Sample sample = format_.make(phase_.kind, number, 1, buffer);
    Flight& flight = flight_of(number);
    const Clock::time_point now = Clock::now();
    if (number - first_ >= phase_.samples || (now >= phase_.end && number != first_)) {
      over_ = true;
      wakeup_.post();
      return true;
    }
    if (phase_.kind == Kind::measured) {
      counters_.sent.store(number - first_ + 1, relaxed);
    }
    flight.number.store(number, relaxed);
    flight.sent_ns.store(to_ns(now), std::memory_order_release);
    return writer_->write(sample) || !setup_.exchange.reliable();
  }

  void on_echo(const Sample& sample, bool first) override {
    const std::int64_t now_ns = to_ns(Clock::now());
    std::uint64_t number = sample.number();
    Flight& flight = flight_of(number);
    const std::int64_t sent_ns = flight.sent_ns.load(std::memory_order_acquire);
    if (admit(sample, first) != 0 && sent_ns != 0 && flight.number.load(relaxed) == number) {
      flight.sent_ns.store(0, relaxed);
      latest_trip_ns_.store(now_ns - sent_ns, relaxed);
      if (sample.kind() == Kind::measured) {
        trips_.add(now_ns - sent_ns);
        bump(counters_.received);
      }
    }
    if (turn_.compare_exchange_strong(number, number + 1) &&
        (setup_.same_thread || !ping(number + 1, listener_buffer_))) {
      own_turn_ = true;
      wakeup_.post();
    }
  }

  void await_turn() {
    if (setup_.exchange.reliable()) {
      wakeup_.wait_until(Clock::time_point::max());
      return;
    }
    std::uint64_t number = turn_;
    const Flight& flight = flight_of(number);
    const std::int64_t sent_ns = flight.sent_ns;
    const bool flying = sent_ns != 0 && flight.number == number;
    if (!wakeup_.wait_until((flying ? from_ns(sent_ns) : Clock::now()) + patience()) && flying &&
        turn_.compare_exchange_strong(number, number + 1)) {
      lossy_ = true;
      own_turn_ = true;
    }
  }

  /// How long a best-effort ping is waited for. Long until one is lost, since each look costs CPU.
  [[nodiscard]] Clock::duration patience() const {
    const Clock::duration trip = std::max(marker_delay(), Clock::duration(latest_trip_ns_.load(relaxed)));
    return (lossy_ ? 2ms : 100ms) + (4 * trip) + (setup_.exchange.sample_size() * 50ns);
  }

  void conclude() override {
    counters_.expected = counters_.sent.load();
    if (trips_.count() == 0) {
      return;
    }
    counters_.min_ns = trips_.min();
    counters_.max_ns = trips_.max();
    counters_.mean_ns = std::llround(trips_.mean());
    counters_.stddev_ns = std::llround(trips_.deviation());
    for (std::size_t i = 0; i < percentiles_ppm.size(); ++i) {
      counters_.percentile_ns[i] = trips_.percentile(percentiles_ppm[i]).value_or(0);
    }
  }

  Flight& flight_of(std::uint64_t number) { return flights_[number % flights_.size()]; }

  Phase phase_;
  std::uint64_t first_ = 0;              // The phase's first number
  std::atomic<std::uint64_t> turn_ = 0;  // The number of the ping in flight, or of the next
  std::atomic<bool> own_turn_ = false;   // Its own thread is to send that one
  std::atomic<bool> over_ = false;
  bool lossy_ = false;
  std::atomic<std::int64_t> latest_trip_ns_ = 0;
  std::array<Flight, 4096> flights_{};
  std::vector<std::uint8_t> own_buffer_ = format_.make_buffer();
  std::vector<std::uint8_t> listener_buffer_ = format_.make_buffer();
  Histogram trips_;
};

}  // namespace

std::unique_ptr<Sender> make_pinger(Setup setup, ExchangeCounters& counters) {
  return std::make_unique<Pinger>(std::move(setup), counters);
}

}  // namespace discobench::exchange
