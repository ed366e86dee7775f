// The transports that take the place of UDP.
#include "testapp/fastdds/transports.hpp"

#include "proto/participant.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/guarded_tcp.hpp"
#include "testapp/fastdds/samples.hpp"

namespace discobench::fastdds {
namespace {

/// The receiver listens, and the sender connects to it. Both topics share that connection.
void connect_pair(transports::TCPv4TransportDescriptor& transport, dds::WireProtocolConfigQos& protocol,
                  const v1::Assignment& assignment) {
  // Connecting and opening the logical ports each use up an announcement.
  protocol.builtin.discovery_config.initial_announcements.count += 5;
  const std::uint32_t number = middleware::first_port(assignment.domain()) + port::server_offset;
  if (assignment.participant().index() == 1) {
    transport.add_listener_port(static_cast<std::uint16_t>(number));
  } else {
    const v1::Domain::Peer& host = *assignment.domain().peers().rbegin();
    protocol.builtin.initialPeersList.push_back(tcp_locator(
        {host.address(), number}, middleware::unicast_port(assignment.domain(), host.participants() - 1)));
  }
}

/// Clients listen too, for the peers that they match.
std::uint32_t listening_port(const v1::Assignment& assignment) {
  const v1::Participant& participant = assignment.participant();
  return participant.server()
             ? assignment.domain().servers(static_cast<int>(participant.server_place())).port()
             : middleware::unicast_port(assignment.domain(), participant.id());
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

wire::Locator_t tcp_locator(const Target& physical, std::uint32_t logical_port) {
  wire::Locator_t locator(LOCATOR_KIND_TCPv4, 0);
  wire::IPLocator::setIPv4(locator, physical.address);
  wire::IPLocator::setLogicalPort(locator, static_cast<std::uint16_t>(logical_port));
  wire::IPLocator::setPhysicalPort(locator, static_cast<std::uint16_t>(physical.port));
  return locator;
}

void replace_transport(Qos& qos, const v1::Assignment& assignment) {
  const v1::Transport kind = qos.resolution.in_force().transport();
  if (kind == v1::TRANSPORT_INTRAPROCESS) {
    set_intraprocess_delivery(true);
  } else if (!is_udp(kind)) {
    dds::WireProtocolConfigQos& protocol = qos.participant.wire_protocol();
    protocol.builtin.initialPeersList.clear();
    if (!assignment.participant().server()) {
      protocol.builtin.metatrafficUnicastLocatorList.clear();
      protocol.default_unicast_locator_list.clear();
    }
    protocol.default_multicast_locator_list.clear();
    if (kind == v1::TRANSPORT_SHM) {
      qos.participant.transport().user_transports = {shared_memory(assignment.configuration().exchange())};
      return;
    }
    const auto transport = guarded_tcp();
    transport->interfaceWhiteList = {assignment.address()};
    transport->enable_tcp_nodelay = true;
    if (assignment.configuration().has_exchange()) {
      connect_pair(*transport, protocol, assignment);
    } else {
      transport->add_listener_port(static_cast<std::uint16_t>(listening_port(assignment)));
    }
    transport->receiveBufferSize = transport->sendBufferSize = qos.udp.front()->receiveBufferSize;
    if (kind == v1::TRANSPORT_TLS) {
      use_tls(*transport);
    }
    qos.participant.transport().user_transports = {transport};
  }
}

}  // namespace discobench::fastdds
