#include "manager/plan/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/crowd.hpp"

namespace discobench {
namespace {

bool has_counts(const v1::Settings& settings) {
  return settings.has_writers_per_topic() || settings.has_readers_per_topic();
}

std::uint32_t topics_for(const v1::Settings& settings, std::uint32_t participants) {
  if (!settings.has_topics_per_participant()) {
    return settings.has_topics() ? settings.topics() : 1;
  }
  // The allowance keeps 0.7 of 10 from rounding down to 6.
  return std::max(1U, static_cast<std::uint32_t>((settings.topics_per_participant() * participants) + 1e-6));
}

struct Shape {
  std::uint32_t writers;
  std::uint32_t readers;
};

Shape shape_of(const v1::Settings& settings, std::uint32_t participants, std::uint32_t topic) {
  if (!has_counts(settings)) {
    const std::uint32_t members = share(participants, topics_for(settings, participants), topic);
    return {members - (members / 2), members / 2};
  }
  const auto rest = [&](std::uint32_t taken) { return participants - std::min(participants, taken); };
  const std::uint32_t writers = settings.writers_per_topic();
  const std::uint32_t readers = settings.readers_per_topic();
  return {writers != 0 ? writers : rest(readers), readers != 0 ? readers : rest(writers)};
}

void add_endpoint(PlannedParticipant& member, std::uint32_t topic, bool writer) {
  v1::Endpoint& endpoint = *member.participant.add_endpoints();
  endpoint.set_topic(topic);
  endpoint.set_writer(writer);
}

/// Deals each topic's writers and then its readers round the first `size` members, and one endpoint to
/// each of the rest.
void deal_endpoints(const v1::Settings& settings, std::uint32_t size, std::span<PlannedParticipant> members) {
  const std::uint32_t topics = topics_for(settings, size);
  std::size_t next = 0;
  for (std::uint32_t topic = 0; topic < topics; ++topic) {
    const Shape shape = shape_of(settings, size, topic);
    for (std::uint32_t i = 0; i < shape.writers + shape.readers; ++i) {
      add_endpoint(members[next++ % size], topic, i < shape.writers);
    }
  }
  for (std::uint32_t joiner = 0; size + joiner < members.size(); ++joiner) {
    add_endpoint(members[size + joiner], joiner / 2 % topics, joiner % 2 == 1);
  }
}

/// Makes a domain's participants, and numbers their topics.
class Members {
 public:
  /// The campaign's own, with the late joiners.
  Members(const v1::Settings& settings, const Topology* topology, std::uint32_t size, std::uint32_t joiners) {
    if (topology == nullptr) {
      all.resize(size + joiners);
      deal_endpoints(settings, size, all);
      numbered_topics_ = topics_for(settings, size);
    } else {
      add_robots(settings, *topology, (size + joiners) / participants_per_robot(settings), 0);
    }
    for (PlannedParticipant& joiner : std::span(all).subspan(size)) {
      joiner.participant.set_late(true);
    }
  }

  /// Their namespaces follow those of the robots so far.
  void add_robots(const v1::Settings& settings, const Topology& topology, std::uint32_t robots,
                  std::uint32_t group) {
    const std::vector<ComposedNodes> parts = compose(topology, settings.composition());
    for (const std::uint32_t last = robots_ + robots; robots_ < last;) {
      ++robots_;
      for (const ComposedNodes& part : parts) {
        add({.group = group, .robot = robots_, .node = part.name}, endpoints_of(part, robots_, settings));
      }
    }
  }

  /// Half writers, on each of the campaign's topics in turn.
  void add_plain(const v1::Settings& settings, const std::vector<v1::Endpoint>& named, std::uint32_t group) {
    for (std::uint32_t place = 0; place < settings.participants(); ++place) {
      if (numbered_topics_ > 0) {
        add_endpoint(all.emplace_back(PlannedParticipant{.group = group}), place / 2 % numbered_topics_,
                     place % 2 == 0);
        continue;
      }
      std::vector<v1::Endpoint> endpoints;
      if (!named.empty()) {
        endpoints.emplace_back(named[place / 2 % named.size()]).set_writer(place % 2 == 0);
      }
      const Topology::Node node{fmt::format("/{}_{}", replace_all(settings.name(), "-", "_"), place + 1)};
      add_ros_endpoints({"", {&node}}, "", settings, endpoints);
      add({.group = group, .node = node.name}, std::move(endpoints));
    }
  }

  std::vector<PlannedParticipant> all;

 private:
  struct Topic {
    std::uint32_t number;
    std::string type;
  };

  void add(PlannedParticipant member, std::vector<v1::Endpoint> endpoints) {
    for (v1::Endpoint& endpoint : endpoints) {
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
      *member.participant.add_endpoints() = std::move(endpoint);
    }
    all.push_back(std::move(member));
  }

