// Agents that are started through the user's own `ssh`.
#include "manager/lab/remote/ssh.hpp"

#include <fmt/format.h>

#include "common/file.hpp"
#include "common/packet.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/lab/remote/started.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// For a direct connection, before a firewall is taken to be in the way.
constexpr auto direct_patience = 3s;

bool connects(const AgentClient& agent, Clock::duration patience) {
  for (const auto deadline = Clock::now() + patience; Clock::now() < deadline; check_interrupt()) {
    if (agent.connects_within(200ms)) {
      return true;
    }
  }
  return false;
}

class SshAgent final : public StartedAgent {
 public:
  SshAgent(const InventoryHost& host, std::shared_ptr<Supplies> supplies)
      : StartedAgent(host.name,
                     host.local && host.programs.empty() ? program_folder().string() : host.programs,
                     std::move(supplies)),
        host_(host) {}

  void dismiss() override {
    StartedAgent::dismiss();
    if (tunnel_) {
      tunnel_->close();
    }
  }

 private:
  /// Only what discobench depends on is set: all else is up to the user's configuration.
  [[nodiscard]] CommandLine ssh(const CommandLine& more) const {
    const auto timeout_s = std::chrono::ceil<std::chrono::seconds>(options().host_timeout).count();
    CommandLine command{"ssh",
                        "-T",
                        "-x",
                        "-oBatchMode=yes",
                        "-oRemoteCommand=none",
                        "-oControlMaster=no",
                        fmt::format("-oConnectTimeout={}", timeout_s),
                        fmt::format("-oServerAliveInterval={}", timeout_s)};
    const auto add = [&](const char* flag, const std::string& value) {
      if (!value.empty()) {
        command.insert(command.end(), {flag, value});
      }
    };
    add("-F", options().ssh_config);
    add("-l", host_.user);
    add("-p", host_.ssh_port == 0 ? "" : std::to_string(host_.ssh_port));
    add("-i", host_.key_file);
    command.insert(command.end(), more.begin(), more.end());
    command.insert(command.end(), {"--", host_.address, "exec sh"});
    return command;
  }

  [[nodiscard]] std::unique_ptr<Shell> open_shell() override {
    return std::make_unique<Shell>(host_.local ? CommandLine{"sh"} : ssh({"-oClearAllForwardings=yes"}),
                                   own_environment(), step_patience());
  }

  [[nodiscard]] std::string listen_address(const std::string& login_address) const override {
    return host_.local || login_address.empty() ? "127.0.0.1" : login_address;
  }

  /// The host's real name, unless the configuration reaches it through another machine.
  [[nodiscard]] std::string direct_address() const {
    std::string address;
    for (const std::string& line : split(output_of(ssh({"-G"})), '\n')) {
      if ((line.starts_with("proxyjump ") || line.starts_with("proxycommand ")) && !line.ends_with(" none")) {
        return {};
      }
      address = line.starts_with("hostname ") ? line.substr(line.find(' ') + 1) : address;
    }
    return address;
  }

  AgentClient connect(const std::string& listen_address, unsigned port) override {
    tunnel_.reset();
    if (const std::string address = host_.local ? listen_address : direct_address(); !address.empty()) {
      AgentClient agent = client_for("dns:///" + with_port(address, port));
      if (host_.local || connects(agent, direct_patience)) {
        return agent;
      }
    }
    // The socket is needed for just one connection: an agent that loses it ends.
    spdlog::debug("{}: reaching its agent through SSH", host_.name);
    const TemporaryFolder folder;
    const std::string socket = folder.path() / "agent.sock";
    tunnel_ = std::make_unique<Shell>(ssh({"-L", socket + ":" + with_port(listen_address, port)}),
                                      own_environment(), step_patience());
    tunnel_->call({"true"});
    AgentClient agent = client_for("unix:" + socket);
    if (!connects(agent, options().host_timeout)) {
      throw failure("its agent can be reached neither directly nor through SSH",
                    "let TCP from the manager through its firewall, or set AllowTcpForwarding in its sshd");
    }
    return agent;
  }

  [[nodiscard]] std::string hint_for(const std::string& cause) const override {
    const std::string login = "`ssh " +
                              (options().ssh_config.empty() ? "" : "-F " + options().ssh_config + " ") +
                              (host_.ssh_port == 0 ? "" : fmt::format("-p {} ", host_.ssh_port)) +
                              (host_.user.empty() ? "" : host_.user + "@") + host_.address + "`";
    if (cause.find("Host key") != std::string::npos) {
      return "log in once with " + login + ", to check and accept its key";
    }
    if (cause.find("Permission denied (") != std::string::npos) {
      return login +
             " must work without a question: use ssh-copy-id, and ssh-add for a key with a passphrase";
    }
    return cause.find("error: ") != std::string::npos ? "" : "check that " + login + " works";
  }

  InventoryHost host_;
  std::unique_ptr<Shell> tunnel_;
};

}  // namespace

std::unique_ptr<Lab> open_ssh_lab(const Inventory& inventory, const LabOptions& options) {
  if (!options.ssh_config.empty()) {
    read_user_file(options.ssh_config, {"--ssh-config"});
  }
  const auto supplies = std::make_shared<Supplies>(options);
  std::vector<RemoteHost> hosts;
  for (const InventoryHost& host : inventory.hosts) {
    hosts.push_back({host.name, host.interface, std::make_unique<SshAgent>(host, supplies)});
  }
  return open_remote_lab("ssh", std::move(hosts), options);
}

}  // namespace discobench
