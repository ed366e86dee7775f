// What travels in a latency or throughput test, whatever the library.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>
#include "proto/participant.pb.h"

namespace discobench::exchange {

/// In the order in which a run sends them. Markers are repeated until the receiver sends them back.
enum class Kind : std::uint8_t {
  none,
  hello,   // Marker: both ways work
  prime,   // An empty sample for each instance, so that none is created while it is timed
  primed,  // Marker: the warm-up is due
  warmup,
  begin,  // Marker
  measured,
  close,  // Marker, whose number is how many were measured
};

constexpr bool is_marker(Kind kind) {
  return kind != Kind::prime && kind != Kind::warmup && kind != Kind::measured;
}

/// The stamp, the instance and the payload's length, in CDR.
struct SampleHeader {
  std::uint64_t stamp;
  std::uint32_t instance;
  std::uint32_t size;
};
inline constexpr std::uint32_t header_size = sizeof(SampleHeader);

struct Sample {
  std::uint64_t stamp = 0;  // Its kind in the top byte, and its number
  std::uint32_t instance = 0;
  std::span<const std::uint8_t> payload;

  static constexpr Sample empty(Kind kind, std::uint64_t number, std::uint32_t instance = 0) {
    return {std::uint64_t{static_cast<std::uint8_t>(kind)} << 56U | number, instance};
  }
  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(stamp >> 56U); }
  [[nodiscard]] constexpr std::uint64_t number() const { return stamp << 8U >> 8U; }
};

/// As CDR has it, for a library that is given bytes.
std::vector<std::uint8_t> serialized(const Sample& sample);
/// The reverse, whose payload is within `bytes`; nothing if they are too few.
std::optional<Sample> sample_in(std::span<const std::uint8_t> bytes);

/// How many samples make a batch; 1 without batches.
inline std::uint32_t samples_per_batch(const v1::Exchange& exchange) {
  return std::max(1U, exchange.batch() / exchange.sample_size());
}

/// Makes samples and checks them. If the application packs batches, one Sample holds several.
class Format {
 public:
  Format(const v1::Exchange& exchange, bool packed);

  /// Room for the largest payload, with its pages in memory.
  [[nodiscard]] std::vector<std::uint8_t> make_buffer() const;
  /// Its payload is in `buffer`, which came from `make_buffer`.
  Sample make(Kind kind, std::uint64_t number, std::uint32_t count, std::span<std::uint8_t> buffer) const;
  /// How many samples it holds; 0 if it is not what `make` made.
  [[nodiscard]] std::uint32_t check(const Sample& sample) const;

  /// How many samples a Sample can hold.
  [[nodiscard]] std::uint32_t capacity() const { return capacity_; }

 private:
  [[nodiscard]] std::uint32_t instance_of(std::uint64_t number) const {
    return instances_ > 1 ? static_cast<std::uint32_t>(number % instances_) : 0;
  }

  std::uint32_t size_;
  std::uint32_t instances_;
  std::uint32_t capacity_;
  bool verify_;
};

// The seam between the method of a latency or throughput test and a library.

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