  std::uint32_t numbered_topics_ = 0;
  std::uint32_t robots_ = 0;
  std::map<std::string, Topic> topics_;
};

/// The first endpoint of each topic that the topology gives the first robots, as far as the groups need them.
std::vector<v1::Endpoint> topics_of_robots(const v1::Settings& settings, const Topology& topology) {
  const ComposedNodes whole = compose(topology, v1::COMPOSITION_ROBOT).front();
  std::vector<v1::Endpoint> firsts;
  std::set<std::string> names;
  for (std::uint32_t robot = 1;
       robot <= settings.robots() && firsts.size() < participants_in_groups(settings); ++robot) {
    std::ranges::copy_if(
        stated_endpoints(whole, robot, settings), std::back_inserter(firsts),
        [&](const v1::Endpoint& endpoint) { return names.insert(endpoint.topic_name()).second; });
  }
  return firsts;
}

/// Puts the joiners last, and gives the last of those to the steps that start them.
void order_by_start(const v1::Settings& settings, std::vector<PlannedParticipant>& members) {
  std::ranges::stable_partition(members, [](const auto& one) { return !one.participant.late(); });
  const std::vector<Cycle> cycles = cycles_of(settings);
  auto member = members.rbegin();
  for (auto step = static_cast<std::uint32_t>(cycles.size()); step > 0; --step) {
    for (std::uint32_t left =
             joining_in(settings, step_of(settings, cycles[step - 1])) * participants_per_robot(settings);
         left > 0; --left) {
      (member++)->first_step = step;
    }
  }
}

}  // namespace

std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index) {
  return (total / parts) + (index < total % parts ? 1 : 0);
}

std::uint32_t largest_domain(const v1::Settings& settings) {
  return is_exchange(settings.test()) ? 2 : share(settings.participants(), settings.domains(), 0);
}

std::uint32_t topics_in_largest_domain(const v1::Settings& settings) {
  return topics_for(settings, largest_domain(settings));
}

std::uint64_t endpoints_in_largest_domain(const v1::Settings& settings) {
  const Shape shape = shape_of(settings, largest_domain(settings), 0);
  return has_counts(settings)
             ? std::uint64_t{topics_in_largest_domain(settings)} * (shape.writers + shape.readers)
             : largest_domain(settings);
}

void check_fleet_endpoints(const v1::Settings& settings, std::uint64_t endpoints) {
  const bool numbered = settings.discovery() == v1::DISCOVERY_STATIC;
  if (endpoints * settings.domains() > max_endpoints || (numbered && endpoints > max_static_endpoints)) {
    throw BadKey(largest_crowd(settings).key,
                 fmt::format("their endpoints are past the limit of {}",
                             numbered ? max_static_endpoints : max_endpoints),
                 "use fewer robots");
  }
}

std::uint32_t servers_in_domain(const v1::Settings& settings) {
  return has_servers(settings) ? std::max(1U, settings.servers()) : 0;
}

std::uint32_t all_in_largest_domain(const v1::Settings& settings) {
  return largest_domain(settings) + joiners_in_domain(settings, 0) + participants_in_groups(settings);
}

std::uint32_t participants_per_robot(const v1::Settings& settings) {
  return settings.has_robots() ? settings.participants() / settings.robots() : 1;
}

std::uint32_t joiners_in_domain(const v1::Settings& settings, std::uint32_t number) {
  return all_joining(settings) == 0
             ? 0
             : share(all_joining(settings), settings.domains(), number) * participants_per_robot(settings);
}

std::uint32_t all_joiners(const v1::Settings& settings) {
  return all_joining(settings) * participants_per_robot(settings);
}

Population populate(const v1::Settings& settings, const Topologies& topologies, std::uint32_t number) {
  const auto topology_of = [&](std::uint32_t group) {
    return group < topologies.size() ? topologies[group] : nullptr;
  };
  Members members(settings, topology_of(0), share(settings.participants(), settings.domains(), number),
                  joiners_in_domain(settings, number));
  const auto named =
      topology_of(0) == nullptr ? std::vector<v1::Endpoint>() : topics_of_robots(settings, *topology_of(0));
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    if (const v1::Settings own = settings_of_group(settings, group); topology_of(group) != nullptr) {
      members.add_robots(own, *topology_of(group), own.robots(), group);
    } else {
      members.add_plain(own, named, group);
    }
  }
  Population population{std::move(members.all)};
  order_by_start(settings, population.members);
  count_matches(population);
  return population;
}

Population outline(const v1::Settings& settings) {
  Population population;
  std::uint32_t robots = 0;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    const std::uint32_t size = own.participants() + all_joiners(own);
    for (std::uint32_t place = 0; place < size; ++place) {
      robots += own.has_topology() && place % participants_per_robot(own) == 0 ? 1 : 0;
      population.members.push_back({.group = group, .robot = own.has_topology() ? robots : 0});
      population.members.back().participant.set_late(place >= own.participants());
    }
  }
  order_by_start(settings, population.members);
  return population;
}

}  // namespace discobench
