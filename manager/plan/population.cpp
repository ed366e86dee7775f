#include "manager/plan/population.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "common/error.hpp"
#include "common/schema/groups.hpp"
#include "common/text.hpp"
#include "manager/plan/matches.hpp"
#include "manager/plan/script.hpp"
#include "manager/plan/workload.hpp"

namespace discobench {
namespace {

/// A robot, or a participant where the keys count those.
struct Unit {
  std::uint32_t robot = 0;
  std::uint32_t phase = 0;
};

/// That of the step in which the group joins, if one names it.
std::uint32_t first_phase_of(const v1::Settings& settings, std::uint32_t group) {
  for (const PlannedStep& planned : group > 0 ? script_of(settings) : std::vector<PlannedStep>()) {
    if (planned.step.action() == v1::STEP_ACTION_JOIN &&
        fold(planned.step.name()) == fold(group_name(settings, group))) {
      return planned.phase;
    }
  }
  return 0;
}

/// As PlannedHost::computer.
std::uint32_t place_of_computer(const Topology& topology, const std::string& computer,
                                const std::string& uplink) {
  const auto place_of = [&](const std::string& name) {
    return static_cast<std::uint32_t>(std::ranges::find(topology.computers, name) -
                                      topology.computers.begin());
  };
  return computer == uplink ? 0 : place_of(computer) + (place_of(computer) < place_of(uplink) ? 1 : 0);
}

/// A group's part of a domain. Robots are numbered through the domains, then through the joins, and then
/// through the groups. Those that join go to the domains in turn.
std::vector<Unit> units_of(const v1::Settings& settings, std::uint32_t group, std::uint32_t number) {
  const v1::Settings own = settings_of_group(settings, group);
  std::uint32_t before = 0;
  for (std::uint32_t earlier = 0; earlier < group; ++earlier) {
    const v1::Settings other = settings_of_group(settings, earlier);
    before += counts_robots(other) ? other.robots() + all_joining(other) : 0;
  }
  const auto robot = [&](std::uint32_t place) { return counts_robots(own) ? before + place + 1 : 0; };
  const std::uint32_t first = counts_robots(own) ? own.robots() : own.participants();
  std::uint32_t place = 0;
  for (std::uint32_t earlier = 0; earlier < number; ++earlier) {
    place += share(first, settings.domains(), earlier);
  }
  std::vector<Unit> units;
  for (const std::uint32_t phase = first_phase_of(settings, group);
       units.size() < share(first, settings.domains(), number);) {
    units.push_back({robot(place++), phase});
  }
  std::uint32_t joined = 0;
  for (const PlannedStep& planned : group == 0 ? script_of(settings) : std::vector<PlannedStep>()) {
    for (const std::uint32_t last = joined + joining_in(settings, planned.step); joined < last; ++joined) {
      if (joined % settings.domains() == number) {
        units.push_back({robot(first + joined), planned.phase});
      }
    }
  }
  return units;
}

void add_endpoint(PlannedParticipant& member, std::uint32_t topic, bool writer) {
  v1::Endpoint& endpoint = *member.participant.add_endpoints();
  endpoint.set_topic(topic);
  endpoint.set_writer(writer);
}

/// Makes a domain's participants, and numbers their topics.
class Members {
 public:
  /// Deals each topic's writers and then its readers round those of the first phase, and one endpoint to each
  /// of the rest.
  void add_workload(const v1::Settings& settings, std::span<const Unit> units) {
    for (const Unit& unit : units) {
      all.push_back({.phase = unit.phase});
    }
    const auto size = static_cast<std::uint32_t>(std::ranges::count(units, 0U, &Unit::phase));
    numbered_topics_ = topics_for(settings, size);
    std::size_t next = 0;
    for (std::uint32_t topic = 0; topic < numbered_topics_; ++topic) {
      const TopicShape shape = shape_of(settings, size, topic);
      for (std::uint32_t i = 0; i < shape.writers + shape.readers; ++i) {
        add_endpoint(all[next++ % size], topic, i < shape.writers);
      }
    }
    for (std::uint32_t joiner = 0; size + joiner < all.size(); ++joiner) {
      add_endpoint(all[size + joiner], joiner / 2 % numbered_topics_, joiner % 2 == 1);
    }
  }

  void add_robots(const v1::Settings& settings, const Topology& topology, std::span<const Unit> units,
                  std::uint32_t group) {
    const std::vector<ComposedNodes> parts = compose(topology, settings.composition());
    for (const Unit& unit : units) {
      for (const ComposedNodes& part : parts) {
        const std::string& computer = part.nodes.front()->computer;
        add({.participant = participant_of(part, unit.robot, settings),
             .group = group,
             .robot = unit.robot,
             .node = part.name,
             .computer = computer,
             .computer_place = place_of_computer(topology, computer, settings.uplink()),
             .phase = unit.phase});
      }
    }
  }

  void add_launchers(std::span<const Unit> units, std::uint32_t group) {
    for (const Unit& unit : units) {
      all.push_back({.group = group, .robot = unit.robot, .launches = true, .phase = unit.phase});
    }
  }

