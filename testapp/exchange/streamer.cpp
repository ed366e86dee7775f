#include <thread>

#include "testapp/exchange/streamer.hpp"

namespace discobench::exchange {
namespace {

/// Rings at an instant, which spares the sender from reading the clock for each sample.
class Alarm {
 public:
  explicit Alarm(Clock::time_point at) : thread_([this, at] { rung_ = !cancel_.wait_until(at); }) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { cancel_.post(); }

  [[nodiscard]] bool rung() const { return rung_.load(std::memory_order_relaxed); }

 private:
  std::atomic<bool> rung_ = false;
  Wakeup cancel_;
  std::jthread thread_;
};

class Streamer final : public Sender {
 public:
  using Sender::Sender;

 private:
  std::uint64_t send(const Phase& phase) override {
    const Alarm alarm(phase.end);
    const Clock::duration interval(setup_.exchange.burst_interval_ns());
    kind_ = phase.kind;
    sent_ = 0;
    if (interval.count() == 0 || kind_ == Kind::prime) {
      burst(phase.samples, [&] { return alarm.rung(); });
      return sent_;
    }
    const std::uint64_t size = setup_.exchange.burst();
    for (Clock::time_point start = Clock::now();
         sent_ < phase.samples && (start < phase.end || sent_ == 0);) {
      const std::uint64_t samples = std::min(size, phase.samples - sent_);
      // A burst and its share of the interval both count or neither does, or the rate would be off.
      const Clock::time_point next =
          start + std::chrono::round<Clock::duration>(
                      interval * (static_cast<double>(samples) / static_cast<double>(size)));
      burst(samples, [&] { return alarm.rung() && Clock::now() >= next; });
      start = std::max(next, Clock::now());
      std::this_thread::sleep_until(next);
    }
    return sent_;
  }

  template <typename Stop>
  void burst(std::uint64_t samples, Stop stop) {
    const std::uint32_t capacity = kind_ == Kind::prime ? 1 : format_.capacity();
    const std::uint32_t batch = samples_per_batch(setup_.exchange);
    std::uint32_t unflushed = 0;
    while (samples > 0) {
      const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(capacity, samples));
      const Sample sample = format_.make(kind_, number_++, count, buffer_);
      while (!writer_->write(sample) && setup_.exchange.reliable()) {
        std::this_thread::sleep_for(retry_pause);
      }
      samples -= count;
      sent_ += count;
      if (kind_ == Kind::measured) {
        counters_.sent.store(sent_, std::memory_order_relaxed);
      }
      unflushed += count;
      if (unflushed >= batch) {
        writer_->flush();
        unflushed = 0;
      }
      if (stop()) {
        break;
      }
    }
    writer_->flush();
  }

  std::vector<std::uint8_t> buffer_ = format_.make_buffer();
  Kind kind_ = Kind::prime;
  std::uint64_t number_ = 0;
  std::uint64_t sent_ = 0;  // In this phase
};

}  // namespace

std::unique_ptr<Sender> make_streamer(Setup setup, ExchangeCounters& counters) {
  return std::make_unique<Streamer>(std::move(setup), counters);
}

}  // namespace discobench::exchange
