// The gRPC service that describes the host, and carries out runs.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include "agent/host/testapps.hpp"
#include "agent/rpc/log_buffer.hpp"
#include "agent/rpc/metrics.hpp"
#include "agent/rpc/reservation.hpp"
#include "proto/agent.grpc.pb.h"

namespace discobench {

struct AgentSettings {
  std::string name;              // In its metrics
  std::filesystem::path folder;  // The only place where it writes
  Testapps testapps;
  std::string metrics;  // ADDRESS:PORT; empty for none
};

class AgentService final : public v1::Agent::Service {
 public:
  AgentService(AgentSettings settings, Reservation& reservation, std::shared_ptr<LogBuffer> log);

  grpc::Status Describe(grpc::ServerContext* context, const v1::DescribeRequest* request,
                        v1::Host* host) override;
  grpc::Status Resolve(grpc::ServerContext* context, const v1::ResolveRequest* request,
                       v1::Resolution* resolution) override;
  grpc::Status Run(grpc::ServerContext* context,
                   grpc::ServerReaderWriter<v1::Event, v1::Command>* stream) override;

 private:
  [[nodiscard]] v1::Host describe(const HostSettings& host_settings) const;
  void run(const HostSettings& host_settings, grpc::ServerReaderWriter<v1::Event, v1::Command>& stream);

  AgentSettings settings_;
  Reservation& reservation_;
  std::shared_ptr<LogBuffer> log_;
  std::unique_ptr<AgentMetrics> metrics_;
  std::timed_mutex running_;
};

}  // namespace discobench
