#include "testapp/cyclonedds/streams.hpp"

#include "common/file.hpp"
#include "proto/participant.hpp"
#include "testapp/core/middleware.hpp"

namespace discobench::cyclonedds {
namespace {

constexpr const char* keystore_file = "keystore.pem";

}  // namespace

void set_stream(Draft& draft, const v1::Configuration& configuration) {
  const v1::Transport transport = configuration.tuning().transport();
  if (is_tcp(transport)) {
    draft.at("General/Transport").text() = "tcp";
  }
  if (transport == v1::TRANSPORT_TLS) {
    draft.at("SSL/Enable").text() = true;
    draft.at("SSL/KeystoreFile").text() = keystore_file;
    v1::Resolution::Hazard& race = *draft.resolution.add_hazards();
    race.set_evidence("Cyclone DDS can crash by a race of two threads on a TLS connection");
    race.set_remedy("run it again");
  }
  if (!is_udp(transport)) {
    draft.resolution.mutable_in_force()->set_transport(transport);
    draft.resolution.mutable_in_force()->clear_receive_buffer();
  }
  if (is_tcp(transport) && !draft.is_unicast()) {
    draft.resolution.set_unsupported("Cyclone DDS discovers over TCP only with `discovery: unicast`");
  }
}

void place_stream(Draft& draft, const v1::Assignment& assignment) {
  const v1::Transport transport = draft.resolution.in_force().transport();
  if (is_tcp(transport)) {
    draft.at("TCP/Port").text() =
        middleware::unicast_port(assignment.domain(), assignment.participant().id());
  }
  if (transport == v1::TRANSPORT_TLS) {
    write_private_file(keystore_file, read_if_present(credential_file::certificate) +
                                          read_if_present(credential_file::private_key) +
                                          read_if_present(credential_file::identity_ca));
  }
}

}  // namespace discobench::cyclonedds
