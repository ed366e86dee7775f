#include "agent/rpc/lab_service.hpp"

#include "agent/host/domain_listener.hpp"
#include "agent/host/host.hpp"
#include "agent/host/route.hpp"
#include "agent/host/survey.hpp"
#include "agent/rpc/status.hpp"
#include "common/units.hpp"

namespace discobench {

grpc::Status LabService::Reserve(grpc::ServerContext* context,
                                 grpc::ServerReaderWriter<v1::ReserveAnswer, v1::ReserveRequest>* stream) {
  return guarded([&] {
    v1::ReserveRequest request;
    if (!stream->Read(&request)) {
      return;
    }
    reservation_.keep(*context, request, [&](const HostSettings& host_settings) {
      was_reserved_ = true;
      const v1::Host host = describe_interface(host_settings.name, host_settings.interface);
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
    reservation_.admit(
        *context, [&](const HostSettings& /*host_settings*/) { answer->set_clock_ns(to_ns(Clock::now())); });
  });
}

grpc::Status LabService::Survey(grpc::ServerContext* context, const v1::SurveyRequest* request,
                                v1::SurveyAnswer* answer) {
  return guarded([&] {
    reservation_.admit(*context, [&](const HostSettings& host_settings) {
      *answer = survey_network(*request, describe_interface(host_settings.name, host_settings.interface),
                               [&] { return context->IsCancelled(); });
    });
  });
}

grpc::Status LabService::Listen(grpc::ServerContext* context, const v1::ListenRequest* request,
                                v1::ListenAnswer* answer) {
  return guarded([&] {
    reservation_.admit(*context, [&](const HostSettings& host_settings) {
      *answer = listen_to_domains(*request, describe_host(host_settings.name, host_settings.interface),
                                  [&] { return context->IsCancelled(); });
    });
  });
}

}  // namespace discobench
