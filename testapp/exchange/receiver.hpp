// The side of a latency or throughput test that follows.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "testapp/exchange/party.hpp"

namespace discobench::exchange {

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

}  // namespace discobench::exchange
