// What an agent tells the manager twice a second, for as long as a run's stream lasts.
#pragma once

#include "agent/host/kernel_counts.hpp"
#include "agent/run/process_pool.hpp"
#include "common/program/machine.hpp"

namespace discobench {

class Heartbeat {
 public:
  Heartbeat(const v1::HostPlan& plan, const ProcessPool& pool) : plan_(plan), pool_(pool) {}

  [[nodiscard]] Clock::time_point due() const;
  /// With the processes' traffic so far, and the kernel's drops since the run was prepared.
  v1::Progress beat(const v1::Totals& traffic, std::uint64_t udp_drops);

 private:
  const v1::HostPlan& plan_;
  const ProcessPool& pool_;
  // Of the last one.
  Clock::time_point at_ = Clock::now();
  CpuTicks ticks_ = read_cpu_ticks();
  v1::Totals traffic_;
};

}  // namespace discobench
