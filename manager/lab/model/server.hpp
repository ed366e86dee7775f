// The part of discobench-lab that answers the manager's requests for a model.
#pragma once

#include <sys/types.h>
#include <functional>
#include <optional>
#include <vector>
#include "manager/lab/model/cpus.hpp"
#include "manager/lab/model/switch.hpp"

namespace discobench {

/// Where discobench-lab writes its answers. The requests come on its standard input.
inline constexpr int model_answers_fd = 3;

class ModelServer {
 public:
  /// Each vector has one entry for each host. `use_bridge` turns the kernel's own forwarding on or off.
  ModelServer(std::vector<pid_t> agents, std::vector<int> ports, std::function<void(bool)> use_bridge);

  /// Until the manager has gone. The processes are then free, and their groups go when this is destroyed.
  void serve();

 private:
  void apply(const v1::LabModel& model);
  v1::ModelReport lift();

  std::vector<pid_t> agents_;
  std::vector<int> ports_;
  std::function<void(bool)> use_bridge_;
  bool bridged_ = true;
  std::uint64_t runs_ = 0;
  std::uint32_t hosts_ = 0;
  Clock::time_point applied_;
  std::optional<Switch> switch_;
  std::optional<CpuGroups> groups_;
  std::optional<CpuModel> cpus_;
};

}  // namespace discobench
