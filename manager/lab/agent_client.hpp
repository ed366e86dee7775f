// The manager's side of the agent service. No other part of the manager knows gRPC.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "proto/agent.pb.h"

namespace grpc {
class Channel;
}

namespace discobench {

/// One run's stream to one agent. Destroying it ends the stream, and with it the run on that host.
class RunStream {
 public:
  /// Called on gRPC's threads. However the stream ends, the last event is a `failure` that says how.
  using Receiver = std::function<void(v1::Event)>;

  virtual ~RunStream() = default;
  /// Never waits.
  virtual void send(v1::Command command) = 0;
};

class AgentClient {
 public:
  /// `target` is a gRPC address, such as unix:/path.
  AgentClient(std::string name, const std::string& target);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether the agent answers within about this time.
  [[nodiscard]] bool connects_within(std::chrono::milliseconds patience) const;

  [[nodiscard]] v1::Host describe() const;
  [[nodiscard]] v1::Resolution resolve(const std::string& testapp,
                                       const v1::Configuration& configuration) const;
  [[nodiscard]] std::unique_ptr<RunStream> open_run(RunStream::Receiver receiver) const;

 private:
  std::string name_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace discobench
