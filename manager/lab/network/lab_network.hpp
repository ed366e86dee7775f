// The network of one run in the local lab. All that it does, it does to frames, so it holds for any program.
// Its instants are the run's clock's, which it is told of. One thread at a time may use it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "manager/lab/network/fabric.hpp"
#include "manager/lab/network/switch.hpp"
#include "manager/lab/network/tcp_timers.hpp"

namespace discobench {

class LabNetwork {
 public:
  LabNetwork(Fabric& fabric, v1::Network network, lab::Page& page, Clock::time_point now);

  void start_loss();
  /// They begin at that instant. Those of the last call that have an end are over by then.
  void schedule(const google::protobuf::RepeatedPtrField<v1::Fault>& faults, Clock::time_point at);
  v1::NetworkReport read(Clock::time_point now);
  /// Leaves the fabric as it was, for the next run.
  void clear();

  /// Readable when frames have come; negative without links.
  [[nodiscard]] int fd() const { return switch_ ? switch_->fd() : -1; }
  [[nodiscard]] Clock::time_point next_event() const;
  /// Takes the frames that have come, and does all that is due by then. Says whether that may have woken a
  /// thread.
  bool advance(Clock::time_point now);

  [[nodiscard]] const v1::Network& stated() const { return network_; }
  /// Whether a frame may have been lost since this was last asked.
  bool may_have_lost();

 private:
  struct Change {
    v1::StepAction kind;
    std::uint32_t host;
    bool on;
  };

  void make(const Change& change);

  Fabric& fabric_;
  v1::Network network_;
  Clock::time_point laid_;
  std::optional<Switch> switch_;
  std::vector<SlowTcpTimers> tcp_timers_;
  std::uint32_t kernel_queues_ = 0;  // On the first hosts
  bool lossy_ = false;
  std::multimap<Clock::time_point, Change> changes_;
  std::set<std::pair<v1::StepAction, std::uint32_t>> in_force_;
  Clock::duration lateness_{};
  std::uint64_t drops_told_ = 0;
};

}  // namespace discobench
