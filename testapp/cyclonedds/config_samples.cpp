// The parts of Config for latency and throughput tests, and for TCP.
#include <fmt/format.h>

#include "common/file.hpp"
#include "proto/participant.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/cyclonedds/config.hpp"

namespace discobench::cyclonedds {
namespace {

constexpr const char* keystore_file = "keystore.pem";

}  // namespace

void Config::set_stream(const v1::Configuration& configuration) {
  const v1::Transport transport = configuration.tuning().transport();
  if (transport == v1::TRANSPORT_TCP || transport == v1::TRANSPORT_TLS) {
    at("General/Transport").text() = "tcp";
  }
  if (transport == v1::TRANSPORT_TLS) {
    at("SSL/Enable").text() = true;
    at("SSL/KeystoreFile").text() = keystore_file;
  }
  if (!is_udp(transport)) {
    resolution_.mutable_in_force()->set_transport(transport);
    resolution_.mutable_in_force()->clear_receive_buffer();
  }
  if (transport == v1::TRANSPORT_TCP && !is_unicast()) {
    resolution_.set_unsupported("Cyclone DDS discovers over TCP only with `discovery: unicast`");
  }
}

void Config::set_exchange(const v1::Configuration& configuration) {
  const v1::Exchange& exchange = configuration.exchange();
  file_.remove(domain_, {"WriteBatch"}, "is replaced by the `batch` key");
  if (exchange.batch() != 0) {
    at("Internal/WriteBatch").text() = true;
  }
  if (exchange.echo() && exchange.reliable() && exchange.depth() == 0 && get("Watermarks").empty()) {
    // Else the writer would wait for the last sample's acknowledgement, which trails its echo.
    const std::string window = fmt::format("{}B", std::max(500U << 10U, 8 * exchange.sample_size()));
    at("Internal/Watermarks/WhcHigh").text() = window.c_str();
    at("Internal/Watermarks/WhcHighInit").text() = window.c_str();
    at("Internal/Watermarks/WhcAdaptive").text() = false;
    file_.note(
        "the writer's window is fixed at 500 KiB or 8 samples, so that no ping waits for an acknowledgement");
  }
}

void Config::place_stream(const v1::Assignment& assignment) {
  const v1::Transport transport = resolution_.in_force().transport();
  if (transport == v1::TRANSPORT_TCP || transport == v1::TRANSPORT_TLS) {
    at("TCP/Port").text() = middleware::unicast_port(assignment.domain(), assignment.participant().id());
  }
  if (transport == v1::TRANSPORT_TLS) {
    write_private_file(keystore_file, read_if_present(credential_file::certificate) +
                                          read_if_present(credential_file::private_key) +
                                          read_if_present(credential_file::identity_ca));
  }
}

}  // namespace discobench::cyclonedds
