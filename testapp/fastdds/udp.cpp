// The participant's UDP transports, from those that the library made of the file.
#include "testapp/fastdds/udp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "proto/participant.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/qos.hpp"
#include "testapp/fastdds/shm_beside_udp.hpp"

namespace discobench::fastdds {
namespace {

using Udp = std::shared_ptr<transports::UDPTransportDescriptor>;

bool is_udp6(const Udp& transport) {
  return std::dynamic_pointer_cast<transports::UDPv6TransportDescriptor>(transport) != nullptr;
}

Udp make_udp(bool ipv6) {
  return ipv6 ? Udp(std::make_shared<transports::UDPv6TransportDescriptor>())
              : Udp(std::make_shared<transports::UDPv4TransportDescriptor>());
}

Udp built_in_udp(const dds::TransportConfigQos& config) {
  Udp transport = make_udp(false);
  transport->sendBufferSize = config.send_socket_buffer_size;
  transport->receiveBufferSize = config.listen_socket_buffer_size;
  return transport;
}

/// Where the file has the participant look for others, and listen for them.
std::vector<wire::Locator_t> discovery_locators(const wire::BuiltinAttributes& builtin) {
  std::vector<wire::Locator_t> all = server_locators(builtin.discovery_config);
  for (const auto* list : {&builtin.initialPeersList, &builtin.metatrafficUnicastLocatorList}) {
    all.insert(all.end(), list->begin(), list->end());
  }
  return all;
}

bool is_over_tcp(const wire::Locator_t& locator) {
  return locator.kind == LOCATOR_KIND_TCPv4 || locator.kind == LOCATOR_KIND_TCPv6;
}

/// With transports of both families, that in which the file looks for others, or else that of its own one.
bool prefers_ipv6(const std::vector<Udp>& all, const std::vector<wire::Locator_t>& locators, bool built_in) {
  for (const wire::Locator_t& locator : locators) {
    const bool ipv6 = locator.kind == LOCATOR_KIND_UDPv6;
    if (!is_over_tcp(locator) && wire::IsAddressDefined(locator) &&
        std::ranges::count(all, ipv6, is_udp6) > 0) {
      return ipv6;
    }
  }
  return is_udp6(all.at(built_in && all.size() > 1 ? 1 : 0));
}

void read_interfaces(Qos& qos, const std::vector<Udp>& all) {
  std::set<std::string> named;
  std::size_t confined = 0;
  for (const Udp& transport : all) {
    const std::vector<std::string> allowed = take_interfaces(*transport);
    confined += allowed.empty() ? 0 : 1;
    std::ranges::remove_copy_if(allowed, std::inserter(named, named.end()), is_loopback_name);
  }
  qos.interfaces_named = confined == all.size() ? named.size() : 0;
  const wire::LocatorList_t& own = qos.participant.wire_protocol().builtin.metatrafficUnicastLocatorList;
  if (confined == all.size() && named.empty()) {
    qos.loopback = true;
    qos.resolution.set_keeps_to_one_host("a list of interfaces with only loopback");
  } else if (!own.empty() && std::all_of(own.begin(), own.end(), [](const wire::Locator_t& one) {
               return wire::IPLocator::isLocal(one);
             })) {
    qos.loopback = true;
    qos.resolution.set_keeps_to_one_host("a <metatrafficUnicastLocatorList> with only loopback");
  }
}

/// The file's UDP transports, in the order in which the library opens them.
std::vector<Udp> udp_transports(Qos& qos, Profile& profile, const v1::Tuning& wanted) {
  const dds::TransportConfigQos& config = qos.participant.transport();
  std::vector<Udp> all;
  if (config.use_builtin_transports) {
    all.push_back(built_in_udp(config));
  }
  bool tcp = false;
  for (const auto& descriptor : config.user_transports) {
    tcp = tcp || std::dynamic_pointer_cast<transports::TCPTransportDescriptor>(descriptor) != nullptr;
    if (Udp udp = std::dynamic_pointer_cast<transports::UDPTransportDescriptor>(descriptor)) {
      all.push_back(std::move(udp));
    }
  }
  const std::vector<wire::Locator_t> locators = discovery_locators(qos.participant.wire_protocol().builtin);
  if (tcp && !wanted.has_transport() &&
      (all.empty() || (!locators.empty() && std::ranges::all_of(locators, is_over_tcp)))) {
    throw profile.refusal(
        profile.any_of({"builtinTransports", "userTransports"}),
        all.empty() ? "the participant uses TCP and no UDP" : "the participant discovers over TCP",
        "`transport: tcp` with `discovery: server` measures that on a TCP transport of discobench's, and "
        "`transport: udp4` the other settings");
  }
  if (all.empty() && config.user_transports.empty()) {
    throw profile.refusal(profile.any_of({"useBuiltinTransports", "builtinTransports"}),
                          "the participant has no transport", "list one under <userTransports>");
  }
  if (all.empty() && !wanted.has_transport()) {
    qos.loopback = true;
    qos.resolution.set_keeps_to_one_host("a participant with only shared memory");
    profile.note("UDP on loopback takes the place of shared memory, which the wire tap cannot see");
  } else if (all.size() < config.user_transports.size() + (config.use_builtin_transports ? 2 : 0) &&
             is_udp(wanted.transport()) && (tcp || wanted.transport() != v1::TRANSPORT_UDP4_PLUS_SHM)) {
    profile.note(wanted.transport() == v1::TRANSPORT_UDP4_PLUS_SHM ? "TCP is left out"
                 : tcp ? "only UDP is used, with no TCP or shared memory beside it"
                       : "one UDP transport is used, with no shared memory beside it");
  }
  return all.empty() ? std::vector{built_in_udp(config)} : all;
}

void size_buffers(transports::UDPTransportDescriptor& transport, Profile& profile,
                  const v1::Configuration& configuration) {
  const auto limit_messages = [&](std::uint32_t size, const std::string& why) {
    if (transport.maxMessageSize > size) {
      transport.maxMessageSize = size;
      profile.note(fmt::format("maxMessageSize is lowered to {}, {}", size, why));
    }
  };
  if (configuration.tuning().has_receive_buffer()) {
    if (transport.receiveBufferSize != 0) {
      profile.note_for_user("<receiveBufferSize> is replaced by the key `receive_buffer`");
    }
    transport.receiveBufferSize = configuration.tuning().receive_buffer();
    limit_messages(transport.receiveBufferSize, "to fit in receive_buffer");
  }
  for (const std::uint32_t buffer : {transport.receiveBufferSize, transport.sendBufferSize, 65500U}) {
    if (buffer != 0 && buffer < transport.maxMessageSize) {
      throw profile.refusal(
          profile.any_of({"maxMessageSize", "receiveBufferSize", "sendBufferSize", "listenSocketBufferSize",
                          "sendSocketBufferSize", "builtinTransports"}),
          fmt::format("maxMessageSize is {}, and Fast DDS opens no transport unless it is at most {}",
                      transport.maxMessageSize, buffer),
          "it must fit in both socket buffers, and in a datagram");
    }
  }
  if (configuration.protection() != v1::PROTECTION_NONE) {
    limit_messages(middleware::max_protected_message, "to leave room for the pre-shared key's protection");
  }
}

void describe_transport(pugi::xml_node element, const Udp& transport, bool loopback) {
  const transports::UDPv4TransportDescriptor usual;
  const auto set = [&](const char* name, std::uint32_t value, std::uint32_t otherwise) {
    if (value != otherwise) {
      element.append_child(name).text() = value;
    }
  };
  QosFile::set(element, "type", is_udp6(transport) ? "UDPv6" : "UDPv4");
  set("sendBufferSize", transport->sendBufferSize, usual.sendBufferSize);
  set("receiveBufferSize", transport->receiveBufferSize, usual.receiveBufferSize);
  set("maxMessageSize", transport->maxMessageSize, usual.maxMessageSize);
  set("maxInitialPeersRange", transport->maxInitialPeersRange, usual.maxInitialPeersRange);
  set("TTL", transport->TTL, usual.TTL);
  if (transport->non_blocking_send) {
    QosFile::set(element, "non_blocking_send", "true");
  }
  if (loopback) {
    QosFile::set(element, "interfaceWhiteList/address", is_udp6(transport) ? "::1" : "127.0.0.1");
  }
}

/// The file's own, or else the one that the library adds to its built-in UDP.
std::shared_ptr<transports::SharedMemTransportDescriptor> shared_memory_of(
    const dds::TransportConfigQos& config) {
  for (const auto& descriptor : config.user_transports) {
    if (auto own = std::dynamic_pointer_cast<transports::SharedMemTransportDescriptor>(descriptor)) {
      return own;
    }
  }
  auto transport = std::make_shared<transports::SharedMemTransportDescriptor>();
  transport->segment_size(2 * std::max(config.send_socket_buffer_size, config.listen_socket_buffer_size));
  return transport;
}

template <typename Descriptor>
bool lists(const dds::TransportConfigQos& config) {
  return std::ranges::any_of(config.user_transports,
                             [](const auto& one) { return dynamic_cast<Descriptor*>(one.get()) != nullptr; });
}

/// And no other transport.
bool has_shm_beside_udp4(const dds::TransportConfigQos& config) {
  return !lists<transports::TCPTransportDescriptor>(config) &&
         !lists<transports::UDPv6TransportDescriptor>(config) &&
         (config.use_builtin_transports || (lists<transports::SharedMemTransportDescriptor>(config) &&
                                            lists<transports::UDPv4TransportDescriptor>(config)));
}

void write_transports(const Qos& qos, Profile& profile) {
  const bool with_shm = qos.resolution.in_force().transport() == v1::TRANSPORT_UDP4_PLUS_SHM;
  pugi::xml_node list = profile.profiles().prepend_child("udp_transports");
  pugi::xml_node shm = with_shm ? profile.profiles().prepend_child("shm_transport") : pugi::xml_node();
  for (const pugi::xml_node id : profile.rtps().child("userTransports").children()) {
    for (const pugi::xml_node old : QosFile::find(profile.root(), {"transport_descriptor"})) {
      if (text_of(old.child("transport_id")) != text_of(id)) {
        continue;
      }
      if (with_shm && text_of(old.child("type")) == "SHM" && shm.first_child().empty()) {
        std::ranges::for_each(old.children(), [&](pugi::xml_node setting) { shm.append_copy(setting); });
        continue;
      }
      if (!text_of(old.child("type")).starts_with("UDP")) {
        profile.note("the transport " + quote(text_of(id)) +
                     " is left out: discovery is measured over UDP alone");
        continue;
      }
      profile.remove(old, {"interfaceWhiteList", "interfaces", "netmask_filter"},
                     qos.loopback ? "" : "is replaced by the lab's interface");
      if (list.first_child().empty()) {
        pugi::xml_node first = list.append_child("transport_descriptor");
        for (const pugi::xml_node threads : QosFile::find(old, {"default_reception_threads"})) {
          first.append_copy(threads);
        }
      }
    }
  }
  profile.remove(profile.root(),
                 {"transport_descriptors", "builtinTransports", "userTransports", "useBuiltinTransports"},
                 "");
  list.set_name("transport_descriptors");
  pugi::xml_node used = QosFile::at(profile.rtps(), "userTransports");
  pugi::xml_node element = list.first_child();
  for (const Udp& transport : qos.udp) {
    const std::string id =
        transport == qos.udp.front() ? "udp" : fmt::format("udp{}", &transport - qos.udp.data());
    element = element.empty() ? list.append_child("transport_descriptor") : element;
    element.prepend_child("transport_id").text() = id.c_str();
    describe_transport(std::exchange(element, {}), transport, qos.loopback);
    used.append_child("transport_id").text() = id.c_str();
  }
  if (with_shm) {
    QosFile::set(shm, "transport_id", "shm");
    QosFile::set(shm, "type", "SHM");
    list.append_move(shm).set_name("transport_descriptor");
    used.append_child("transport_id").text() = "shm";
  }
  QosFile::set(profile.rtps(), "useBuiltinTransports", "false");
}

}  // namespace

void choose_transports(Qos& qos, Profile& profile, const v1::Configuration& configuration) {
  v1::Tuning wanted = configuration.tuning();
  dds::TransportConfigQos& config = qos.participant.transport();
  if (!wanted.has_transport() && configuration.ros().distro() != v1::ROS_DISTRO_UNSPECIFIED &&
      has_shm_beside_udp4(config)) {
    wanted.set_transport(v1::TRANSPORT_UDP4_PLUS_SHM);  // ROS 2 leaves the library its transports
  }
  std::vector<Udp> all = udp_transports(qos, profile, wanted);
  const bool ipv6 = wanted.has_transport()
                        ? wanted.transport() == v1::TRANSPORT_UDP6
                        : prefers_ipv6(all, discovery_locators(qos.participant.wire_protocol().builtin),
                                       config.use_builtin_transports);
  const auto of_other_family = [&](const Udp& transport) { return is_udp6(transport) != ipv6; };
  if (std::ranges::all_of(all, of_other_family)) {
    profile.note_for_user("the transports' family is replaced by the key `transport`");
  } else if (std::erase_if(all, of_other_family) > 0) {
    profile.note(fmt::format("the UDPv{} transport is left out: a run uses one family", ipv6 ? 4 : 6));
  }
  read_interfaces(qos, all);
  for (const Udp& transport : all) {
    *qos.udp.emplace_back(make_udp(ipv6)) = *transport;
    size_buffers(*qos.udp.back(), profile, configuration);
  }
  if (qos.udp.size() > 1) {
    profile.note(
        fmt::format("the participant has {} UDP transports, of which the {} opens the unicast sockets, with "
                    "its own buffers",
                    qos.udp.size(), config.use_builtin_transports ? "built-in one" : "first"));
  }
  config.use_builtin_transports = false;
  const auto shm = wanted.transport() == v1::TRANSPORT_UDP4_PLUS_SHM ? shared_memory_of(config) : nullptr;
  config.user_transports.assign(qos.udp.begin(), qos.udp.end());
  if (shm != nullptr) {
    config.user_transports.push_back(beside_udp(*shm));
  }

  v1::Tuning& in_force = *qos.resolution.mutable_in_force();
  const v1::Transport family = ipv6 ? v1::TRANSPORT_UDP6 : v1::TRANSPORT_UDP4;
  in_force.set_transport(wanted.has_transport() ? wanted.transport() : family);
  if (configuration.any_interface()) {
    in_force.set_interfaces(interfaces_in_force(wanted, qos.interfaces_named, v1::INTERFACES_ALL));
  }
  if (const std::uint32_t buffer = qos.udp.front()->receiveBufferSize;
      buffer != 0 && wanted.transport() != v1::TRANSPORT_SHM &&
      wanted.transport() != v1::TRANSPORT_INTRAPROCESS) {
    in_force.set_receive_buffer(buffer);
  }
  write_transports(qos, profile);
}

}  // namespace discobench::fastdds
