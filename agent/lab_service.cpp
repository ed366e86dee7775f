#include "agent/lab_service.hpp"

#include "agent/host.hpp"
#include "agent/status.hpp"
#include "agent/survey.hpp"
#include "common/units.hpp"

namespace discobench {

grpc::Status LabService::Reserve(grpc::ServerContext* context,
                                 grpc::ServerReaderWriter<v1::ReserveAnswer, v1::ReserveRequest>* stream) {
  return guarded([&] {
    v1::ReserveRequest request;
    if (!stream->Read(&request)) {
      return;
    }
    reservation_.keep(*context, request, [&](const Placement& placement) {
      was_reserved_ = true;
      const v1::Host host = describe_interface(placement.name, placement.interface);
      v1::ReserveAnswer answer;
      answer.set_address(host.address4().empty() ? host.address6() : host.address4());
      stream->Write(answer);
      for (v1::ReserveRequest ignored; stream->Read(&ignored);) {
      }
    });
    released_();
  });
}

grpc::Status LabService::Ping(grpc::ServerContext* context, const v1::PingRequest* /*request*/,
                              v1::PingAnswer* answer) {
  return guarded([&] {
    reservation_.admit(*context,
                       [&](const Placement& /*placement*/) { answer->set_clock_ns(to_ns(Clock::now())); });
  });
}

grpc::Status LabService::Survey(grpc::ServerContext* context, const v1::SurveyRequest* request,
                                v1::SurveyAnswer* answer) {
  return guarded([&] {
    reservation_.admit(*context, [&](const Placement& placement) {
      *answer = survey(*request, describe_interface(placement.name, placement.interface),
                       [&] { return context->IsCancelled(); });
    });
  });
}

}  // namespace discobench
