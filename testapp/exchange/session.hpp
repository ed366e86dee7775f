// Runs the sides of a latency or throughput test.
#pragma once

#include <optional>
#include "tap/tap.hpp"
#include "testapp/exchange/receiver.hpp"
#include "testapp/exchange/sender.hpp"

namespace discobench::exchange {

/// One process's part in a latency or throughput test: the sender, the receiver, or both.
class Session final : public Channel {
 public:
  /// Make it before the library starts its threads, which inherit `pin_cpu` from this one.
  Session(const v1::Assignment& assignment, bool packs_batches, Tap& tap);

  SampleHandler& handler(std::uint32_t topic) override;
  void attach(std::uint32_t topic, std::unique_ptr<SampleWriter> writer) override;

  /// Each side gets a thread, which waits for the matches. After `only_priming`, a further call goes on.
  void start(bool only_priming);

 private:
  Party& party_of(bool sends);

  Counters& counters_;
  bool started_ = false;
  std::unique_ptr<Sender> sender_;
  std::unique_ptr<Receiver> receiver_;
};

}  // namespace discobench::exchange
