// An agent's own /metrics. docs/prometheus.md lists them.
#pragma once

#include <memory>
#include <string>

#include "proto/agent.pb.h"

namespace prometheus {
class Exposer;
}

namespace discobench {

class AgentMetrics {
 public:
  /// Serves /metrics at ADDRESS:PORT until it is destroyed. Throws bad input if it cannot listen there.
  AgentMetrics(const std::string& listen_address, const std::string& host_name);
  AgentMetrics(const AgentMetrics&) = delete;
  AgentMetrics& operator=(const AgentMetrics&) = delete;
  ~AgentMetrics();

  /// Each event that the agent sends, from any thread.
  void observe(const v1::Event& event);

 private:
  class Readings;

  std::shared_ptr<Readings> readings_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace discobench
