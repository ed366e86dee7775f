// The part of discobench-lab that answers the manager's requests.
#pragma once

#include <optional>
#include <vector>

#include "manager/lab/model/cpus.hpp"
#include "manager/lab/network/lab_network.hpp"

namespace discobench {

class LabServer {
 public:
  /// With the agent of each host.
  LabServer(Fabric& fabric, std::vector<pid_t> agents) : fabric_(fabric), agents_(std::move(agents)) {}

  /// Until the manager has gone. The processes are then free, and their groups go when this is destroyed.
  void serve();

 private:
  void answer(const v1::LabRequest& request, v1::LabAnswer& answer);
  void apply(const v1::LabModel& model);
  v1::ModelReport lift();

  Fabric& fabric_;
  std::vector<pid_t> agents_;
  std::uint64_t runs_ = 0;
  std::optional<LabNetwork> network_;
  std::optional<CpuGroups> groups_;
  std::optional<CpuModel> cpus_;
};

}  // namespace discobench
