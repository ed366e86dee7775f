// How participants find each other: what the file's locators imply, and the lab's in their place.
#include "testapp/fastdds/discovery.hpp"

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "proto/participant.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/qos.hpp"
#include "testapp/fastdds/transports.hpp"

namespace discobench::fastdds {
namespace {

using Servers = Locators::Servers;

wire::Locator_t locator(const std::string& address, std::uint32_t number) {
  wire::Locator_t made;
  if (address.find(':') != std::string::npos) {
    made.kind = LOCATOR_KIND_UDPv6;
    wire::IPLocator::setIPv6(made, address);
  } else {
    made.kind = LOCATOR_KIND_UDPv4;
    wire::IPLocator::setIPv4(made, address);
  }
  made.port = number;
  return made;
}

/// The library fills in its own locators only if both lists are empty.
Locators::Listening listening(const wire::LocatorList_t& unicast, const wire::LocatorList_t& multicast,
                              Locators::Listening otherwise) {
  return unicast.empty() && multicast.empty() ? otherwise
                                              : Locators::Listening{!unicast.empty(), !multicast.empty()};
}

Locators take_locators(dds::WireProtocolConfigQos& protocol) {
  wire::BuiltinAttributes& builtin = protocol.builtin;
  Locators found;
  found.discovery = listening(std::exchange(builtin.metatrafficUnicastLocatorList, {}),
                              std::exchange(builtin.metatrafficMulticastLocatorList, {}), found.discovery);
  found.user_data = listening(std::exchange(protocol.default_unicast_locator_list, {}),
                              std::exchange(protocol.default_multicast_locator_list, {}), found.user_data);
  // Peers take the place of the group, unless that is among them.
  bool to_group = builtin.initialPeersList.empty();
  for (const wire::Locator_t& peer : std::exchange(builtin.initialPeersList, {})) {
    if (wire::IPLocator::isMulticast(peer)) {
      to_group = true;
    } else {
      found.peers.add(wire::IsAddressDefined(peer) ? wire::IPLocator::ip_to_string(peer) : "localhost",
                      peer.port);
    }
  }
  found.announces_by_multicast = to_group && found.discovery.multicast;
  return found;
}

/// What the file alone says.
v1::Tuning take_discovery(Qos& qos, Profile& profile, const v1::Tuning& wanted) {
  dds::WireProtocolConfigQos& protocol = qos.participant.wire_protocol();
  wire::DiscoverySettings& settings = protocol.builtin.discovery_config;
  Locators& locators = qos.locators = take_locators(protocol);
  const std::vector<wire::Locator_t> servers = server_locators(settings);
  const auto local = std::ranges::count_if(
      servers, [](const wire::Locator_t& one) { return wire::IPLocator::isLocal(one); });
  const std::uint32_t listed = take_servers(settings, qos.ipv6());
  const bool easy = take_easy_mode(protocol);
  const DiscoveryProtocol role = std::exchange(settings.discoveryProtocol, DiscoveryProtocol::SIMPLE);
  const bool is_static = !std::exchange(settings.use_SIMPLE_EndpointDiscoveryProtocol, true);
  settings.use_STATIC_EndpointDiscoveryProtocol = false;

  v1::Tuning said;
  said.set_discovery(v1::DISCOVERY_SERVER);
  said.set_client(role == DiscoveryProtocol::SUPER_CLIENT ? v1::CLIENT_SUPER : v1::CLIENT_PLAIN);
  if (role == DiscoveryProtocol::CLIENT || role == DiscoveryProtocol::SUPER_CLIENT) {
    if (local > 0 && local < std::ssize(servers) && !wanted.has_discovery()) {
      throw profile.refusal(
          profile.any_of({"discoveryServersList"}),
          "<discoveryServersList> has a server on loopback beside others, which is no layout that "
          "discobench can run",
          "choose one with `discovery: server` or `discovery: server-per-robot`");
    }
    locators.has_local_server = local > 0 && !qos.loopback;
    said.set_servers(locators.has_local_server ? 1 : std::max(1U, listed));
  } else if (role == DiscoveryProtocol::SERVER || role == DiscoveryProtocol::BACKUP) {
    said.set_servers(1 + listed);
    locators.servers = Servers::linked;
    locators.backup = role == DiscoveryProtocol::BACKUP;
  } else if (role != DiscoveryProtocol::SIMPLE) {
    const pugi::xml_node element = profile.any_of({"discoveryProtocol"});
    throw profile.refusal(element, "discobench cannot run <discoveryProtocol> " + quote(text_of(element)),
                          "with it, participants never find each other");
  } else if (easy) {
    said.set_client(v1::CLIENT_SUPER);
    locators.servers = Servers::on_each_host;
  } else {
    said.Clear();
    const v1::Discovery simple =
        locators.announces_by_multicast ? v1::DISCOVERY_MULTICAST : v1::DISCOVERY_UNICAST;
    said.set_discovery(is_static ? v1::DISCOVERY_STATIC : simple);
  }
  return said;
}

void list_server(pugi::xml_node config, std::uint32_t place, const Target& target, bool ipv6) {
  pugi::xml_node list = QosFile::at(config, "discoveryServersList");
  if (version[0] < 3) {
    list = list.append_child("RemoteServer");
    list.append_attribute("prefix") = server_prefix_text(place).c_str();
    list = list.append_child("metatrafficUnicastLocatorList");
  }
  Profile::add_locator(list, target, ipv6);
}

const char* client_protocol(const Qos& qos) {
  return qos.resolution.in_force().client() == v1::CLIENT_SUPER ? "SUPER_CLIENT" : "CLIENT";
}

const char* server_protocol(const Qos& qos) {
  return qos.locators.backup ? "BACKUP" : "SERVER";
}

void write_servers(const Qos& qos, Profile& profile) {
  const pugi::xml_node config = QosFile::at(profile.rtps(), "builtin/discovery_config");
  const v1::Tuning& in_force = qos.resolution.in_force();
  const bool of_server = qos.locators.servers == Servers::linked;
  QosFile::set(config, "discoveryProtocol", of_server ? server_protocol(qos) : client_protocol(qos));
  for (std::uint32_t number = of_server ? 1 : 0; number < in_force.servers(); ++number) {
    list_server(config, number,
                {qos.locators.has_local_server ? (qos.ipv6() ? "::1" : "127.0.0.1")
                                               : stand_in(number + 1, qos.ipv6()),
                 11811},
                qos.ipv6());
  }
}

void write_discovery(const Qos& qos, Profile& profile) {
  const pugi::xml_node rtps = profile.rtps();
  profile.remove(rtps, {"discoveryProtocol", "EDP"}, "");
  profile.remove(
      rtps,
      {"metatrafficUnicastLocatorList", "metatrafficMulticastLocatorList", "defaultUnicastLocatorList",
       "defaultMulticastLocatorList", "initialPeersList", "discoveryServersList", "easy_mode_ip"},
      "is replaced by the lab's addresses");
  const auto add = [&](bool wanted, const std::string& list, const Target& target) {
    if (wanted) {
      Profile::add_locator(QosFile::at(rtps, list), target, qos.ipv6());
    }
  };
  const auto& [discovery, user_data, to_group, peers, servers, backup, has_local_server] = qos.locators;
  const Target own{qos.ipv6() ? "::" : "0.0.0.0"};
  const Target group{multicast_group(qos.ipv6())};
  add(!discovery.multicast, "builtin/metatrafficUnicastLocatorList", own);
  add(!discovery.unicast, "builtin/metatrafficMulticastLocatorList", group);
  add(user_data.multicast && user_data.unicast, "defaultUnicastLocatorList", own);
  add(user_data.multicast, "defaultMulticastLocatorList", group);
  if (qos.mode() != v1::DISCOVERY_SERVER) {
    add(to_group && !peers.empty(), "builtin/initialPeersList", {group.address, port::base});
    for (const Target& peer : peers.stand_ins(qos.ipv6())) {
      add(true, "builtin/initialPeersList", peer);
    }
  } else if (servers == Servers::on_each_host) {
    QosFile::set(rtps, "easy_mode_ip", stand_in(1, false));
  } else {
    write_servers(qos, profile);
  }
  if (qos.mode() == v1::DISCOVERY_STATIC) {
    QosFile::set(rtps, "builtin/discovery_config/EDP", "STATIC");
  }
}

void choose_servers(Qos& qos, Profile& profile, const v1::Tuning& said, const v1::Tuning& wanted) {
  v1::Tuning& in_force = *qos.resolution.mutable_in_force();
  Servers& servers = qos.locators.servers;
  in_force.set_servers(wanted.has_servers() ? wanted.servers() : std::max(1U, said.servers()));
  in_force.set_client(wanted.has_client() ? wanted.client() : std::max(v1::CLIENT_PLAIN, said.client()));
  if (said.has_servers() && in_force.servers() != said.servers()) {
    profile.note("the number of servers is replaced by the key `servers`");
  }
  if (said.has_client() && in_force.client() != said.client()) {
    profile.note("the kind of client is replaced by the key `client`");
  }
  qos.resolution.mutable_shape()->set_has_local_server(qos.locators.has_local_server);
  if (servers == Servers::on_each_host && wanted.has_servers()) {
    servers = Servers::linked;
  }
  if (servers == Servers::on_each_host) {
    qos.resolution.set_server_on_each_host(true);
    profile.note(
        "for easy mode, the plan starts each host's server in place of the `fastdds` tool, and user data "
        "has UDP locators in place of TCP");
  } else if (servers == Servers::linked) {
    profile.note(
        in_force.servers() == 1
            ? "the file is a server's: the participants are its clients, with the same settings"
            : "the file is a server's: it is linked with the others, and they share the participants out "
              "as their clients, all with the same settings");
  }
}

/// The one that a client expects of the server at this place in ROS_DISCOVERY_SERVER.
wire::GuidPrefix_t server_prefix(std::uint32_t place) {
  wire::GuidPrefix_t prefix;
  std::ranges::copy(std::string_view("DS._EPROSIMA"), prefix.value);
  prefix.value[2] = static_cast<std::uint8_t>(place);
  return prefix;
}

/// Whether the library is left to find the host's interfaces, as it is by a file that names none.
bool finds_interfaces(const Qos& qos, const v1::Assignment& assignment) {
  const v1::Tuning& in_force = qos.resolution.in_force();
  return assignment.configuration().any_interface() && !qos.loopback && qos.interfaces_named == 0 &&
         in_force.interfaces() == v1::INTERFACES_ALL && is_udp(in_force.transport());
}

/// Those on which it listens.
std::vector<std::string> addresses_of(const Qos& qos, const v1::Assignment& assignment) {
  if (finds_interfaces(qos, assignment)) {
    return {"0.0.0.0"};
  }
  return assignment.second_address().empty() ? std::vector{assignment.address()}
                                             : std::vector{assignment.address(), assignment.second_address()};
}

/// The places, among the domain's servers, of those that a client or a server calls.
std::vector<std::uint32_t> servers_called(const Qos& qos, const v1::Assignment& assignment) {
  const v1::Participant& participant = assignment.participant();
  const Servers servers = qos.locators.servers;
  if (participant.server()) {
    const bool calls_first =
        servers != Servers::redundant && participant.server_place() > 0 && !participant.has_servers();
    return calls_first ? std::vector{0U} : std::vector<std::uint32_t>();
  }
  std::vector<std::uint32_t> places;
  const auto& all = assignment.domain().servers();
  for (int place = 0; place < all.size(); ++place) {
    if (participant.has_servers() || servers == Servers::redundant
            ? has_place(participant.has_servers(), participant.servers(), place)
        : servers == Servers::linked ? place == static_cast<int>(original_of(participant)) % all.size()
                                     : all[place].address() == assignment.address()) {
      places.push_back(place);
    }
  }
  return places;
}

void use_servers(Qos& qos, const v1::Assignment& assignment) {
  dds::WireProtocolConfigQos& protocol = qos.participant.wire_protocol();
  wire::DiscoverySettings& discovery = protocol.builtin.discovery_config;
  const v1::Participant& participant = assignment.participant();
  std::vector<Target> all;
  for (const v1::Domain::Server& server : assignment.domain().servers()) {
    all.push_back({server.address(), server.port()});
  }
  const bool over_tcp = is_tcp(qos.resolution.in_force().transport());
  const auto locator_of = [&](const Target& server) {
    return over_tcp ? tcp_locator(server, server.port) : locator(server.address, server.port);
  };
  for (const std::uint32_t place : servers_called(qos, assignment)) {
    add_server(discovery, server_prefix(place), locator_of(all.at(place)));
  }
  if (participant.server()) {
    const Target& own = all.at(participant.server_place());
    discovery.discoveryProtocol = qos.locators.backup ? DiscoveryProtocol::BACKUP : DiscoveryProtocol::SERVER;
    protocol.prefix = server_prefix(participant.server_place());
    protocol.builtin.metatrafficMulticastLocatorList.clear();
    protocol.builtin.metatrafficUnicastLocatorList.clear();
    protocol.default_unicast_locator_list.clear();
    for (const std::string& address : addresses_of(qos, assignment)) {
      const Target here{address, own.port};
      protocol.builtin.metatrafficUnicastLocatorList.push_back(locator_of(here));
      protocol.default_unicast_locator_list.push_back(over_tcp ? tcp_locator(here, own.port + 1)
                                                               : locator(address, own.port + 1));
    }
    return;
  }
  discovery.discoveryProtocol = qos.resolution.in_force().client() == v1::CLIENT_SUPER
                                    ? DiscoveryProtocol::SUPER_CLIENT
                                    : DiscoveryProtocol::CLIENT;
}

}  // namespace

void choose_discovery(Qos& qos, Profile& profile, const v1::Tuning& wanted) {
  v1::Tuning said = take_discovery(qos, profile, wanted);
  const v1::Discovery mode = wanted.has_discovery() ? wanted.discovery() : said.discovery();
  const bool by_multicast = mode == v1::DISCOVERY_MULTICAST || mode == v1::DISCOVERY_STATIC;
  Locators& locators = qos.locators;
  if (mode != said.discovery() ||
      (wanted.has_discovery() && !by_multicast && locators.peers.only_loopback())) {
    profile.note_for_user("the way to discover is replaced by the key `discovery`");
    locators = {.discovery = {.multicast = by_multicast},
                .user_data = locators.user_data,
                .announces_by_multicast = by_multicast};
    said.Clear();
  }
  qos.resolution.mutable_in_force()->set_discovery(mode);
  if (mode == v1::DISCOVERY_SERVER) {
    locators.announces_by_multicast = false;
    locators.peers = {};
    choose_servers(qos, profile, said, wanted);
  } else if (!locators.announces_by_multicast && !qos.loopback) {
    if (locators.peers.only_loopback()) {
      qos.resolution.set_keeps_to_one_host("a peer list with only localhost");
    } else if (locators.peers.empty() && said.has_discovery()) {
      profile.note("the file has neither multicast nor peers, so the lab's hosts are made its peers");
    }
  }
  locators.discovery.unicast = locators.discovery.unicast || !locators.announces_by_multicast;
  if (mode == v1::DISCOVERY_UNICAST) {
    locators.peers.describe(*qos.resolution.mutable_shape());
    qos.resolution.mutable_shape()->set_hears_multicast(locators.discovery.multicast);
  }
  write_discovery(qos, profile);
}

v1::Resolution::Deployed deploy(const Qos& qos, Profile& profile, const v1::Assignment& assignment) {
  const pugi::xml_node rtps = profile.rtps();
  const pugi::xml_node config = QosFile::at(rtps, "builtin/discovery_config");
  const auto add = [&](const std::string& list, const Target& target) {
    Profile::add_locator(QosFile::at(rtps, list), target, qos.ipv6());
  };
  const auto& servers = assignment.domain().servers();
  const v1::Participant& participant = assignment.participant();
  v1::Resolution::Deployed deployed;
  deployed.set_variable(version[0] < 3 ? "FASTRTPS_DEFAULT_PROFILES_FILE" : "FASTDDS_DEFAULT_PROFILES_FILE");
  profile.remove(rtps, {"initialPeersList", "discoveryServersList"}, "");
  if (qos.mode() != v1::DISCOVERY_SERVER) {
    const std::vector<Target> targets =
        qos.locators.peers.in_lab(assignment, qos.locators.announces_by_multicast);
    if (qos.locators.announces_by_multicast && !targets.empty()) {
      add("builtin/initialPeersList",
          {multicast_group(qos.ipv6()), middleware::first_port(assignment.domain())});
    }
    std::ranges::for_each(targets, std::bind_front(add, "builtin/initialPeersList"));
  } else if (qos.locators.servers == Servers::on_each_host) {
    if (participant.server()) {
      return {};  // In easy mode the library starts each host's own
    }
    QosFile::set(rtps, "easy_mode_ip", servers.at(0).address());
  } else {
    QosFile::set(config, "discoveryProtocol",
                 participant.server() ? server_protocol(qos) : client_protocol(qos));
    for (const std::uint32_t place : servers_called(qos, assignment)) {
      const v1::Domain::Server& server = servers.at(static_cast<int>(place));
      list_server(config, place, {server.address(), server.port()}, qos.ipv6());
    }
  }
  if (participant.server()) {
    profile.remove(rtps, {"metatrafficUnicastLocatorList", "metatrafficMulticastLocatorList"}, "");
    QosFile::set(rtps, "prefix", server_prefix_text(participant.server_place()));
    add("builtin/metatrafficUnicastLocatorList",
        {qos.ipv6() ? "::" : "0.0.0.0", servers.at(static_cast<int>(participant.server_place())).port()});
    // The tool would load the file twice. From 3.2 on its first word says what to do, and 42 is to serve.
    deployed.clear_variable();
    // It also adds the built-in transports to the file's, and would then send every datagram twice.
    deployed.set_command(std::string("FASTDDS_BUILTIN_TRANSPORTS=NONE fast-discovery-server ") +
                         (version < Version{3, 2, 0} ? "" : "42 ") + "-x fastdds.xml");
  }
  deployed.set_file("fastdds.xml");
  deployed.set_text(profile.text());
  deployed.set_rmw("rmw_fastrtps_cpp");
  return deployed;
}

void place(Qos& qos, const v1::Assignment& assignment) {
  dds::WireProtocolConfigQos& protocol = qos.participant.wire_protocol();
  wire::BuiltinAttributes& builtin = protocol.builtin;
  const std::vector<std::string> addresses = addresses_of(qos, assignment);
  // Without a list, each multicast leaves on every interface.
  for (const auto& transport : qos.udp) {
    transport->interfaceWhiteList =
        finds_interfaces(qos, assignment) ? std::vector<std::string>() : addresses;
  }
  protocol.port.domainIDGain = static_cast<std::uint16_t>(assignment.domain().port_gain());
  if (!assignment.configuration().automatic_ids()) {
    protocol.participant_id = static_cast<std::int32_t>(assignment.participant().id());
    builtin.mutation_tries = 0;
  }

  const auto add = [](bool wanted, wire::LocatorList_t& list, const wire::Locator_t& one) {
    if (wanted) {
      list.push_back(one);
    }
  };
  const auto& [discovery, user_data, to_group, peers, servers, backup, has_local_server] = qos.locators;
  const std::uint32_t first_port = middleware::first_port(assignment.domain());
  const wire::Locator_t group = locator(multicast_group(qos.ipv6()), first_port);
  for (const std::string& address : addresses) {
    const wire::Locator_t own = locator(address, 0);  // The library fills in its port
    add(!discovery.multicast, builtin.metatrafficUnicastLocatorList, own);
    add(user_data.multicast && user_data.unicast, protocol.default_unicast_locator_list, own);
  }
  add(!discovery.unicast, builtin.metatrafficMulticastLocatorList, group);
  add(user_data.multicast, protocol.default_multicast_locator_list,
      locator(multicast_group(qos.ipv6()), first_port + 1));
  if (qos.mode() == v1::DISCOVERY_SERVER) {
    use_servers(qos, assignment);
    return;
  }
  const std::vector<Target> targets = peers.in_lab(assignment, to_group);
  add(to_group && !targets.empty(), builtin.initialPeersList, group);
  for (const Target& peer : targets) {
    builtin.initialPeersList.push_back(locator(peer.address, peer.port));
  }
}

}  // namespace discobench::fastdds
