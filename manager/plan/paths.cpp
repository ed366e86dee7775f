#include "manager/plan/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "common/schema/groups.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/matches.hpp"
#include "manager/plan/reach.hpp"
#include "manager/plan/servers.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using Condition = std::function<bool(const PlannedParticipant&)>;
using SideOf = std::function<std::uint32_t(const PlannedParticipant&)>;

/// The first that meets the condition, and has a match with a participant of another side. Only those count
/// that `is_there`.
const PlannedParticipant* first_across(const Plan& plan, const Condition& condition, const SideOf& side_of,
                                       const Condition& is_there) {
  if (std::ranges::none_of(plan.participants, condition)) {
    return nullptr;
  }
  std::map<std::uint32_t, MatchCounter> whole;
  std::map<std::pair<std::uint32_t, std::uint32_t>, MatchCounter> sides;
  for (const PlannedParticipant& one : plan.participants) {
    if (is_there(one)) {
      whole[one.domain].add(one.participant);
      sides[{one.domain, side_of(one)}].add(one.participant);
    }
  }
  const auto found = std::ranges::find_if(plan.participants, [&](const PlannedParticipant& one) {
    if (!is_there(one) || !condition(one)) {
      return false;
    }
    const MatchCounter::View& all = whole[one.domain].view_of(one.participant);
    const MatchCounter::View& own = sides[{one.domain, side_of(one)}].view_of(one.participant);
    // Nobody knows a launcher's endpoints.
    return one.launches ? all.participants > own.participants
                        : std::ranges::any_of(one.participant.endpoints(), [&](const v1::Endpoint& endpoint) {
                            return all.matches_of(endpoint) > own.matches_of(endpoint);
                          });
  });
  return found == plan.participants.end() ? nullptr : &*found;
}

/// Whether all the servers that it would call are on other robots or hosts.
bool has_distant_servers(const Plan& plan, const PlannedParticipant& one) {
  const v1::Domain& domain = plan.domains[one.domain];
  for (int place = 0; place < domain.servers_size(); ++place) {
    if (has_place(one.participant.has_servers(), one.participant.servers(), place) &&
        plan.site[domain.servers(place).host()].uplink == plan.site[one.host].uplink) {
      return false;
    }
  }
  return !one.participant.server() && !domain.servers().empty();
}

class PathFinder {
 public:
  PathFinder(const Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts)
      : plan_(plan), settings_(settings), hosts_(hosts) {
    for (std::uint32_t group = 0; group < group_count(settings); ++group) {
      groups_.push_back(settings_of_group(settings, group));
    }
    const auto library = hosts.front().testapps().find(settings.middleware());
    has_routers_ = has_servers(settings) && library != hosts.front().testapps().end() &&
                   !library->second.protocol().empty();
  }

  [[nodiscard]] std::optional<BrokenPath> loopback() const {
    const PlannedParticipant* one = across(
        [&](const PlannedParticipant& any) { return groups_[any.group].keeps_to_loopback(); }, host_of);
    if (one == nullptr) {
      return {};
    }
    return BrokenPath{
        v1::CAUSE_LOOPBACK_LISTENER,
        fmt::format("the sessions on {} are peers that listen only on loopback, so those of other "
                    "hosts cannot call them, and a router passes nothing on between its own peers",
                    name_of(*one)),
        {{R"(make them clients, with mode: "client" in their file)"},
         cures::for_group(settings_, one->group, "discovery", "server")}};
  }

  [[nodiscard]] std::optional<BrokenPath> translated() const {
    const auto is_behind = [&](const PlannedParticipant& any) { return host(any).nat; };
    const PlannedParticipant* one = nullptr;
    if (!has_routers_) {
      one = first_where([&](const auto& any) { return is_behind(any) && has_distant_servers(plan_, any); });
      one = one != nullptr ? one : across(is_behind, robot_of());
    } else if (first_where([&](const auto& any) { return any.participant.server() && !is_behind(any); }) ==
               nullptr) {
      one = across(is_behind, robot_of());  // One that can be called would do for all
    }
    if (one == nullptr) {
      return {};
    }
    const v1::Discovery mode = mechanism_of(groups_[one->group].discovery());
    const bool by_list = !has_routers_ && (mode == v1::DISCOVERY_UNICAST || mode == v1::DISCOVERY_SERVER);
    return BrokenPath{
        by_list ? v1::CAUSE_UNREACHABLE_ADDRESS : v1::CAUSE_NO_PATH,
        name_of(*one) + " is behind address translation, " +
            (by_list ? "and its participants announce their private address, " +
                           attachment_of(host(*one), "").address() + ", which no other host can reach"
             : has_routers_ ? "as every router is, so none can be called"
                            : "which passes no multicast either way"),
        {Cure{"run the containers on their host's network"}.with(cures::without_nat(settings_))}};
  }

