#include "manager/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "common/error.hpp"
#include "manager/plan/exchange.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr std::uint64_t max_endpoints = 1'000'000;
constexpr std::uint64_t max_static_endpoints = 32'767;  // Their ids are 16-bit and signed

/// The size of part `index` when `total` is split into `parts` as evenly as can be, larger first.
std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index) {
  return (total / parts) + (index < total % parts ? 1 : 0);
}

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

void check_workload(const v1::Settings& settings) {
  const std::uint32_t smallest = settings.participants() / settings.domains();
  const char* topics_key = settings.has_topics_per_participant() ? "topics_per_participant" : "topics";
  if (smallest < 2) {
    throw bad_input(fmt::format("domains: {} participants are too few for {} domains",
                                settings.participants(), settings.domains()),
                    "each domain needs a writer and a reader");
  }
  if (has_counts(settings) && settings.writers_per_topic() == 0 && settings.readers_per_topic() == 0) {
    throw bad_input(settings.has_writers_per_topic()
                        ? "writers_per_topic: writers and readers cannot both be the rest"
                        : "readers_per_topic: writers and readers cannot both be the rest",
                    "give a number for one of them");
  }
  for (const std::uint32_t size : {smallest, largest_domain(settings)}) {
    const std::uint32_t topics = topics_for(settings, size);
    const Shape last = shape_of(settings, size, topics - 1);
    if (last.writers == 0 || last.readers == 0) {
      throw has_counts(settings)
          ? bad_input(
                fmt::format(
                    "participants: of {} in a domain, none is left for the `rest`, so nothing would match",
                    size),
                "use more participants, or give both counts")
          : bad_input(
                fmt::format("{}: {} topics need {} participants with one endpoint each, and a domain has {}",
                            topics_key, topics, 2 * std::uint64_t{topics}, size),
                "use fewer topics, or give writers_per_topic and readers_per_topic");
    }
  }
  const std::uint64_t endpoints = endpoints_in_largest_domain(settings);
  if (endpoints * settings.domains() > max_endpoints) {
    throw bad_input(fmt::format("{}: {} endpoints are past the limit of {}", topics_key,
                                endpoints * settings.domains(), max_endpoints),
                    "use fewer topics, writers or readers");
  }
  if (settings.discovery() == v1::DISCOVERY_STATIC && has_counts(settings) &&
      endpoints > max_static_endpoints) {
    throw bad_input(fmt::format("discovery: static discovery can number {} endpoints, not {}",
                                max_static_endpoints, endpoints),
                    "use fewer topics, writers or readers");
  }
}

/// Deals each topic's writers and then its readers round the domain's participants.
void deal_endpoints(const v1::Settings& settings, std::span<PlannedParticipant> members) {
  const auto size = static_cast<std::uint32_t>(members.size());
  std::size_t next = 0;
  for (std::uint32_t topic = 0; topic < topics_for(settings, size); ++topic) {
    const Shape shape = shape_of(settings, size, topic);
    for (std::uint32_t i = 0; i < shape.writers + shape.readers; ++i) {
      const bool writer = i < shape.writers;
      PlannedParticipant& member = members[next++ % size];
      v1::Endpoint& endpoint = *member.participant.add_endpoints();
      endpoint.set_topic(topic);
      endpoint.set_writer(writer);
      endpoint.set_matches_expected(writer ? shape.readers : shape.writers);
      const v1::Role role = writer ? v1::ROLE_WRITER : v1::ROLE_READER;
      member.role = member.role == v1::ROLE_BYSTANDER || member.role == role ? role : v1::ROLE_BOTH;
    }
  }
}

/// Static discovery describes each kind of endpoint once: a topic's writer, its second writer within
/// one participant, and so on.
void catalogue_endpoints(std::span<PlannedParticipant> members, v1::Domain& domain) {
  std::map<std::tuple<std::uint32_t, bool, int>, std::uint32_t> ids;
  for (PlannedParticipant& member : members) {
    std::map<std::pair<std::uint32_t, bool>, int> copies;
    for (v1::Endpoint& endpoint : *member.participant.mutable_endpoints()) {
      const int copy = copies[{endpoint.topic(), endpoint.writer()}]++;
      const auto [entry, added] =
          ids.emplace(std::tuple(endpoint.topic(), endpoint.writer(), copy), ids.size() + 1);
      endpoint.set_static_id(entry->second);
      if (added) {
        *domain.add_catalogue() = endpoint;
      }
    }
  }
}

int surplus_of_writers(const PlannedParticipant& member) {
  int surplus = 0;
  for (const v1::Endpoint& endpoint : member.participant.endpoints()) {
    surplus += endpoint.writer() ? 1 : -1;
  }
  return surplus;
}

/// Hosts take participants in rounds, one each, so that their counts stay even. Within a round the
/// writers go to the hosts that have fewest: going round in order would, with an even number of
/// hosts, put all writers on one half and all readers on the other.
class Placement {
 public:
  explicit Placement(std::uint32_t hosts) : surplus_(hosts) {}

