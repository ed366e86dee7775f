// The gRPC service by which a manager takes this host, and checks it.
#pragma once

#include <atomic>
#include <functional>

#include "agent/rpc/reservation.hpp"
#include "proto/lab.grpc.pb.h"

namespace discobench {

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
