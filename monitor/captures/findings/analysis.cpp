#include "monitor/captures/findings/analysis.hpp"

#include <algorithm>
#include <tuple>

namespace discobench::captures {
namespace {

/// A reliable reader acknowledges a writer as soon as it has matched it.
rtps::TypeMatch witness(const Analysis& analysis, const Party& writer, const Party& reader) {
  const Capture& capture = analysis.capture;
  const rtps::EndpointAnnouncement& asked = reader.endpoint->announcement;
  const Participant& listener = capture.owner_of(*reader.endpoint);
  if (listener.acknowledged.contains({asked.guid.entity, writer.endpoint->announcement.guid})) {
    return rtps::TypeMatch::accepted;
  }
  const Participant& speaker = capture.owner_of(*writer.endpoint);
  const Contact* const contact = listener.contact_with(speaker);
  const std::int64_t from_ns = std::max(writer.endpoint->appeared_ns, reader.endpoint->appeared_ns);
  const bool would_show = asked.policies.reliable && contact != nullptr && contact->holds[0] &&
                          !listener.encrypts && (listener.is_new || speaker.is_new) &&
                          listener.acknowledged.size() < most_acknowledged &&
                          std::min({writer.end_ns, reader.end_ns, capture.span_ns}) - from_ns >= quiet_ns;
  return would_show ? rtps::TypeMatch::refused : rtps::TypeMatch::undecided;
}

/// Participants with different domain tags never meet.
using TopicKey = std::tuple<std::optional<std::uint32_t>, std::string_view, std::string_view>;

/// Gives `take` each topic's name and its endpoints, with their pairs counted.
template <typename Endpoints, typename Take>
void count_by_name(const Analysis& analysis, const Endpoints& endpoints, Take take) {
  std::map<TopicKey, std::vector<Party>> by_name;
  std::map<std::optional<std::uint32_t>, std::vector<std::int64_t>> restarts_ns;  // By domain
  for (const Participant& one : analysis.capture.participants) {
    if (one.relays && one.last_restart && one.restarted_unnoticed()) {
      restarts_ns[one.domain].push_back(one.last_restart->from_ns);
    }
  }
  for (const Endpoint& endpoint : endpoints) {
    const Participant& owner = analysis.capture.owner_of(endpoint);
    const std::string_view tag = owner.announcement ? std::string_view(owner.announcement->domain_tag) : "";
    const std::size_t era = std::ranges::count_if(restarts_ns[owner.domain],
                                                  [&](std::int64_t ns) { return ns < endpoint.appeared_ns; });
    by_name[{owner.domain, endpoint.announcement.topic, tag}].push_back(
        {&endpoint, analysis.end_of(endpoint), era});
  }
  std::int64_t effort = usual_effort;
  const TypeWitness by_wire = std::bind_front(witness, std::cref(analysis));
  for (auto& [key, parties] : by_name) {
    effort =
        std::max(effort, std::int64_t{0}) + (100 * std::ssize(parties));  // A hard topic starves no easy one
    const Pairs pairs = count_pairs(parties, by_wire, effort);
    take(key, parties, pairs);
  }
}

void add_topics(Analysis& analysis, const TopicKey& key, const std::vector<Party>& parties,
                const Pairs& pairs) {
  const Capture& capture = analysis.capture;
  const auto& domain = std::get<0>(key);
  const std::string name(std::get<1>(key));
  analysis.pairs.push_back({domain, name, pairs});
  std::map<std::string_view, Topic> by_type;
  for (const Party& party : parties) {
    const rtps::EndpointAnnouncement& said = party.endpoint->announcement;
    Topic& topic = by_type[said.type.name];
    topic.endpoints.push_back(party.endpoint);
    topic.matches += party.matches;
    topic.matched_pairs += said.policies.writer ? party.matches : 0;
    topic.incompatible_pairs += said.policies.writer ? party.refusals : 0;
    topic.unknown_pairs += said.policies.writer ? party.unknown : 0;
    Standing& standing = analysis.standings[capture.owner_of(*party.endpoint).place];
    ++(said.policies.writer ? standing.writers : standing.readers);
    standing.matches += party.matches;
    standing.matches_counted = standing.matches_counted && pairs.counted;
  }
  for (auto& [type, topic] : by_type) {
    std::tie(topic.domain, topic.name, topic.type, topic.counted) =
        std::tie(domain, name, type, pairs.counted);
    analysis.topics.push_back(std::move(topic));
  }
}

Shown shown_by(const Participant& own, const Participant& peer) {
  const auto known = own.peers.find(peer.id);
  if (known == own.peers.end() || (!known->second.answered && !known->second.news_ns)) {
    return Shown::not_captured;
  }
  if (known->second.partly_unseen) {
    return peer.was_running || !known->second.news_ns ? Shown::before_capture : Shown::not_captured;
  }
  for (std::size_t announcer = 0; announcer < rtps::announcers; ++announcer) {
    const rtps::Delivery& delivery = known->second.passed.of(announcer);
    const bool owed = !known->second.finished && !peer.relays && peer.announced.of(announcer).last() > 0;
    if (!delivery.has_all() || (owed && delivery.last() == 0)) {
      return Shown::unfinished;
    }
  }
  return known->second.news_ns ? Shown::complete : Shown::unfinished;
}

/// The peers count in the order in which they appeared, until one comes after a quiet time.
void time_discovery(const Participant& own, const Analysis& analysis, Standing& standing) {
  const Capture& capture = analysis.capture;
  const auto talks_with = [&](const Participant& peer) { return own.peers.contains(peer.id); };
  const bool served =
      std::ranges::any_of(own.peers, [&](const auto& entry) { return capture.find(entry.first)->relays; });
  standing.shown = Shown::no_peer;
  const auto owes = [&](const Participant& peer) {
    return served || own.relays ? talks_with(peer) : peer.domain == own.domain;
  };
  for (const Participant& peer : capture.participants) {
    if (own.end_ns() < peer.appeared_ns) {
      return;
    }
    if (peer.end_ns() < own.appeared_ns || &peer == &own || !owes(peer) || !peer.announced.has_endpoints()) {
      continue;
    }
    if (standing.shown == Shown::no_peer) {
      standing.from_ns = standing.until_ns = std::max(own.appeared_ns, peer.appeared_ns);
    } else if (peer.appeared_ns > standing.until_ns + quiet_ns) {
      return;
    }
    // Neighbours announce to each other as they do to other hosts, though out of most captures' sight.
    if (!served && !own.relays && peer.address == own.address && !talks_with(peer) &&
        !peer.peers.contains(own.id) && !peer.was_running && peer.announced.has_all()) {
      standing.shown = Shown::complete;
      standing.assumes_neighbours = true;
      standing.until_ns = std::max(standing.until_ns, peer.last_endpoint_ns);
      continue;
    }
    standing.shown = shown_by(own, peer);
    if (standing.shown != Shown::complete) {
      return;
    }
    standing.until_ns = std::max(standing.until_ns, own.peers.at(peer.id).news_ns.value_or(0));
  }
}

}  // namespace

Analysis::Analysis(const Capture& taken) : capture(taken), standings(taken.participants.size()) {
  count_by_name(*this, capture.endpoints | std::views::values, std::bind_front(add_topics, std::ref(*this)));
  std::map<std::optional<std::uint32_t>, std::size_t> in_domain;
  for (const Participant& participant : capture.participants) {
    ++in_domain[participant.domain];
  }
  for (const Participant& participant : capture.participants) {
    Standing& standing = standings[participant.place];
    standing.all_endpoints_seen =
        participant.tells_of_endpoints && !participant.encrypts && participant.announced.has_all();
    if (participant.encrypts) {
      standing.shown = Shown::encrypted;
    } else if (participant.relayed && !participant.announced_ns) {
      standing.shown = Shown::not_captured;  // It announces itself only to its server
    } else if (participant.was_running) {
      standing.shown = Shown::before_capture;
    } else if (in_domain[participant.domain] == 1 && participant.peers.empty()) {
      standing.shown = Shown::no_peer;
    } else if (!participant.peers.empty() && participant.traffic.packets > 0) {
      time_discovery(participant, *this, standing);
    }
  }
  for (const auto& [writer, traffic] : capture.samples) {
    if (const Participant* owner = capture.find(writer.prefix);
        owner != nullptr && !capture.endpoints.contains(writer)) {
      standings[owner->place].all_endpoints_seen = false;
    }
  }
}

std::uint64_t Analysis::matches_among(const std::set<const Endpoint*>& chosen) const {
  std::uint64_t matches = 0;
  count_by_name(*this, chosen | std::views::transform([](const Endpoint* one) { return std::cref(*one); }),
                [&](const TopicKey& /*key*/, const std::vector<Party>& parties, const Pairs& /*pairs*/) {
                  for (const Party& party : parties) {
                    matches += party.matches;
                  }
                });
  return matches;
}

std::int64_t Analysis::end_of(const Endpoint& endpoint) const {
  return std::max(endpoint.appeared_ns, std::min(endpoint.left_ns, capture.owner_of(endpoint).end_ns()));
}

}  // namespace discobench::captures
