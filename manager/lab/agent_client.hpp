// The manager's side of the agent's services. No other part of the manager knows gRPC.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/program/tls.hpp"
#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

namespace v1 {
class ListenAnswer;
class ReserveRequest;
class SurveyAnswer;
class SurveyRequest;
}  // namespace v1

/// One run's stream to one agent. Destroying it ends the stream, and with it the run on that host.
class RunStream {
 public:
  /// Called on gRPC's threads. However the stream ends, the last event is a `failure` that says how.
  using Receiver = std::function<void(v1::Event)>;

  virtual ~RunStream() = default;
  /// Never waits.
  virtual void send(v1::Command command) = 0;
};

/// How a manager meets its agents.
struct Contact {
  Clock::duration host_timeout = std::chrono::seconds(30);
  std::optional<TlsCredentials> credentials;  // Needed for all but an agent's own Unix socket
  std::string token;                          // Tells this manager from any other
};

/// The agent was not reached, as opposed to having refused.
class Unreachable : public Error {
 public:
  using Error::Error;
};

/// Errors name the host. Copies share the connection, which ends with the last of them.
class AgentClient {
 public:
  /// `target` is a gRPC address, such as unix:/path.
  AgentClient(std::string name, const std::string& target, const Contact& contact = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether a connection comes about within about this time.
  [[nodiscard]] bool connects_within(std::chrono::milliseconds patience) const;

  /// Takes the host for as long as the connection lasts, and gives its address for DDS traffic.
  std::string reserve(const v1::ReserveRequest& request);
  /// The agent's monotonic clock.
  [[nodiscard]] std::int64_t ping(Clock::duration patience) const;
  [[nodiscard]] v1::SurveyAnswer probe_network(const v1::SurveyRequest& request) const;
  [[nodiscard]] v1::ListenAnswer listen(Clock::duration duration) const;

  [[nodiscard]] v1::Host describe() const;
  [[nodiscard]] v1::Resolution resolve(const std::string& testapp,
                                       const v1::Configuration& configuration) const;
  [[nodiscard]] std::unique_ptr<RunStream> open_run(const RunStream::Receiver& receiver) const;

 private:
  class Connection;

  std::string name_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace discobench