  [[nodiscard]] std::optional<BrokenPath> one_interface() const {
    // A list or a server would lead a routed computer to the uplink's other address.
    const bool takes_routes = !needs_multicast(settings_);
    const PlannedParticipant* one = across(
        [&](const PlannedParticipant& any) {
          return host(any).network > 0 && !host(any).is_inner() && !(takes_routes && host(any).routed) &&
                 groups_[any.group].interfaces() == v1::INTERFACES_SITE;
        },
        [&](const PlannedParticipant& any) { return host(any).is_inner() ? any.host : 0; });
    if (one == nullptr) {
      return {};
    }
    return BrokenPath{
        v1::CAUSE_NO_PATH,
        fmt::format("the participants on {} use only the site's interface, so they have no path to "
                    "their robot's other computers",
                    name_of(*one)),
        {{"list both interfaces in the QoS file"},
         cures::for_group(settings_, one->group, "interfaces", "all")}};
  }

  [[nodiscard]] std::optional<BrokenPath> off_site() const {
    if (!has_servers(settings_)) {
      return {};
    }
    const auto lacks_path = [&](const PlannedParticipant& any) {
      return !any.participant.server() && !has_path_to_site(host(any), groups_[any.group]);
    };
    const PlannedParticipant* one =
        first_where([&](const auto& any) { return lacks_path(any) && has_distant_servers(plan_, any); });
    const bool lacks_server = one != nullptr;
    one = lacks_server || has_routers_ ? one : across(lacks_path, robot_of());
    if (one == nullptr) {
      return {};
    }
    return BrokenPath{
        v1::CAUSE_NO_PATH,
        fmt::format("the participants on {} are only on their robot's network, which has no path to {}",
                    name_of(*one),
                    lacks_server ? "the server" : "the other hosts that a server tells them of"),
        {host(*one).is_inner() ? Cure{"route that network through the uplink"}.with(
                                     cures::for_group(settings_, host(*one).group, "routed", "true"))
                               : cures::for_group(settings_, one->group, "interfaces", "all")},
        lacks_server || is_ros_process(one->participant) || settings_.has_identity()};
  }

 private:
  static std::uint32_t host_of(const PlannedParticipant& one) { return one.host; }
  [[nodiscard]] SideOf robot_of() const {
    return [this](const PlannedParticipant& one) { return host(one).uplink; };
  }
  [[nodiscard]] const PlannedHost& host(const PlannedParticipant& one) const { return plan_.site[one.host]; }

  [[nodiscard]] std::string name_of(const PlannedParticipant& one) const {
    return hosts_[one.host].name() +
           (one.computer.empty() ? ""
                                 : fmt::format(" (the computer {} of robot {})", one.computer, one.robot));
  }

  [[nodiscard]] const PlannedParticipant* first_where(const Condition& condition) const {
    const auto found = std::ranges::find_if(plan_.participants, condition);
    return found == plan_.participants.end() ? nullptr : &*found;
  }

  [[nodiscard]] const PlannedParticipant* across(const Condition& condition, const SideOf& side_of) const {
    return first_across(plan_, condition, side_of, [](const PlannedParticipant& one) {
      return !one.participant.has_successor_of() && !one.participant.server();
    });
  }

  const Plan& plan_;
  const v1::Settings& settings_;
  std::span<const v1::Host> hosts_;
  std::vector<v1::Settings> groups_;
  bool has_routers_;  // They carry the data too
};

}  // namespace

std::optional<BrokenPath> find_broken_path(const Plan& plan, const v1::Settings& settings,
                                           std::span<const v1::Host> hosts) {
  if (plan.site.empty()) {
    return {};
  }
  const PathFinder finder(plan, settings, hosts);
  for (const auto find :
       {&PathFinder::loopback, &PathFinder::translated, &PathFinder::one_interface, &PathFinder::off_site}) {
    if (std::optional<BrokenPath> found = (finder.*find)()) {
      return found;
    }
  }
  return {};
}

bool needs_the_site(const Plan& plan, std::uint32_t host, std::uint32_t phase) {
  const auto side_of = [&](const PlannedParticipant& one) { return plan.site[one.host].uplink; };
  const auto is_there = [&](const PlannedParticipant& one) {
    return one.is_there_after(phase) && !one.participant.server();
  };
  const auto is_its = [&](const PlannedParticipant& one) { return side_of(one) == host && is_there(one); };
  return first_across(plan, is_its, side_of, is_there) != nullptr ||
         std::ranges::any_of(plan.participants, [&](const PlannedParticipant& one) {
           return is_its(one) && has_distant_servers(plan, one);
         });
}

}  // namespace discobench
