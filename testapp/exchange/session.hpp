// The two sides of a latency or throughput test, and the session that runs them.
#pragma once

#include <optional>
#include "tap/tap.hpp"
#include "testapp/exchange/party.hpp"

namespace discobench::exchange {

/// Takes the receiver through a run's phases. A subclass sends the samples.
class Sender : public Party {
 public:
  using Party::Party;

  void run() final;
  void deliver(const Sample& sample, bool first) final;
  void drained() final;

 protected:
  /// It ends at whichever of the two comes first.
  struct Phase {
    Kind kind = Kind::prime;
    std::uint64_t samples = ~std::uint64_t{0};
    Clock::time_point end = Clock::time_point::max();
  };

  /// Gives how many samples it sent.
  virtual std::uint64_t send(const Phase& phase) = 0;
  virtual void on_echo(const Sample& /*sample*/, bool /*first*/) {}
  /// The receiver has closed its count.
  virtual void conclude() {}

  /// The round trip of a marker.
  [[nodiscard]] Clock::duration marker_delay() const { return marker_delay_; }

 private:
  void exchange_marker(Kind kind, std::uint64_t number = 0);

  Kind marker_{};                 // The latest that has come back
  std::atomic<Kind> answered_{};  // The same, once all that came with it is counted
  Wakeup answer_;
  Clock::duration marker_delay_{};
};

/// Latency: one sample in flight, and the next when it has come back.
std::unique_ptr<Sender> make_pinger(Setup setup, ExchangeCounters& counters);
/// Throughput: bursts of samples.
std::unique_ptr<Sender> make_streamer(Setup setup, ExchangeCounters& counters);

/// Counts samples, and sends back markers and, in a latency test, every sample.
class Receiver final : public Party {
 public:
  Receiver(Setup setup, ExchangeCounters& counters);

  void run() override;
  void deliver(const Sample& sample, bool first) override;
  void drained() override;

 private:
  void echo(const Sample& sample);

  std::atomic<bool> running_ = false;
  std::optional<Sample> marker_;  // The latest since the reader was last empty
  bool primed_ = false;
  std::vector<std::uint8_t> buffer_;
  Sample postponed_;  // An echo that found no room, with its payload in the buffer
};

/// One process's part in a latency or throughput test: the sender, the receiver, or both.
class Session final : public Channel {
 public:
  /// Make it before the library starts its threads, which inherit `pin_cpu` from this one.
  Session(const v1::Assignment& assignment, bool packs_batches, Tap& tap);

  SampleHandler& handler(std::uint32_t topic) override;
  void attach(std::uint32_t topic, std::unique_ptr<SampleWriter> writer) override;

  /// Once the participant is enabled. Each side gets a thread, which waits for the matches.
  void start();

 private:
  Counters& counters_;
  bool started_ = false;
  std::unique_ptr<Party> sender_;
  std::unique_ptr<Party> receiver_;
};

}  // namespace discobench::exchange
