#include "manager/config/roles.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "common/error.hpp"
#include "common/schema/groups.hpp"
#include "common/text.hpp"
#include "manager/plan/servers.hpp"
#include "proto/counters.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// Gives each host that a file could name the user's address of its role, or else a name that marks it as
/// missing. So the files themselves show which are needed, and none can hold one of the lab's.
class AddressBook {
 public:
  explicit AddressBook(const UserAddresses& given) : given_(given) {}

  /// `slot` orders those of a role. All must have been asked for once before the answers hold.
  UserAddress find(const std::string& role, std::uint64_t slot) {
    std::set<std::uint64_t>& slots = slots_[role];
    const auto place = static_cast<std::size_t>(std::distance(slots.begin(), slots.insert(slot).first));
    const auto all = given_.find(role);
    return all != given_.end() && place < all->second.size() ? all->second[place]
                                                             : UserAddress{mark_of(role)};
  }

  void check(const std::vector<Role>& roles) const {
    check_given_roles();
    for (const auto& [role, slots] : slots_) {
      const std::size_t given = given_.contains(role) ? given_.at(role).size() : 0;
      const bool lacks = std::ranges::any_of(roles, [&, mark = mark_of(role)](const Role& one) {
        return one.deployed.text().find(mark) != std::string::npos;
      });
      if (lacks || given > slots.size()) {
        throw bad_input({"--address"},
                        fmt::format("the point needs {} address{} for the role `{}`, and {} given",
                                    slots.size(), slots.size() == 1 ? "" : "es", role,
                                    given == 0   ? "none is"
                                    : given == 1 ? "one is"
                                                 : fmt::format("{} are", given)),
                        fmt::format("give --address {}{}", shell_quoted(role + "=ADDRESS"),
                                    slots.size() == 1 ? "" : " for each, in the order of their hosts"));
      }
    }
  }

 private:
  void check_given_roles() const {
    std::vector<std::string> known{"server", "hub", "router", "peer"};
    std::ranges::copy_if(slots_ | std::views::keys, std::back_inserter(known),
                         [&](const std::string& role) { return std::ranges::count(known, role) == 0; });
    for (const auto& [role, all] : given_) {
      if (std::ranges::count(known, role) == 0) {
        throw bad_input({"--address"}, "there is no role " + quote(role), suggestion(role, known));
      }
      if (!slots_.contains(role)) {
        spdlog::warn("the point needs no address for the role `{}`", role);
      }
    }
  }

  static std::string mark_of(const std::string& role) {
    return fmt::format("missing-{:x}.invalid", std::hash<std::string>()(role));
  }

  const UserAddresses& given_;
  std::map<std::string, std::set<std::uint64_t>> slots_;
};

class Deployer {
 public:
  Deployer(const StoredPoint& point, AddressBook& book)
      : point_(point), plan_(point.plan), book_(book), residents_(plan_.hosts) {
    for (const PlannedParticipant& one : plan_.participants) {
      residents_[one.host] = residents_[one.host] == nullptr ? &one : residents_[one.host];
      // Unless some client has them all, the robots' own servers need not differ.
      servers_differ_ = servers_differ_ || one.participant.servers().places_size() > 1;
    }
    servers_differ_ = servers_differ_ || point.settings.discovery() != v1::DISCOVERY_SERVER_PER_ROBOT;
  }

  /// What the run gave that process, with the user's addresses and the standard's ports.
  v1::Configuration configuration_of(const PlannedParticipant& one) {
    const v1::Participant& planned = one.participant;
    v1::Configuration configuration = program_of(one).configuration;
    v1::Assignment& assignment = *configuration.mutable_deployment();
    assignment.mutable_configuration()->set_any_interface(true);
    assignment.mutable_configuration()->set_automatic_ids(configuration.automatic_ids());
    v1::Participant& participant = *assignment.mutable_participant();
    participant.set_server(planned.server());
    v1::Domain& domain = *assignment.mutable_domain();
    domain.set_id(planned.domain());
    domain.set_port_gain(port::usual_domain_gain);
    has_servers(point_.settings) ? add_servers(one, assignment) : add_peers(one, assignment);
    return configuration;
  }

  [[nodiscard]] const StoredPoint::Program& program_of(const PlannedParticipant& one) const {
    return point_.programs.at(one.participant.server() ? plan_.servers_program : one.group);
  }

