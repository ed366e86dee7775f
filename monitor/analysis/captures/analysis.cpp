#include "monitor/analysis/captures/analysis.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/text.hpp"

namespace discobench::captures {
namespace {

std::vector<Topic> gather_topics(const Capture& capture) {
  std::map<std::tuple<std::optional<std::uint32_t>, std::string, std::string>, Topic> by_name;
  for (const auto& [guid, endpoint] : capture.endpoints) {
    const std::optional<std::uint32_t> domain = capture.find(guid.prefix)->domain;
    const rtps::EndpointAnnouncement& said = endpoint.announcement;
    by_name.try_emplace({domain, said.topic, said.type}, Topic{domain, said.topic, said.type})
        .first->second.endpoints.push_back(&endpoint);
  }
  std::vector<Topic> topics;
  for (auto& entry : by_name) {
    topics.push_back(std::move(entry.second));
  }
  return topics;
}

/// Among the endpoints that were there at the same time.
void count_matches(Topic& topic, Analysis& analysis) {
  struct Life {
    const Endpoint* endpoint;
    std::int64_t end_ns;
    Standing* standing;
  };
  std::map<rtps::Policies, std::vector<Life>> kinds;
  for (const Endpoint* endpoint : topic.endpoints) {
    const Participant& owner = *analysis.capture.find(endpoint->announcement.guid.prefix);
    Standing& standing = analysis.standings[owner.place];
    ++(endpoint->announcement.policies.writer ? standing.writers : standing.readers);
    kinds[endpoint->announcement.policies].push_back({endpoint, analysis.end_of(*endpoint), &standing});
  }
  const auto pair_up = [&](const Life& writer, const Life& reader, const char* clashing) {
    if (writer.endpoint->appeared_ns > reader.end_ns || reader.endpoint->appeared_ns > writer.end_ns) {
      return;
    }
    if (clashing != nullptr) {
      Topic::Clash& clash = topic.clashes[clashing];
      clash = {clash.pairs + 1, writer.endpoint, reader.endpoint};
      return;
    }
    topic.matches += 2;
    ++writer.standing->matches;
    ++reader.standing->matches;
  };
  for (const auto& [offered, writers] : kinds) {
    for (const auto& [asked, readers] : kinds) {
      const rtps::Match match = rtps::match(offered, asked);
      if (!offered.writer || !match.meet) {
        continue;
      }
      for (const Life& writer : writers) {
        for (const Life& reader : readers) {
          pair_up(writer, reader, match.incompatible);
        }
      }
    }
  }
}

Shown shown_by(const Participant& own, const Participant& peer) {
  const auto known = own.peers.find(peer.place);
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
  const auto talks_with = [&](const Participant& peer) { return own.peers.contains(peer.place); };
  const bool served = std::ranges::any_of(
      capture.participants, [&](const Participant& peer) { return peer.relays && talks_with(peer); });
  standing.shown = Shown::no_peer;
  for (const Participant& peer : capture.participants) {
    const bool owes = served || own.relays ? talks_with(peer) : peer.domain == own.domain;
    if (&peer == &own || !owes || !peer.announced.has_endpoints() ||
        analysis.end_of(peer) < own.appeared_ns || analysis.end_of(own) < peer.appeared_ns) {
      continue;
    }
    if (standing.shown == Shown::no_peer) {
      standing.from_ns = standing.until_ns = std::max(own.appeared_ns, peer.appeared_ns);
    } else if (peer.appeared_ns > standing.until_ns + quiet_ns) {
      return;
    }
    // Neighbours announce to each other as they do to other hosts, though out of most captures' sight.
    if (!served && !own.relays && peer.address == own.address && !talks_with(peer) &&
        !peer.peers.contains(own.place) && !peer.was_running && peer.announced.has_all()) {
      standing.shown = Shown::complete;
      standing.assumes_neighbours = true;
      standing.until_ns = std::max(standing.until_ns, peer.last_endpoint_ns);
      continue;
    }
    standing.shown = shown_by(own, peer);
    if (standing.shown != Shown::complete) {
      return;
    }
    standing.until_ns = std::max(standing.until_ns, own.peers.at(peer.place).news_ns.value_or(0));
  }
}

}  // namespace

Analysis::Analysis(const Capture& taken)
    : capture(taken), topics(gather_topics(taken)), standings(taken.participants.size()) {
  for (Topic& topic : topics) {
    count_matches(topic, *this);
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
    } else if (std::ranges::count(capture.participants, participant.domain, &Participant::domain) == 1 &&
               participant.peers.empty()) {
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

std::int64_t Analysis::end_of(const Participant& participant) const {
  const bool lapsed = participant.shows_lease() && to_seconds(capture.span_ns - participant.last_heard_ns) >
                                                       participant.announcement->lease_s;
  return lapsed ? std::min<std::int64_t>(
                      participant.left_ns,
                      participant.last_heard_ns + std::llround(participant.announcement->lease_s * second_ns))
                : participant.left_ns;
}

std::int64_t Analysis::end_of(const Endpoint& endpoint) const {
  return std::max(endpoint.appeared_ns,
                  std::min(endpoint.left_ns, end_of(*capture.find(endpoint.announcement.guid.prefix))));
}

std::string to_text(const rtps::Prefix& prefix) {
  return fmt::format("{:02x}", fmt::join(prefix, ""));
}

// The ids are those that the DDS Foundation lists.
std::string vendor_name(std::uint32_t vendor) {
  static const std::map<std::uint32_t, const char*> names{
      {0x0101, "Connext DDS"}, {0x0102, "OpenSplice DDS"},    {0x0103, "OpenDDS"},  {0x0105, "InterCOM DDS"},
      {0x0106, "CoreDX DDS"},  {0x010a, "Connext DDS Micro"}, {0x010f, "Fast DDS"}, {0x0110, "Cyclone DDS"},
      {0x0111, "GurumDDS"},    {0x0112, "RustDDS"},           {0x0113, "ZRDDS"},    {0x0114, "Dust DDS"},
      {0x0115, "Safe DDS"}};
  return names.contains(vendor) ? names.at(vendor) : fmt::format("vendor {:04x}", vendor);
}

std::string name_of(const Participant& participant) {
  if (!participant.announcement) {
    return {};
  }
  const auto& properties = participant.announcement->properties;
  for (const char* key : {"__ProcessName", "dds.sys_info.executable_filepath"}) {
    if (const auto found = properties.find(key); found != properties.end() && !found->second.empty()) {
      return printable(found->second.substr(found->second.rfind('/') + 1));
    }
  }
  return printable(participant.announcement->name);
}

}  // namespace discobench::captures
