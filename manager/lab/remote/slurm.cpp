// Agents that `srun` starts, as one job step for each node, so that one can be started again alone.
#include "manager/lab/remote/slurm.hpp"

#include <algorithm>
#include <cstdlib>

#include "common/packet.hpp"
#include "common/text.hpp"
#include "manager/lab/remote/started.hpp"

namespace discobench {
namespace {

/// Without the job's own layout of tasks, which `srun` would take for this step's.
std::vector<std::string> step_environment() {
  std::vector<std::string> variables = own_environment();
  std::erase_if(variables, [](const std::string& variable) {
    return std::ranges::any_of(std::array{"SLURM_NTASKS", "SLURM_NPROCS=", "SLURM_CPUS_PER_TASK=",
                                          "SRUN_CPUS_PER_TASK=", "SLURM_TRES_PER_TASK=", "SLURM_CPU_BIND",
                                          "SLURM_DISTRIBUTION=", "SLURM_LABELIO=", "SLURM_MEM_PER_"},
                               [&](const char* name) { return variable.starts_with(name); });
  });
  return variables;
}

/// In a line of NAME=VALUE words.
std::string field_of(const std::string& line, const std::string& name) {
  for (const std::string& word : split(line, ' ')) {
    if (word.starts_with(name + "=")) {
      return word.substr(name.size() + 1);
    }
  }
  return {};
}

class SlurmAgent final : public StartedAgent {
 public:
  SlurmAgent(const std::string& node, std::string address, std::shared_ptr<Supplies> supplies)
      : StartedAgent(node, "", std::move(supplies)), node_(node), address_(std::move(address)) {}

 private:
  [[nodiscard]] std::unique_ptr<Shell> open_shell() override {
    return std::make_unique<Shell>(
        CommandLine{"srun", "--nodes=1", "--ntasks=1", "--nodelist=" + node_, "--overlap", "--whole",
                    "--mem=0", "--cpu-bind=none", "--mpi=none", "--quiet", "--job-name=discobench",
                    "--chdir=/", "/bin/sh"},
        step_environment(), step_patience());
  }

  /// Every interface: a node's name may mean one address to itself, and another to the manager.
  [[nodiscard]] std::string listen_address(const std::string& /*login_address*/) const override {
    return "::";
  }

  AgentClient connect(const std::string& /*listen_address*/, unsigned port) override {
    return client_for("dns:///" + with_port(address_, port));
  }

  [[nodiscard]] std::string hint_for(const std::string& cause) const override {
    return cause.find("`srun`") != std::string::npos
               ? "check that `srun --overlap --nodes=1 --nodelist=" + node_ +
                     " true` works in this allocation"
               : "the manager must reach the nodes by TCP: run it on one of them, with sbatch";
  }

  std::string node_;
  std::string address_;
};

}  // namespace

std::unique_ptr<Lab> open_slurm_lab(const LabOptions& options) {
  const char* nodes = secure_getenv("SLURM_JOB_NODELIST");
  if (nodes == nullptr || *nodes == '\0') {
    throw bad_input({"--lab"}, "this is not inside a Slurm allocation",
                    "run it as `salloc --nodes=12 --exclusive discobench ...`, or in a script for sbatch");
  }
  const auto supplies = std::make_shared<Supplies>(options);
  std::vector<RemoteHost> hosts;
  for (const std::string& line :
       split(output_of({"scontrol", "--all", "--oneliner", "show", "node", nodes}), '\n')) {
    if (const std::string node = field_of(line, "NodeName"); !node.empty()) {
      const std::string address = field_of(line, "NodeAddr");
      hosts.push_back(
          {node, "", std::make_unique<SlurmAgent>(node, address.empty() ? node : address, supplies)});
    }
  }
  const char* count = secure_getenv("SLURM_JOB_NUM_NODES");
  if (hosts.empty() || (count != nullptr && count != std::to_string(hosts.size()))) {
    throw failure("`scontrol show node` gives " + count_of(hosts.size(), "node") + ", which is not all of " +
                  quote(nodes));
  }
  return open_remote_lab("slurm", std::move(hosts), options);
}

}  // namespace discobench
