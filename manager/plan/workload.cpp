#include "manager/plan/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "common/error.hpp"
#include "common/schema/keys.hpp"

namespace discobench {
namespace {

constexpr std::uint64_t max_endpoints = 1'000'000;
constexpr std::uint64_t max_static_endpoints = 32'767;  // Their ids are 16-bit and signed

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

void add_endpoint(v1::Participant& member, std::uint32_t topic, bool writer) {
  v1::Endpoint& endpoint = *member.add_endpoints();
  endpoint.set_topic(topic);
  endpoint.set_writer(writer);
}

/// Deals each topic's writers and then its readers round the first `size` members, and one endpoint to
/// each of the rest.
void deal_endpoints(const v1::Settings& settings, std::uint32_t size, std::span<v1::Participant> members) {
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

void copy_robots(const v1::Settings& settings, const Topology& topology, std::span<v1::Participant> members) {
  std::map<std::string, std::uint32_t> topics;
  for (std::size_t place = 0; place < members.size(); ++place) {
    const auto robot = static_cast<std::uint32_t>(place / topology.nodes.size());
    for (v1::Endpoint& endpoint :
         endpoints_of(topology.nodes[place % topology.nodes.size()], robot, settings)) {
      endpoint.set_topic(topics.emplace(endpoint.topic_name(), topics.size()).first->second);
      *members[place].add_endpoints() = std::move(endpoint);
    }
  }
}

/// All that decides whether an endpoint matches another of its topic: a bit for each policy, and one for
/// writers.
constexpr unsigned writer_bit = 8;
using Kinds = std::array<std::uint32_t, std::size_t{2} * writer_bit>;

unsigned kind_of(const v1::Endpoint& endpoint) {
  return (endpoint.writer() ? writer_bit : 0U) | (endpoint.manual_liveliness() ? 4U : 0U) |
         (endpoint.reliable() ? 2U : 0U) | (endpoint.durable() ? 1U : 0U);
}

bool kinds_match(unsigned one, unsigned other) {
  const auto [reader, writer] = std::minmax(one, other);
  return reader < writer_bit && writer >= writer_bit && (reader & ~writer) == 0;
}

void count_matches(Population& population) {
  std::map<std::uint32_t, std::array<Kinds, 2>> topics;  // The first participants', and the joiners'
  for (const v1::Participant& member : population.members) {
    for (const v1::Endpoint& endpoint : member.endpoints()) {
      ++topics[endpoint.topic()][member.late() ? 1 : 0][kind_of(endpoint)];
    }
  }
  for (v1::Participant& member : population.members) {
    for (v1::Endpoint& endpoint : *member.mutable_endpoints()) {
      const auto& [first, late] = topics[endpoint.topic()];
      for (unsigned kind = 0; kind < first.size(); ++kind) {
        if (kinds_match(kind_of(endpoint), kind)) {
          endpoint.set_matches_expected(endpoint.matches_expected() + first[kind] +
                                        (member.late() ? late[kind] : 0));
          endpoint.set_matches_later(endpoint.matches_later() + (member.late() ? 0 : late[kind]));
        } else if (endpoint.writer() && kind < writer_bit && first[kind] + late[kind] > 0) {
          population.has_incompatible_pairs = true;
        }
      }
    }
  }
}

/// Whether some endpoint has more matches than its own participant's endpoints give it.
bool matches_another(const v1::Participant& member) {
  std::map<std::uint32_t, Kinds> own;
  for (const v1::Endpoint& endpoint : member.endpoints()) {
    ++own[endpoint.topic()][kind_of(endpoint)];
  }
  return std::ranges::any_of(member.endpoints(), [&](const v1::Endpoint& endpoint) {
    std::uint32_t with_itself = 0;
    for (unsigned kind = 0; kind < 2 * writer_bit; ++kind) {
      with_itself += kinds_match(kind_of(endpoint), kind) ? own[endpoint.topic()][kind] : 0;
    }
    return endpoint.matches_expected() > with_itself;
  });
}

std::uint32_t participants_per_joiner(const v1::Settings& settings) {
  return settings.has_robots() ? settings.participants() / settings.robots() : 1;
}

}  // namespace

std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index) {
  return (total / parts) + (index < total % parts ? 1 : 0);
}

void complete_workload(v1::Settings& settings) {
  if (settings.has_topology()) {
    return;
  }
  settings.set_topics(topics_in_largest_domain(settings));
  if (has_counts(settings)) {
    settings.set_writers_per_topic(settings.writers_per_topic());  // One that was left out is the rest
    settings.set_readers_per_topic(settings.readers_per_topic());
  }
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

void check_workload(const v1::Settings& settings) {
  if (settings.has_topology()) {
    return;
  }
  const std::uint32_t smallest = settings.participants() / settings.domains();
  const char* topics_key = settings.has_topics_per_participant() ? "topics_per_participant" : "topics";
  if (smallest < 2) {
    throw BadKey("domains",
                 fmt::format("{} participants are too few for {} domains", settings.participants(),
                             settings.domains()),
                 "each domain needs a writer and a reader");
  }
  if (has_counts(settings) && settings.writers_per_topic() == 0 && settings.readers_per_topic() == 0) {
    throw BadKey(settings.has_writers_per_topic() ? "writers_per_topic" : "readers_per_topic",
                 "writers and readers cannot both be the rest", "give a number for one of them");
  }
  for (const std::uint32_t size : {smallest, largest_domain(settings)}) {
    const std::uint32_t topics = topics_for(settings, size);
    const Shape last = shape_of(settings, size, topics - 1);
    if (last.writers == 0 || last.readers == 0) {
      throw has_counts(settings)
          ? BadKey(
                "participants",
                fmt::format("of {} in a domain, none is left for the `rest`, so nothing would match", size),
                "use more participants, or give both counts")
          : BadKey(topics_key,
                   fmt::format("{} topics need {} participants with one endpoint each, and a domain has {}",
                               topics, 2 * std::uint64_t{topics}, size),
                   "use fewer topics, or give writers_per_topic and readers_per_topic");
    }
  }
  const std::uint64_t endpoints = endpoints_in_largest_domain(settings);
  if (endpoints * settings.domains() > max_endpoints) {
    throw BadKey(
        topics_key,
        fmt::format("{} endpoints are past the limit of {}", endpoints * settings.domains(), max_endpoints),
        "use fewer topics, writers or readers");
  }
  if (settings.discovery() == v1::DISCOVERY_STATIC && has_counts(settings) &&
      endpoints > max_static_endpoints) {
    throw BadKey(
        "discovery",
        fmt::format("static discovery can number {} endpoints, not {}", max_static_endpoints, endpoints),
        "use fewer topics, writers or readers");
  }
}

void check_fleet_endpoints(const v1::Settings& settings, std::uint64_t endpoints) {
  const bool numbered = settings.discovery() == v1::DISCOVERY_STATIC;
  if (endpoints * settings.domains() > max_endpoints || (numbered && endpoints > max_static_endpoints)) {
    throw BadKey("robots",
                 fmt::format("their endpoints are past the limit of {}",
                             numbered ? max_static_endpoints : max_endpoints),
                 "use fewer robots");
  }
}

std::uint32_t servers_in_domain(const v1::Settings& settings) {
  return settings.discovery() == v1::DISCOVERY_SERVER ? std::max(1U, settings.servers()) : 0;
}

std::uint32_t joiners_in_domain(const v1::Settings& settings, std::uint32_t number) {
  return settings.late_joiners() == 0
             ? 0
             : share(settings.late_joiners(), settings.domains(), number) * participants_per_joiner(settings);
}

std::uint32_t all_joiners(const v1::Settings& settings) {
  return settings.late_joiners() * participants_per_joiner(settings);
}

bool can_match(const v1::Endpoint& one, const v1::Endpoint& other) {
  return kinds_match(kind_of(one), kind_of(other));
}

Population populate(const v1::Settings& settings, const Topology* topology, std::uint32_t number) {
  const std::uint32_t size = share(settings.participants(), settings.domains(), number);
  Population population;
  population.members.resize(size + joiners_in_domain(settings, number));
  for (v1::Participant& joiner : std::span(population.members).subspan(size)) {
    joiner.set_late(true);
  }
  if (topology != nullptr) {
    copy_robots(settings, *topology, population.members);
  } else {
    deal_endpoints(settings, size, population.members);
  }
  count_matches(population);
  if (std::ranges::none_of(std::span(population.members).first(size), [](const v1::Participant& member) {
        return std::ranges::any_of(member.endpoints(), &v1::Endpoint::matches_expected);
      })) {
    throw BadKey("topology", "nothing would match", "give some topic a publisher and a subscriber");
  }
  if (std::ranges::none_of(std::span(population.members).first(size), matches_another)) {
    throw BadKey("topology", "no match crosses participants, since each node matches only itself",
                 "give a topic its publisher and its subscriber in different nodes, or use `robot_topics: "
                 "shared` or `ros_endpoints: true` with two robots or more");
  }
  return population;
}

void catalogue_endpoints(std::span<v1::Participant> members, v1::Domain& domain) {
  std::map<std::tuple<std::uint32_t, unsigned, int>, std::uint32_t> ids;
  for (v1::Participant& member : members) {
    std::map<std::pair<std::uint32_t, unsigned>, int> copies;
    for (v1::Endpoint& endpoint : *member.mutable_endpoints()) {
      const int copy = copies[{endpoint.topic(), kind_of(endpoint)}]++;
      const auto [entry, added] =
          ids.emplace(std::tuple(endpoint.topic(), kind_of(endpoint), copy), ids.size() + 1);
      endpoint.set_static_id(entry->second);
      if (added) {
        *domain.add_catalogue() = endpoint;
      }
    }
  }
}

}  // namespace discobench