  /// Half writers, on each of the campaign's topics in turn.
  void add_plain(const v1::Settings& settings, const std::vector<v1::Endpoint>& named,
                 std::span<const Unit> units, std::uint32_t group) {
    for (std::uint32_t place = 0; place < units.size(); ++place) {
      const std::uint32_t phase = units[place].phase;
      if (numbered_topics_ > 0) {
        add_endpoint(all.emplace_back(PlannedParticipant{.group = group, .phase = phase}),
                     place / 2 % numbered_topics_, place % 2 == 0);
        continue;
      }
      std::vector<v1::Endpoint> endpoints;
      if (!named.empty()) {
        endpoints.emplace_back(named[place / 2 % named.size()]).set_writer(place % 2 == 0);
        endpoints.back().clear_flow();
      }
      const Topology::Node node{fmt::format("/{}_{}", replace_all(settings.name(), "-", "_"), place + 1)};
      add({.participant = participant_of(node, endpoints, settings),
           .group = group,
           .node = node.name,
           .phase = phase});
    }
  }

  std::vector<PlannedParticipant> all;

 private:
  struct Topic {
    std::uint32_t number;
    std::string type;
  };

  void add(PlannedParticipant member) {
    for (v1::Endpoint& endpoint : *member.participant.mutable_endpoints()) {
      const auto next = static_cast<std::uint32_t>(numbered_topics_ + topics_.size());
      const Topic& topic =
          topics_.try_emplace(endpoint.topic_name(), Topic{next, endpoint.type_name()}).first->second;
      if (topic.type != endpoint.type_name() && member.group > 0) {
        throw BadKey(
            "topology",
            fmt::format("{} has the type {} in a group's topology, and {} before",
                        quote(endpoint.topic_name()), quote(endpoint.type_name()), quote(topic.type)),
            "give it one type: these would never match");
      }
      endpoint.set_topic(topic.number);
    }
    all.push_back(std::move(member));
  }

  std::uint32_t numbered_topics_ = 0;
  std::map<std::string, Topic> topics_;
};

/// The first endpoint of each topic that the topology gives the first robots, as far as the groups need them.
std::vector<v1::Endpoint> topics_of_robots(const v1::Settings& settings, const Topology& topology,
                                           std::span<const Unit> robots) {
  const ComposedNodes whole = compose(topology, v1::COMPOSITION_ROBOT).front();
  std::vector<v1::Endpoint> firsts;
  std::set<std::string> names;
  for (const Unit& unit : robots) {
    if (unit.phase == 0 && firsts.size() < participants_in_groups(settings)) {
      std::ranges::copy_if(
          stated_endpoints(whole, unit.robot, settings), std::back_inserter(firsts),
          [&](const v1::Endpoint& endpoint) { return names.insert(endpoint.topic_name()).second; });
    }
  }
  return firsts;
}

/// Whether some endpoint has more matches than its own participant's endpoints give it.
bool matches_another(const v1::Participant& member) {
  MatchCounter own;
  own.add(member);
  return std::ranges::any_of(member.endpoints(), [&](const v1::Endpoint& endpoint) {
    return endpoint.matches_expected() > own.view_of(member).matches_of(endpoint);
  });
}

void check_that_some_match(const Population& population) {
  const auto any_first = [&](auto condition) {
    return std::ranges::any_of(population.members, [&](const PlannedParticipant& one) {
      return one.phase == 0 && condition(one.participant);
    });
  };
  if (!any_first([](const v1::Participant& member) {
        return std::ranges::any_of(member.endpoints(), &v1::Endpoint::matches_expected);
      })) {
    throw BadKey("topology", "nothing would match", "give some topic a publisher and a subscriber");
  }
  if (!any_first(matches_another)) {
    throw BadKey(
        "topology", "no match crosses participants, since each matches only itself",
        "give a topic its publisher and its subscriber in different nodes, compose fewer nodes, or use "
        "two robots or more with `robot_topics: shared` or ROS 2's endpoints");
  }
}

/// Every endpoint of a topic that somebody publishes on must be able to take its samples.
void mark_flows(std::span<PlannedParticipant> members) {
  std::set<std::uint32_t> topics;
  for (const bool marks : {false, true}) {
    for (PlannedParticipant& member : members) {
      for (v1::Endpoint& endpoint : *member.participant.mutable_endpoints()) {
        if (endpoint.has_flow()) {
          topics.insert(endpoint.topic());
        } else if (marks && topics.contains(endpoint.topic())) {
          endpoint.mutable_flow();
        }
      }
    }
  }
}

}  // namespace

Population populate(const v1::Settings& settings, const Topologies& topologies, std::uint32_t number) {
  Members members;
  std::vector<v1::Endpoint> named;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    const std::vector<Unit> units = units_of(settings, group, number);
    if (const Topology* topology = group < topologies.size() ? topologies[group] : nullptr) {
      members.add_robots(own, *topology, units, group);
      named = group == 0 ? topics_of_robots(settings, *topology, units) : named;
    } else if (is_launcher(own)) {
      members.add_launchers(units, group);
    } else if (group == 0) {
      members.add_workload(own, units);
    } else {
      members.add_plain(own, named, units, group);
    }
  }
  Population population{std::move(members.all)};
  std::ranges::stable_sort(population.members, {}, &PlannedParticipant::phase);
  mark_flows(population.members);
  std::vector<PlannedParticipant*> all;
  std::ranges::transform(population.members, std::back_inserter(all),
                         [](PlannedParticipant& one) { return &one; });
  population.has_incompatible_pairs = count_matches(all);
  if (!has_any_launcher(settings)) {
    check_that_some_match(population);
  }
  return population;
}

}  // namespace discobench
