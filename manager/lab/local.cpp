#include "manager/lab/local.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "common/descriptor.hpp"
#include "common/file.hpp"
#include "common/process.hpp"
#include "common/testapp_options.hpp"
#include "common/text.hpp"
#include "manager/interrupt.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto start_patience = 60s;
constexpr auto stop_patience = 20s;

/// What every agent is told, with the faults in it found here, once.
std::vector<std::string> agent_arguments(const LabOptions& options) {
  const bool verbose = fold(options.log_level) == "debug" || fold(options.log_level) == "trace";
  std::vector<std::string> arguments{"--log-level", verbose ? options.log_level : "off"};
  const auto programs = parse_testapp_programs(options.testapps);
  for (const auto& [name, path] : programs) {
    arguments.push_back("--testapp=" + name + "=" + checked_testapp_path(path).string());
  }
  for (const auto& [name, variable] : parse_testapp_variables(options.testapp_variables)) {
    if (!programs.contains(name) &&
        !std::filesystem::exists(program_folder() / ("discobench-testapp-" + name))) {
      throw bad_input({"--testapp-env"}, "there is no test application " + quote(name),
                      "add it with --testapp NAME=PATH");
    }
    arguments.push_back(fmt::format("--testapp-env={}:{}", name, variable));
  }
  return arguments;
}

/// A lab that lasts as long as one child's standard input stays open. The pipe closes when the manager
/// ends, however it ends.
class ChildLab final : public Lab {
 public:
  ChildLab() = default;
  ChildLab(const ChildLab&) = delete;
  ChildLab& operator=(const ChildLab&) = delete;

  ~ChildLab() override {
    agents.clear();
    lifeline_.close();
    if (child_) {
      child_->wait_for(stop_patience);
    }
  }

  /// Gives the child's standard output.
  Descriptor start(const std::filesystem::path& program, const std::vector<std::string>& arguments) {
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    child_.emplace(Launch{.program = program,
                          .arguments = arguments,
                          .environment = own_environment(),
                          .descriptors = {input.read.get(), output.write.get(), STDERR_FILENO},
                          .orphan_signal = 0});
    lifeline_ = std::move(input.write);
    return std::move(output.read);
  }

  Process& child() { return child_.value(); }

  void await_agents() {
    const auto deadline = Clock::now() + start_patience;
    for (const AgentClient& agent : agents) {
      [[maybe_unused]] const bool connected = agent.connects_within(0ms);  // All begin to connect at once
    }
    for (const AgentClient& agent : agents) {
      while (!agent.connects_within(100ms)) {
        check_interrupt();
        if (const auto status = child().wait_for(0s); status || Clock::now() > deadline) {
          throw failure("the agent of " + agent.name() + " did not start" +
                            (status ? ": the lab " + describe_exit(*status) : ""),
                        "--log-level debug shows the agents' logs");
        }
      }
    }
  }

  std::optional<TemporaryFolder> folder;

 private:
  Descriptor lifeline_;
  std::optional<Process> child_;
};

}  // namespace

std::unique_ptr<Lab> open_local_lab(unsigned hosts, const LabOptions& options) {
  std::vector<std::string> arguments = agent_arguments(options);
  arguments.insert(arguments.begin(), std::to_string(hosts));
  auto lab = std::make_unique<ChildLab>();
  lab->label = fmt::format("local:{}", hosts);
  // The keeper closes its output once the lab is built, having said nothing unless it failed.
  const std::string complaint(
      trim(read_all(lab->start(program_folder() / "discobench-lab", arguments).get())));
  if (!complaint.empty()) {
    const std::optional<int> status = lab->child().wait_for(stop_patience);
    if (status && WIFEXITED(*status) && WEXITSTATUS(*status) == keeper_forbidden) {
      throw NamespacesForbidden(
          ExitStatus::failure, "this machine forbids user namespaces (" + complaint + ")",
          "allow them with `sudo sysctl user.max_user_namespaces=10000`, and, where they exist, "
          "kernel.unprivileged_userns_clone=1 and kernel.apparmor_restrict_unprivileged_userns=0; "
          "a container needs to allow unshare and mount");
    }
    throw failure("cannot build the local lab: " + complaint);
  }
  for (unsigned number = 1; number <= hosts; ++number) {
    // The keeper's root leads into its mount namespace, and only its owner may follow.
    const std::string name = local_host_name(number);
    lab->agents.emplace_back(
        name, fmt::format("unix:/proc/{}/root{}/{}/agent.sock", lab->child().pid(), keeper_folder, name));
  }
  lab->await_agents();
  return lab;
}

std::unique_ptr<Lab> open_loopback_lab(const LabOptions& options) {
  auto lab = std::make_unique<ChildLab>();
  lab->label = "loopback";
  const std::filesystem::path folder = lab->folder.emplace().path();
  std::vector<std::string> arguments = agent_arguments(options);
  arguments.insert(arguments.end(), {"--name=loopback", "--interface=127.0.0.1", "--temporary",
                                     "--folder=" + folder.string()});
  lab->start(program_folder() / "discobench-agent", arguments);
  lab->agents.emplace_back("loopback", "unix:" + (folder / "agent.sock").string());
  lab->await_agents();
  return lab;
}

}  // namespace discobench
