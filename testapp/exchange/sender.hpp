// The side of a latency or throughput test that leads.
#pragma once

#include <atomic>
#include <cstdint>

#include "testapp/exchange/party.hpp"

namespace discobench::exchange {

/// Takes the receiver through a run's phases. A subclass sends the samples.
class Sender : public Party {
 public:
  using Party::Party;

  /// Lets it go on from the priming to the warm-up.
  void proceed() { proceed_.post(); }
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
  Wakeup proceed_;
  Clock::duration marker_delay_{};
};

}  // namespace discobench::exchange
