// Holds each host's participants to a share of the machine for one run, and notes when the machine falls
// behind.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>
#include "common/program/machine.hpp"
#include "common/units.hpp"
#include "manager/lab/model/groups.hpp"
#include "proto/model.pb.h"

namespace discobench {

class CpuModel {
 public:
  /// Takes in all the processes below each agent. `name` is new among the groups.
  CpuModel(const CpuGroups& groups, const std::string& name, const v1::LabModel& model,
           const std::vector<pid_t>& agents);

  void free();
  /// Once they are free. Throws if the threads could not be followed.
  [[nodiscard]] v1::ModelReport report() const;

 private:
  struct Host {
    std::filesystem::path group;
    v1::LabModel::Cpus cpus;
    std::map<pid_t, double> cpu_s;  // By process: what it had used at the last look
    std::set<pid_t> threads;        // Those that have been moved
    double used_s = 0;
  };

  void watch(const std::stop_token& stop);
  void adopt_new_processes();
  void confine_new_threads(Host& host);
  /// Gives the CPU time that the hosts have used since the last call.
  double take_usage();
  void judge_window();

  const CpuGroups& groups_;
  double period_s_;  // Of most hosts
  std::vector<Host> hosts_;
  bool may_fork_ = false;      // Some participant is not its agent's own child
  std::set<pid_t> processes_;  // All of the machine's, at the last look
  std::vector<std::filesystem::path> thread_groups_;
  Clock::time_point window_began_;
  CpuTicks ticks_;
  Clock::time_point applied_;
  v1::ModelReport found_;
  std::exception_ptr failure_;
  std::jthread thread_;  // Last: it alone uses the rest until it is joined
};

}  // namespace discobench