  [[nodiscard]] std::string role_of(const PlannedParticipant& one) const {
    std::string name = one.participant.server() ? server_noun()
                       : one.group > 0          ? group_name(point_.settings, one.group)
                       : is_hub(one.host)       ? "hub"
                       : one.robot > 0          ? "robot"
                                                : "participant";
    if (const std::string& computer = residents_[one.host]->computer;
        !computer.empty() && has_computers(point_.settings)) {
      name += "-" + computer;
    }
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
    return name;
  }

  [[nodiscard]] std::string host_of(const PlannedParticipant& one) const {
    const PlannedParticipant& resident = *residents_[one.host];
    if (resident.robot > 0 && point_.settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST) {
      return fmt::format("{}robot {}", resident.computer.empty() ? "" : resident.computer + " of ",
                         resident.robot);
    }
    const std::uint32_t group = plan_.site[one.host].group;
    const auto number = std::count_if(plan_.site.begin(), plan_.site.begin() + one.host + 1,
                                      [&](const auto& host) { return host.group == group; });
    return fmt::format("host {}{}", number, group > 0 ? " of " + group_name(point_.settings, group) : "");
  }

  /// Where others call this server or hub; empty for any other. `configuration_of` must have been asked.
  [[nodiscard]] std::string address_of(const PlannedParticipant& one) const {
    const auto found = called_.find({one.host, one.participant.server()});
    return found == called_.end() ? "" : found->second;
  }

 private:
  [[nodiscard]] std::string server_noun() const { return point_.has_routers ? "router" : "server"; }
  [[nodiscard]] std::string loopback() const {
    return point_.settings.transport() == v1::TRANSPORT_UDP6 ? "::1" : "127.0.0.1";
  }

  /// One of the campaign's own hosts.
  [[nodiscard]] bool is_hub(std::uint32_t host) const {
    return point_.settings.discovery() == v1::DISCOVERY_HUB && hosts_of_servers(point_.settings).first == 0 &&
           host < point_.settings.servers();
  }

  [[nodiscard]] bool is_of_same_robot(std::uint32_t host, std::uint32_t other) const {
    return plan_.site[host].uplink == plan_.site[other].uplink;
  }

  /// On the robot's own network, where cloned robots all have the same addresses.
  UserAddress of_computer(std::uint32_t host) {
    return book_.find(fold(residents_[host]->computer), plan_.site[host].routed ? host : 0);
  }

  void add_peers(const PlannedParticipant& one, v1::Assignment& assignment) {
    const v1::Discovery layout = settings_of_group(point_.settings, one.group).discovery();
    for (int place = 0; v1::Domain::Peer peer : plan_.domains[one.domain].peers()) {
      if (!has_place(one.participant.has_peers(), one.participant.peers(), place++)) {
        continue;
      }
      // One list then serves all hosts.
      const bool by_site = !is_of_same_robot(peer.host(), one.host) ||
                           (layout == v1::DISCOVERY_UNICAST && !has_computers(point_.settings));
      const UserAddress address = by_site
                                      ? book_.find(layout == v1::DISCOVERY_HUB ? "hub" : "peer", peer.host())
                                  : peer.host() == one.host ? UserAddress{loopback()}
                                                            : of_computer(peer.host());
      if (address.port != 0) {
        throw bad_input({"--address"},
                        quote(address.host) + " has a port, and a peer's ports follow from its domain",
                        "leave the port out");
      }
      if (by_site && layout == v1::DISCOVERY_HUB) {
        called_[{peer.host(), false}] = address.host;
      }
      peer.set_address(address.host);
      assignment.set_address(peer.host() == one.host ? address.host : assignment.address());
      *assignment.mutable_domain()->add_peers() = peer;
    }
    // So that the spokes' files are alike, wherever in the lab their hub stood.
    auto& peers = *assignment.mutable_domain()->mutable_peers();
    std::ranges::stable_partition(peers.pointer_begin(), peers.pointer_end(),
                                  [&](const v1::Domain::Peer* peer) {
                                    return layout != v1::DISCOVERY_HUB || peer->address() == loopback();
                                  });
  }

