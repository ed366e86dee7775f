#include "manager/lab/local.hpp"

#include <fmt/format.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "common/file.hpp"
#include "common/program/app_options.hpp"
#include "common/program/machine.hpp"
#include "common/program/process.hpp"
#include "common/program/program.hpp"
#include "common/program/testapp_options.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto start_patience = 60s;
constexpr auto stop_patience = 20s;
constexpr auto time_to_build_a_host = 1s;  // At most, on a busy machine

/// What every agent is told, with the faults in it found here, once.
std::vector<std::string> agent_arguments(const LabOptions& options) {
  const bool verbose = fold(options.log_level) == "debug" || fold(options.log_level) == "trace";
  std::vector<std::string> arguments{"--log-level", verbose ? options.log_level : "off"};
  const auto programs = parse_testapp_programs(options.testapps);
  for (const auto& [name, path] : programs) {
    arguments.push_back("--testapp=" + name + "=" + checked_testapp_path(path).string());
  }
  const auto apps = parse_apps(options.apps);
  for (const auto& [name, command] : apps) {
    if (programs.contains(name)) {
      throw bad_input({"--app"}, "the name " + quote(name) + " is taken", "give each program its own name");
    }
    read_app_command(command);
    arguments.push_back(fmt::format("--app={}={}", name, command));
  }
  for (const auto& [name, variable] : parse_testapp_variables(options.testapp_variables)) {
    if (!programs.contains(name) && !apps.contains(name) &&
        !std::filesystem::exists(program_folder() / ("discobench-testapp-" + name))) {
      throw bad_input({"--testapp-env"}, "there is no test application " + quote(name),
                      "add it with --testapp NAME=PATH");
    }
    arguments.push_back(fmt::format("--testapp-env={}:{}", name, variable));
  }
  return arguments;
}

/// gRPC waits for ever for a thread or a descriptor that it cannot get.
void check_room_for(unsigned agents) {
  constexpr std::uint64_t threads_of_a_program = 10;
  constexpr std::uint64_t descriptors_of_a_program = 32;
  raise_soft_limits();
  const std::string lab = "a lab of " + count_of(agents, "host") + " on this machine needs ";
  if (const std::uint64_t threads = threads_of_a_program * (agents + 1); threads > threads_available()) {
    throw bad_input(
        fmt::format("{}{} threads for its agents, and the limits allow {} more", lab, threads,
                    threads_available()),
        "raise `ulimit -Hu` (nproc) or the control group's pids.max, or use fewer hosts with --lab local:N");
  }
  if (const std::uint64_t descriptors = descriptors_of_a_program + (2 * agents);
      descriptors > descriptor_limit()) {
    throw bad_input(
        fmt::format("{}{} descriptors, and the limit is {}", lab, descriptors, descriptor_limit()),
        "raise `ulimit -Hn` (nofile)");
  }
}

/// A lab that lasts as long as one child's standard input stays open. The pipe closes when the manager
/// ends, however it ends.
class ChildLab : public Lab {
 public:
  explicit ChildLab(const LabOptions& options)
      : arguments_(agent_arguments(options)), contact_{options.host_timeout} {}
  ChildLab(const ChildLab&) = delete;
  ChildLab& operator=(const ChildLab&) = delete;
  ~ChildLab() override { stop(); }

  void open() {
    build(arguments_);
    await_agents();
  }

  /// Building the lab anew takes a moment, and mends whatever was wrong with it.
  void recover(const std::function<void(std::size_t)>& tell) override {
    const std::vector<std::size_t> lost = silent_agents(*this, contact_.host_timeout);
    std::ranges::for_each(lost, tell);
    for (const std::size_t index : lost) {
      spdlog::warn("bringing back the agent of {}", agents[index].name());
    }
    if (std::exchange(broken, false) || !lost.empty()) {
      stop();
      open();
    }
    require_quiet();
  }

 protected:
  bool broken = false;  // It must be built anew, though its agents may answer

  /// Starts the child, and adds the agents.
  virtual void build(std::vector<std::string> arguments) = 0;

  /// Gives the child's standard output. `further` becomes its next descriptor.
  Descriptor start(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                   int further = -1) {
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    child_.emplace(Launch{.program = program,
                          .arguments = arguments,
                          .environment = own_environment(),
                          .descriptors = {input.read.get(), output.write.get(), STDERR_FILENO, further},
                          .orphan_signal = 0});
    lifeline_ = std::move(input.write);
    return std::move(output.read);
  }

  void add_agent(const std::string& name, const std::string& socket) {
    agents.emplace_back(name, "unix:" + socket, contact_);
  }

  Process& child() { return child_.value(); }
  [[nodiscard]] Clock::duration host_timeout() const { return contact_.host_timeout; }
  [[nodiscard]] int child_input() const { return lifeline_.get(); }

  void stop() {
    agents.clear();
    lifeline_.close();
    if (child_) {
      child_->signal(SIGCONT);  // A frozen one could not clear up
      child_->wait_for(stop_patience);
      child_.reset();
    }
  }