  void place(std::span<PlannedParticipant> members) {
    const std::size_t hosts = surplus_.size();
    for (std::size_t first = 0; first < members.size(); first += hosts) {
      std::vector<PlannedParticipant*> round;
      std::vector<std::uint32_t> turn;
      for (PlannedParticipant& member : members.subspan(first, std::min(hosts, members.size() - first))) {
        round.push_back(&member);
        turn.push_back(static_cast<std::uint32_t>(placed_++ % hosts));
      }
      std::ranges::stable_sort(round, {}, [](const auto* member) { return -surplus_of_writers(*member); });
      std::ranges::stable_sort(turn, {}, [&](std::uint32_t host) { return surplus_[host]; });
      for (std::size_t i = 0; i < round.size(); ++i) {
        round[i]->host = turn[i];
        surplus_[turn[i]] += surplus_of_writers(*round[i]);
      }
    }
  }

 private:
  std::vector<int> surplus_;
  std::size_t placed_ = 0;
};

void number_by_host(std::span<PlannedParticipant> members, std::span<const v1::Host> hosts,
                    v1::Transport transport, v1::Domain& domain) {
  std::map<std::uint32_t, std::uint32_t> counts;
  for (PlannedParticipant& member : members) {
    member.participant.set_id(counts[member.host]++);
  }
  for (const auto& [host, count] : counts) {
    v1::Domain::Peer& peer = *domain.add_peers();
    peer.set_address(address_of(hosts[host], transport));
    peer.set_participants(count);
  }
}

}  // namespace

void complete_workload(v1::Settings& settings) {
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

const std::string& address_of(const v1::Host& host, v1::Transport transport) {
  return transport == v1::TRANSPORT_UDP6 ? host.address6() : host.address4();
}

Layout lay_out(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains) {
  check_workload(settings);
  if (allowed_domains.size() < settings.domains()) {
    throw bad_input(fmt::format("domains: {} are asked for, and the governance file covers {}",
                                settings.domains(), allowed_domains.size()),
                    "widen the <domains> of its first rule");
  }
  Layout layout;
  layout.domain_ids.assign(allowed_domains.begin(), allowed_domains.begin() + settings.domains());
  layout.most_on_a_host = share(largest_domain(settings), settings.hosts(), 0);

  // Sending sockets take ephemeral ports, and one of those could be a participant's.
  std::uint32_t limit = 65536;
  for (const v1::Host& host : hosts.first(settings.hosts())) {
    limit = std::min(limit, host.first_ephemeral_port());
  }
  const std::uint32_t needed = port::unicast_offset + (port::participant_gain * layout.most_on_a_host);
  const auto end_with = [&](std::uint64_t gain) {
    return port::base + (gain * layout.domain_ids.back()) + needed;
  };
  const bool usual_fits = (settings.domains() == 1 || needed <= port::usual_domain_gain) &&
                          end_with(port::usual_domain_gain) <= limit;
  layout.port_gain = usual_fits ? port::usual_domain_gain : needed;
  if (end_with(layout.port_gain) > limit) {
    throw bad_input(fmt::format("participants: {} of a domain on each host need ports up to {}, and the "
                                "ephemeral ports start at {}",
                                layout.most_on_a_host, end_with(layout.port_gain) - 1, limit),
                    "use more hosts or fewer participants, or raise net.ipv4.ip_local_port_range");
  }
  return layout;
}

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains) {
  if (is_exchange(settings.test())) {
    return make_exchange_plan(settings, hosts, allowed_domains.front());
  }
  const Layout layout = lay_out(settings, hosts, allowed_domains);
  const bool served = settings.discovery() == v1::DISCOVERY_SERVER;
  Plan plan{.hosts = settings.hosts()};
  plan.participants.resize(settings.participants(), {.role = v1::ROLE_BYSTANDER});
  std::vector<PlannedParticipant> servers;
  Placement placement(plan.hosts);
  std::span<PlannedParticipant> rest(plan.participants);
  for (std::uint32_t number = 0; number < settings.domains(); ++number) {
    v1::Domain& domain = plan.domains.emplace_back();
    domain.set_id(layout.domain_ids[number]);
    domain.set_port_gain(layout.port_gain);
    domain.set_participants(share(settings.participants(), settings.domains(), number));
    const std::span members = rest.first(domain.participants());
    rest = rest.subspan(members.size());
    for (PlannedParticipant& member : members) {
      member.participant.set_domain(domain.id());
      // A server's clients hear only of the peers that concern them.
      member.participant.set_peers_expected(served ? 0 : domain.participants() - 1);
    }
    deal_endpoints(settings, members);
    placement.place(members);
    number_by_host(members, hosts, settings.transport(), domain);
    if (settings.discovery() == v1::DISCOVERY_STATIC) {
      catalogue_endpoints(members, domain);
    }
    if (served) {
      // From the last host backwards, where uneven counts leave room.
      PlannedParticipant& server = servers.emplace_back(
          PlannedParticipant{.host = plan.hosts - 1 - (number % plan.hosts), .role = v1::ROLE_SERVER});
      server.participant.set_server(true);
      server.participant.set_domain(domain.id());
      server.participant.set_id(layout.most_on_a_host);
      domain.set_server_address(address_of(hosts[server.host], settings.transport()));
    }
  }
  plan.participants.insert(plan.participants.end(), servers.begin(), servers.end());
  std::uint32_t index = 0;
  for (PlannedParticipant& planned : plan.participants) {
    planned.participant.set_index(index++);
    for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
      plan.matches += endpoint.matches_expected();
    }
  }
  return plan;
}

}  // namespace discobench
