// Labs of real machines. They differ only in how a host's agent is got hold of.
#pragma once

#include <functional>
#include <memory>

#include "manager/lab/lab.hpp"

namespace discobench {

/// One host's way to an agent.
class AgentSource {
 public:
  using Reserve = std::function<void(AgentClient&)>;

  virtual ~AgentSource() = default;
  /// Gives up any earlier agent, and gives one that `reserve` has been called on. Errors name the host.
  virtual AgentClient obtain(const Reserve& reserve) = 0;
  /// Begins to stop an agent that it started; destroying this waits for that.
  virtual void dismiss() {}
  /// Whether a host that is brought back must have the address that it had.
  [[nodiscard]] virtual bool keeps_its_address() const { return true; }
};

struct RemoteHost {
  std::string name;
  std::string interface;  // For DDS traffic; empty leaves it to --interface, and then to the agent
  std::unique_ptr<AgentSource> source;
};

/// With a new token.
Contact contact_for(const LabOptions& options, TlsCredentials credentials);

/// `kind` begins the lab's label.
std::unique_ptr<Lab> open_remote_lab(const std::string& kind, std::vector<RemoteHost> hosts,
                                     const LabOptions& options);

}  // namespace discobench
