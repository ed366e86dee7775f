// One end of `probe_interval`: a ping with real samples, beside a discovery test.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "testapp/core/tracker.hpp"
#include "testapp/exchange/histogram.hpp"
#include "testapp/exchange/sample.hpp"

namespace discobench::exchange {

class Probe final : public Channel, SampleHandler {
 public:
  /// `given` is that of the participant that carries it.
  Probe(const v1::Assignment& given, Meter& meter);

  SampleHandler& handler(std::uint32_t /*topic*/) override { return *this; }
  void attach(std::uint32_t /*topic*/, std::unique_ptr<SampleWriter> writer) override;
  /// Once the participant is enabled.
  void start();

 private:
  std::unique_ptr<Counters> unseen_ = std::make_unique<Counters>();

 public:
  /// As for a latency test, with the probe's two endpoints. Nobody waits for their matches.
  const v1::Assignment assignment;
  Tracker tracker;

 private:
  void deliver(const Sample& sample, bool first) override;
  void write(const Sample& sample);
  [[noreturn]] void ping();

  ProbeCounters& counters_;
  std::int64_t origin_ns_;  // A ping's number is the instant at which it left, from this one
  std::mutex mutex_;
  std::unique_ptr<SampleWriter> owned_writer_;
  std::atomic<SampleWriter*> writer_ = nullptr;
  std::optional<Histogram> round_trips_;  // At the end that pings
};

}  // namespace discobench::exchange
