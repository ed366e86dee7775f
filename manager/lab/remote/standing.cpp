// Agents that are already running, as the unit in deploy/ starts them.
#include "manager/lab/remote/standing.hpp"

#include "common/packet.hpp"
#include "manager/lab/credentials.hpp"
#include "manager/lab/remote/remote.hpp"

namespace discobench {
namespace {

class StandingAgent final : public AgentSource {
 public:
  StandingAgent(const InventoryHost& host, Contact contact)
      : name_(host.name),
        address_(with_port(host.address, host.agent_port != 0 ? host.agent_port : default_agent_port)),
        contact_(std::move(contact)) {}

  AgentClient obtain(const Reserve& reserve) override {
    AgentClient agent(name_, "dns:///" + address_, contact_);
    try {
      reserve(agent);
    } catch (const Unreachable& error) {
      // In TLS 1.3, an agent that refuses a certificate just closes the connection.
      const std::string cause = error.what();
      const bool refused =
          cause.find("TLS") != std::string::npos || cause.find("Socket closed") != std::string::npos;
      throw failure(cause + " (" + address_ + ")",
                    refused
                        ? "the manager and the agent need their own files from one run of `discobench "
                          "credentials`, and clocks within a month of the date"
                        : "see `systemctl status discobench-agent` there, and let TCP to that port through");
    }
    return agent;
  }

 private:
  std::string name_;
  std::string address_;
  Contact contact_;
};

}  // namespace

std::unique_ptr<Lab> open_standing_lab(const Inventory& inventory, const LabOptions& options) {
  const std::filesystem::path given = options.credentials;
  const Contact contact = contact_for(
      options,
      read_tls_credentials(std::filesystem::is_directory(given) ? manager_credentials_in(given) : given));
  std::vector<RemoteHost> hosts;
  for (const InventoryHost& host : inventory.hosts) {
    hosts.push_back({host.name, host.interface, std::make_unique<StandingAgent>(host, contact)});
  }
  return open_remote_lab("agents", std::move(hosts), options);
}

}  // namespace discobench
