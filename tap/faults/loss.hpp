// `loss` on a lab that does not carry the frames itself: which of the datagrams that a process receives are
// dropped.
#pragma once

#include <atomic>
#include <cstdint>

namespace discobench {

class Loss {
 public:
  /// Which ones it drops follows from the seed and the participant.
  void start(double share, std::uint64_t seed, std::uint32_t participant);
  /// For each datagram, on any thread.
  bool drops();

 private:
  std::atomic<std::uint64_t> threshold_ = 0;
  std::atomic<std::uint64_t> state_ = 0;
};

}  // namespace discobench
