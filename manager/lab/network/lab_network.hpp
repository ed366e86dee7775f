// The network of one run in the local lab. All that it does, it does to frames, so it holds for any program.
#pragma once

#include <exception>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "manager/lab/network/fabric.hpp"
#include "manager/lab/network/switch.hpp"
#include "manager/lab/network/tcp_timers.hpp"

namespace discobench {

class LabNetwork {
 public:
  LabNetwork(Fabric& fabric, v1::Network network);

  void start_loss();
  /// They begin at that instant. Those of the last call that have an end are over by then.
  void schedule(std::vector<v1::Fault> faults, Clock::time_point at);
  /// Throws if a fault could not be made.
  v1::NetworkReport read();
  /// Leaves the fabric as it was, for the next run.
  void clear();

 private:
  /// Begins or ends one kind of fault on one host.
  void set_fault(v1::StepAction kind, std::uint32_t host, bool on);
  void keep_schedule(const std::stop_token& stop, const std::vector<v1::Fault>& faults, Clock::time_point at);

  Fabric& fabric_;
  v1::Network network_;
  Clock::time_point laid_ = Clock::now();
  std::optional<Switch> switch_;
  std::vector<SlowTcpTimers> tcp_timers_;
  bool lossy_ = false;
  std::mutex mutex_;  // For the next three
  std::set<std::pair<v1::StepAction, std::uint32_t>> in_force_;
  Clock::duration lateness_{};
  std::exception_ptr failure_;
  std::jthread timer_;  // Last: it uses the rest until it is joined
};

}  // namespace discobench
