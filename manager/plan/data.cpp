#include "manager/plan/data.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "manager/plan/matches.hpp"
#include "manager/plan/network.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// In bits for each second, by host.
struct Loads {
  std::vector<double> sent;
  std::vector<double> received;
};

// A library that multicasts its endpoints' discovery does so with samples too. Any other sends one to each
// host at least.
Loads loads_of(const Plan& plan, std::span<const v1::Settings> groups) {
  Loads loads{std::vector<double>(plan.hosts), std::vector<double>(plan.hosts)};
  const auto is_first = [](const DataEnd& end) { return !end.owner->participant.has_successor_of(); };
  for (const auto& [name, topic] : data_topics(plan)) {
    for (const DataEnd& writer : std::views::filter(topic.writers, is_first)) {
      const std::uint32_t from = plan.site[writer.owner->host].uplink;
      std::set<std::uint32_t> hosts;
      for (const DataEnd& reader : std::views::filter(topic.readers, is_first)) {
        if (const std::uint32_t to = plan.site[reader.owner->host].uplink;
            to != from && is_served_by(plan, reader, writer)) {
          hosts.insert(to);
        }
      }
      const v1::Endpoint::Flow& flow = writer.endpoint().flow();
      const double bits = 8e9 * flow.size() / static_cast<double>(flow.period_ns());
      const std::size_t copies = groups[writer.owner->group].endpoint_multicast()
                                     ? std::min<std::size_t>(1, hosts.size())
                                     : hosts.size();
      loads.sent[from] += bits * static_cast<double>(copies);
      for (const std::uint32_t host : hosts) {
        loads.received[host] += bits * static_cast<double>(copies) / static_cast<double>(hosts.size());
      }
    }
  }
  return loads;
}

}  // namespace

bool has_data(const Plan& plan) {
  return std::ranges::any_of(plan.participants,
                             [](const PlannedParticipant& one) { return has_data(one.participant); });
}

std::map<std::string, DataTopic> data_topics(const Plan& plan) {
  std::map<std::string, DataTopic> topics;
  for (const PlannedParticipant& one : plan.participants) {
    for (std::uint32_t place = 0; const v1::Endpoint& endpoint : one.participant.endpoints()) {
      if (endpoint.has_flow() && !one.participant.bridges() &&
          (!endpoint.writer() || endpoint.flow().period_ns() > 0)) {
        DataTopic& topic = topics[endpoint.topic_name()];
        (endpoint.writer() ? topic.writers : topic.readers).push_back({&one, place});
      }
      ++place;
    }
  }
  return topics;
}

bool is_served_by(const Plan& plan, const DataEnd& reader, const DataEnd& writer) {
  return can_match(reader.endpoint(), writer.endpoint()) &&
         (meets(reader.owner->participant, writer.owner->participant) ||
          (reader.owner->domain != writer.owner->domain &&
           plan.bridged.contains(writer.endpoint().topic_name())));
}

ModelledTime drain_of(const v1::Settings& settings) {
  constexpr double in_time_s = 0.2;
  constexpr double repair_s = 3.3;  // Fast DDS asks again at its next heartbeat
  double delay_s = settings.link_delay();
  for (const v1::Settings& group : settings.groups()) {
    delay_s = std::max(delay_s, group.link_delay());
  }
  return ModelledTime((settings.loss() > 0 || has_links(settings) ? repair_s : in_time_s) + (4 * delay_s));
}

std::optional<Overload> worst_overload(const Plan& plan, const v1::Settings& settings) {
  if (!has_links(settings)) {
    return std::nullopt;
  }
  std::vector<v1::Settings> groups;
  while (groups.size() < group_count(settings)) {
    groups.push_back(settings_of_group(settings, static_cast<std::uint32_t>(groups.size())));
  }
  const Loads loads = loads_of(plan, groups);
  std::map<std::pair<bool, std::uint32_t>, Overload> links;  // Whether shared, and the medium or the host
  for (std::uint32_t host = 0; host < site_hosts(settings); ++host) {
    const v1::Network::Links& own =
        plan.network.own_links().contains(host) ? plan.network.own_links().at(host) : plan.network.links();
    const bool is_shared = own.shared() || own.has_radio();
    const v1::Settings& group = groups[plan.site[host].group];
    const Overload idle{host, is_shared, own.has_radio(), 0,
                        payload_megabits(own.radio().standard(), group.link_rate())};
    Overload& link = links.try_emplace({is_shared, is_shared ? own.medium() : host}, idle).first->second;
    // Between two stations, a frame is on the air twice.
    link.megabits += (own.has_radio() ? loads.sent[host] + loads.received[host]
                      : is_shared     ? loads.sent[host]
                                      : std::max(loads.sent[host], loads.received[host])) /
                     1e6;
  }
  std::optional<Overload> worst;
  for (const auto& [key, link] : links) {
    if (link.link_megabits > 0 &&
        link.megabits / link.link_megabits > (worst ? worst->megabits / worst->link_megabits : 1)) {
      worst = link;
    }
  }
  return worst;
}

}  // namespace discobench
