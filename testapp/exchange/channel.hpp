// The seam between the method of a latency or throughput test and a library.
#pragma once

#include <cstdint>
#include <memory>

#include "testapp/exchange/sample.hpp"

namespace discobench::exchange {

/// Samples go out on this topic. Echoes and markers come back on the other.
inline constexpr std::uint32_t outward_topic = 0;

/// A library's writer. Two threads may use it at once.
class SampleWriter {
 public:
  virtual ~SampleWriter() = default;
  /// False if the library has no room for it now. Never waits for room in a latency test, where the
  /// caller may be the very thread that would receive the acknowledgement.
  virtual bool write(const Sample& sample) = 0;
  /// Sends what the library has batched.
  virtual void flush() {}
};

/// What a library's reader delivers to, from its listener, and so on one thread at a time.
class SampleHandler {
 public:
  virtual ~SampleHandler() = default;
  /// `first` if the library calls the sample's instance new.
  virtual void deliver(const Sample& sample, bool first) = 0;
  /// The reader is empty. Until then, samples of different instances may come in any order.
  virtual void drained() {}
};

/// What a participant's endpoints are connected to.
class Channel {
 public:
  virtual ~Channel() = default;
  /// For its reader of this topic.
  virtual SampleHandler& handler(std::uint32_t topic) = 0;
  /// Gives it its writer of this topic.
  virtual void attach(std::uint32_t topic, std::unique_ptr<SampleWriter> writer) = 0;
};

}  // namespace discobench::exchange
