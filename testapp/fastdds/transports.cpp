// The transports that only latency and throughput tests use.
#include "proto/participant.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/samples.hpp"

namespace discobench::fastdds {
namespace {

/// The receiver listens, and the sender connects to it. Both topics share that connection.
std::shared_ptr<transports::TCPv4TransportDescriptor> tcp(dds::WireProtocolConfigQos& protocol,
                                                          const v1::Assignment& assignment) {
  auto transport = std::make_shared<transports::TCPv4TransportDescriptor>();
  transport->interfaceWhiteList = {assignment.address()};
  transport->enable_tcp_nodelay = true;
  // Connecting and opening the logical ports each use up an announcement.
  protocol.builtin.discovery_config.initial_announcements.count += 5;
  const auto number =
      static_cast<std::uint16_t>(middleware::first_port(assignment.domain()) + port::server_offset);
  if (assignment.participant().index() == 1) {
    transport->add_listener_port(number);
  } else {
    wire::Locator_t receiver(LOCATOR_KIND_TCPv4, 0);
    const v1::Domain::Peer& host = *assignment.domain().peers().rbegin();
    wire::IPLocator::setIPv4(receiver, host.address());
    wire::IPLocator::setLogicalPort(receiver, static_cast<std::uint16_t>(middleware::unicast_port(
                                                  assignment.domain(), host.participants() - 1)));
    wire::IPLocator::setPhysicalPort(receiver, number);
    protocol.builtin.initialPeersList.push_back(receiver);
  }
  return transport;
}

void use_tls(transports::TCPTransportDescriptor& transport) {
  using Config = transports::TCPTransportDescriptor::TLSConfig;
  transport.apply_security = true;
  Config& tls = transport.tls_config;
  tls.cert_chain_file = credential_file::certificate;
  tls.private_key_file = credential_file::private_key;
  tls.verify_file = credential_file::identity_ca;
  tls.add_verify_mode(Config::VERIFY_PEER);
  tls.add_verify_mode(Config::VERIFY_FAIL_IF_NO_PEER_CERT);
}

std::shared_ptr<transports::SharedMemTransportDescriptor> shared_memory(const v1::Exchange& exchange) {
  // The library's 512 KiB and 512 messages are less than one window of samples, and drop the rest.
  auto transport = std::make_shared<transports::SharedMemTransportDescriptor>();
  transport->segment_size(std::max(8U << 20U, 4 * std::max(exchange.sample_size(), exchange.batch())));
  transport->port_queue_capacity(8192);
  return transport;
}

}  // namespace

void replace_transport(Qos& qos, const v1::Assignment& assignment) {
  const v1::Transport kind = qos.resolution.in_force().transport();
  if (kind == v1::TRANSPORT_INTRAPROCESS) {
    set_intraprocess_delivery(true);
  } else if (!is_udp(kind)) {
    dds::WireProtocolConfigQos& protocol = qos.participant.wire_protocol();
    protocol.builtin.initialPeersList.clear();
    protocol.builtin.metatrafficUnicastLocatorList.clear();
    protocol.default_unicast_locator_list.clear();
    protocol.default_multicast_locator_list.clear();
    if (kind == v1::TRANSPORT_SHM) {
      qos.participant.transport().user_transports = {shared_memory(assignment.configuration().exchange())};
      return;
    }
    const auto transport = tcp(protocol, assignment);
    transport->receiveBufferSize = transport->sendBufferSize = qos.udp.front()->receiveBufferSize;
    if (kind == v1::TRANSPORT_TLS) {
      use_tls(*transport);
    }
    qos.participant.transport().user_transports = {transport};
  }
}

}  // namespace discobench::fastdds