  void add_servers(const PlannedParticipant& one, v1::Assignment& assignment) {
    const v1::Participant& planned = one.participant;
    v1::Participant& participant = *assignment.mutable_participant();
    const auto& all = plan_.domains[one.domain].servers();
    const bool has_own = has_own_servers(point_.settings, one.group);
    for (std::uint32_t place = 0; v1::Domain::Server server : all) {
      const std::uint64_t slot = (std::uint64_t{server.host()} << 32U) | (one.domain << 16U) | place++;
      const bool is_near = has_own && is_of_same_robot(server.host(), one.host);
      if (!servers_differ_ && !is_near) {
        continue;
      }
      const UserAddress on_site = servers_differ_ && !plan_.site[server.host()].is_inner()
                                      ? book_.find(server_noun(), slot)
                                      : UserAddress();
      if (!on_site.host.empty()) {
        called_[{server.host(), true}] = on_site.host;
      }
      const bool is_called_within = is_near && (server.host() != one.host || planned.has_servers());
      server.set_address(!is_called_within           ? on_site.host
                         : server.host() == one.host ? loopback()
                                                     : of_computer(server.host()).host);
      server.set_port(on_site.port != 0 ? on_site.port : point_.has_routers ? 7447 : 11811);
      *assignment.mutable_domain()->add_servers() = server;
    }
    if (servers_differ_) {
      participant.set_index(original_of(planned) % all.size());
      participant.set_server_place(planned.server_place());
      if (planned.has_servers()) {
        *participant.mutable_servers() = planned.servers();
      }
    }
  }

  const StoredPoint& point_;
  const Plan& plan_;
  AddressBook& book_;
  std::vector<const PlannedParticipant*> residents_;  // The first of each host
  bool servers_differ_ = false;
  std::map<std::pair<std::uint32_t, bool>, std::string> called_;  // By host, and whether as a server
};

v1::Resolution::Deployed deployed_by(const Resolver& resolver, const std::string& testapp,
                                     const v1::Configuration& configuration) {
  const v1::Resolution resolution = resolver(testapp, configuration);
  if (!resolution.has_deployed()) {
    throw bad_input(fmt::format("the test application {} writes no files for this point{}{}{}",
                                quote(testapp),
                                resolution.has_refusal() || !resolution.unsupported().empty() ? ": " : "",
                                resolution.refusal().cause(), resolution.unsupported()));
  }
  return resolution.deployed();
}

void number_variants(std::vector<Role>& roles) {
  std::map<std::string, std::size_t> counts;
  std::ranges::for_each(roles, [&](const Role& role) { ++counts[role.name]; });
  std::map<std::string, std::size_t> numbers;
  for (Role& role : roles) {
    role.name += counts[role.name] > 1 ? fmt::format(".{}", ++numbers[role.name]) : "";
  }
}

}  // namespace

std::vector<Role> roles_of(const StoredPoint& point, const UserAddresses& addresses,
                           const Resolver& resolver) {
  AddressBook book(addresses);
  Deployer deployer(point, book);
  std::vector<const PlannedParticipant*> processes;
  for (std::uint32_t process = 0; process < point.plan.processes.size(); ++process) {
    if (const PlannedParticipant& one = point.plan.first_of(process); !one.participant.bridges()) {
      processes.push_back(&one);
      deployer.configuration_of(one);  // For the book to learn all that it will be asked for
    }
  }
  std::ranges::stable_sort(processes, {}, [](const PlannedParticipant* one) {
    return std::pair(one->participant.server(), one->host);
  });
  std::vector<Role> roles;
  std::map<std::string, v1::Resolution::Deployed> written;
  for (const PlannedParticipant* one : processes) {
    const v1::Configuration configuration = deployer.configuration_of(*one);
    const std::string& testapp = deployer.program_of(*one).testapp;
    const std::string asked = testapp + '\n' + configuration.SerializeAsString();
    const v1::Resolution::Deployed& deployed =
        written.contains(asked) ? written[asked]
                                : written[asked] = deployed_by(resolver, testapp, configuration);
    const Role role{deployer.role_of(*one),
                    {},
                    one->participant.domain(),
                    configuration.has_ros() || has_any_app(point.settings),
                    deployed};
    auto same = std::ranges::find_if(roles, [&](const Role& other) {
      return other.name == role.name && other.domain == role.domain &&
             other.deployed.text() == deployed.text();
    });
    same = same == roles.end() ? roles.insert(same, role) : same;
    if (const std::string host = deployer.host_of(*one); same->hosts.empty() || same->hosts.back() != host) {
      same->hosts.push_back(host);
      same->address = same->hosts.size() == 1 ? deployer.address_of(*one) : "";
    }
  }
  std::erase_if(roles, [](const Role& role) { return role.deployed.file().empty(); });
  book.check(roles);
  number_variants(roles);
  return roles;
}

}  // namespace discobench