 private:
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

  std::vector<std::string> arguments_;
  Contact contact_;
  Descriptor lifeline_;
  std::optional<Process> child_;
};

class NamespaceLab final : public ChildLab {
 public:
  NamespaceLab(unsigned hosts, const LabOptions& options)
      : ChildLab(options),
        hosts_(hosts),
        real_parts_(options.real_parts),
        command_{program_folder() / "discobench-lab", std::to_string(hosts)} {
    if (options.real_parts) {
      command_.emplace_back("--pin");
    }
  }

  [[nodiscard]] bool carries_frames() const override { return true; }

  v1::LabAnswer ask(const v1::LabRequest& given) override {
    v1::LabRequest request = given;
    if (request.has_lay()) {
      request.mutable_lay()->set_prefers_kernel(real_parts_);
    }
    v1::LabAnswer answer;
    google::protobuf::io::FileInputStream answers(answers_.get());
    if (!google::protobuf::util::SerializeDelimitedToFileDescriptor(request, child_input()) ||
        !speaks_within(answers_, host_timeout()) ||
        !google::protobuf::util::ParseDelimitedFromZeroCopyStream(&answer, &answers, nullptr)) {
      answer.set_failure("discobench-lab does not answer in " +
                         format_seconds(Seconds(host_timeout()).count()));
    }
    if (!answer.failure().empty()) {
      broken = true;
      throw LabFailure("the model of the lab failed: " + printable(answer.failure()));
    }
    return answer;
  }

 private:
  static bool speaks_within(const Descriptor& output, Clock::duration patience) {
    const auto deadline = Clock::now() + patience;
    for (pollfd said{output.get(), POLLIN}; poll(&said, 1, 100) <= 0;) {
      check_interrupt();
      if (Clock::now() > deadline) {
        return false;
      }
    }
    return true;
  }

  void build(std::vector<std::string> arguments) override {
    arguments.insert(arguments.begin(), command_.begin() + 1, command_.end());
    Pipe answers = make_pipe();
    // discobench-lab closes its output once the lab is built, having said nothing unless it failed.
    const Descriptor output = start(command_.front(), arguments, answers.write.get());
    answers_ = std::move(answers.read);
    if (!speaks_within(output, host_timeout() + (hosts_ * time_to_build_a_host))) {
      throw failure("cannot build the local lab: discobench-lab does not answer");
    }
    const std::string complaint(trim(read_all(output.get())));
    if (!complaint.empty()) {
      const std::optional<int> status = child().wait_for(stop_patience);
      if (status && WIFEXITED(*status) && WEXITSTATUS(*status) == namespaces_forbidden_status) {
        throw NamespacesForbidden(ExitStatus::failure,
                                  "this machine forbids user namespaces (" + complaint + ")",
                                  how_to_allow_namespaces(program_folder() / "discobench-lab"));
      }
      throw failure("cannot build the local lab: " + complaint);
    }
    for (unsigned number = 1; number <= hosts_; ++number) {
      // discobench-lab's root leads into its mount namespace, and only its owner may follow.
      const std::string name = local_host_name(number);
      add_agent(name, fmt::format("/proc/{}/root{}/{}/agent.sock", child().pid(), lab_folder, name));
    }
  }

  unsigned hosts_;
  bool real_parts_;
  std::vector<std::string> command_;
  Descriptor answers_;
};

class LoopbackLab final : public ChildLab {
 public:
  explicit LoopbackLab(const LabOptions& options) : ChildLab(options) {
    label = "loopback";
    listening = 100ms;  // All that can reach it is on this machine, and shows by its ports
  }
  ~LoopbackLab() override { stop(); }  // Before its folder goes

 private:
  void build(std::vector<std::string> arguments) override {
    const std::filesystem::path folder = folder_.emplace().path();
    arguments.insert(arguments.end(), {"--name=loopback", "--interface=127.0.0.1", "--temporary",
                                       "--folder=" + folder.string()});
    start(program_folder() / "discobench-agent", arguments);
    add_agent("loopback", folder / "agent.sock");
  }

  std::optional<TemporaryFolder> folder_;
};

}  // namespace

std::unique_ptr<Lab> open_local_lab(unsigned hosts, const LabOptions& options) {
  check_room_for(hosts);
  constexpr unsigned quick_to_start = 12;
  auto lab = std::make_unique<NamespaceLab>(options.dry_run && hosts > quick_to_start ? 1 : hosts, options);
  lab->label = fmt::format("local:{}", hosts);
  lab->open();
  lab->hosts_not_started = hosts - static_cast<unsigned>(lab->agents.size());
  return lab;
}

std::unique_ptr<Lab> open_loopback_lab(const LabOptions& options) {
  check_room_for(1);
  auto lab = std::make_unique<LoopbackLab>(options);
  lab->open();
  return lab;
}

}  // namespace discobench
