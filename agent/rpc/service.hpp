// The agent's two gRPC services.
#pragma once

#include <grpcpp/support/status.h>
#include <spdlog/sinks/base_sink.h>
#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include "agent/host/testapps.hpp"
#include "agent/rpc/metrics.hpp"
#include "agent/rpc/reservation.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "proto/agent.grpc.pb.h"
#include "proto/lab.grpc.pb.h"

namespace discobench {

/// Keeps the agent's log until a run's stream carries it to the manager.
class LogBuffer final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  LogBuffer();
  /// The lines since the last call.
  std::string take();

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override {}

 private:
  std::string lines_;
  std::size_t dropped_ = 0;
};

/// An error crosses gRPC as a code, its cause as the message and its hint as the details.
inline grpc::Status guarded(const std::function<void()>& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const Error& error) {
    const bool input = error.status() == ExitStatus::bad_input;
    return {input ? grpc::StatusCode::INVALID_ARGUMENT : grpc::StatusCode::INTERNAL,
            printable(error.located_cause()), error.hint()};
  } catch (const std::exception& error) {
    return {grpc::StatusCode::INTERNAL, printable(error.what())};
  }
}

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

class LabService final : public v1::LabHost::Service {
 public:
  /// `released` is called each time that a reservation has ended and the host is clear.
  LabService(Reservation& reservation, std::function<void()> released)
      : reservation_(reservation), released_(std::move(released)) {}

  [[nodiscard]] bool was_reserved() const { return was_reserved_; }

  grpc::Status Reserve(grpc::ServerContext* context,
                       grpc::ServerReaderWriter<v1::ReserveAnswer, v1::ReserveRequest>* stream) override;
  grpc::Status Ping(grpc::ServerContext* context, const v1::PingRequest* request,
                    v1::PingAnswer* answer) override;
  grpc::Status Survey(grpc::ServerContext* context, const v1::SurveyRequest* request,
                      v1::SurveyAnswer* answer) override;
  grpc::Status Listen(grpc::ServerContext* context, const v1::ListenRequest* request,
                      v1::ListenAnswer* answer) override;

 private:
  Reservation& reservation_;
  std::function<void()> released_;
  std::atomic<bool> was_reserved_ = false;
};

}  // namespace discobench
