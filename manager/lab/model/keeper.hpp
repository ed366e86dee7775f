// One run in the local lab: the page that its processes share, and the one thread that keeps its time and its
// network.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "manager/lab/model/lockstep.hpp"

namespace discobench {

class Keeper {
 public:
  /// With the agent of each of the run's hosts.
  Keeper(Fabric& fabric, const v1::LabModel& model, std::vector<pid_t> agents);

  /// At which the other processes find the page.
  [[nodiscard]] std::string page_path() const;
  /// Any request but `open`. Throws if the thread has failed meanwhile.
  void answer(const v1::LabRequest& request, v1::LabAnswer& answer);
  /// Leaves the fabric as it was, for the next run.
  void clear();

 private:
  [[nodiscard]] Clock::time_point now() const;
  void keep(const std::stop_token& stop);
  void go_on_in_real_time(std::unique_lock<std::mutex>& lock);
  void wake() const;

  Fabric& fabric_;
  Descriptor file_ = memory_file();
  std::shared_ptr<lab::Page> page_;
  Descriptor alarm_;

  std::atomic<bool> is_asked_ = false;
  std::mutex mutex_;  // For the next three
  std::optional<LabNetwork> network_;
  std::optional<Lockstep> lockstep_;
  std::exception_ptr failure_;
  std::jthread thread_;  // Last: it uses the rest until it is joined
};

}  // namespace discobench
