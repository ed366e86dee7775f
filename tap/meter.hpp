// Counts a process's datagrams and sockets. It changes nothing.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "common/rtps/rtps.hpp"
#include "proto/counters.hpp"
#include "tap/announced_bytes.hpp"

namespace discobench {

class Meter {
 public:
  /// With the counters of each of the process's participants. It counts in the first.
  explicit Meter(std::vector<Counters*> blocks);

  [[nodiscard]] Counters& counters() const { return counters_; }
  /// From now on the totals leave a trail of checkpoints.
  void begin_checkpoints();
  /// From this instant on they come further and further apart, so that they reach back some seconds.
  void thin_checkpoints_from(std::int64_t ns) { thinning_from_ns_ = ns; }
  void end_checkpoints() { checkpoints_ = false; }

  /// Before the datagram leaves, so that no peer can have heard a name that nobody owns up to.
  void note_spoken(rtps::Bytes header);
  void note_heard(rtps::Bytes header);
  /// A stream has no headers to go by, so the peers that the library finds stand in.
  void note_found(std::uint64_t name);
  /// `encrypted` if the wire shows only its header.
  void count_sent(rtps::Bytes plain, std::size_t wire_size, bool encrypted);
  /// As `user`, without a look at it.
  void count_sent(std::size_t wire_size);
  void count_received(rtps::Bytes header, std::size_t wire_size);
  void buffer_asked(int fd, int option, int bytes);
  void bound(int fd, std::uint32_t number, bool succeeded);

  /// If it is set, before the first datagram.
  AnnouncedBytes* announced = nullptr;

 private:
  void checkpoint();

  std::vector<Counters*> blocks_;
  Counters& counters_;
  std::span<Counter> heard_;
  std::atomic<bool> checkpoints_ = false;
  std::atomic<std::int64_t> next_checkpoint_ns_ = 0;
  std::atomic<std::int64_t> thinning_from_ns_ = INT64_MAX;
  std::mutex checkpoint_mutex_;
};

/// `Counters::at_complete`, and what goes with it.
struct Milestone {
  /// The totals as they stand.
  static Milestone now(const Counters& counters, std::int64_t ns);
  /// Writes `complete_ns` last.
  void complete(Counters& counters) const;

  std::int64_t at_ns = 0;
  std::uint64_t cpu_ns = 0;
  std::array<std::uint64_t, traffic_classes> bytes_sent{};
  std::uint64_t bytes_received = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
};

/// The CPU time of this process.
std::uint64_t cpu_time_ns();

}  // namespace discobench
