#include "monitor/captures/findings/meetings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench::captures {
namespace {

/// Every library has announced itself by then, with its usual settings.
constexpr std::int64_t longest_period_ns = 31 * second_ns;
constexpr std::uint32_t fewest_asks = 4;

/// The participants of each domain, by their addresses.
using Site = std::map<rtps::Address, std::vector<const Participant*>>;
using Sites = std::map<std::optional<std::uint32_t>, Site>;

Sites sites_of(const Capture& capture) {
  Sites sites;
  for (const Participant& one : capture.participants) {
    if (one.address && one.announcement && one.traffic.packets > 0) {
      sites[one.domain][*one.address].push_back(&one);
    }
  }
  return sites;
}

const rtps::ParticipantAnnouncement& said_by(const Participant& one) {
  return one.announcement.value();
}

std::string address_of(const Participant& one) {
  return one.address ? address_text(*one.address) : "";
}

bool is_served(const Participant& one) {
  return one.relays || one.relayed || one.property("PARTICIPANT_TYPE").ends_with("CLIENT") ||
         one.property("PARTICIPANT_TYPE") == "SERVER" || one.property("PARTICIPANT_TYPE") == "BACKUP";
}

/// The multicast group that it announces itself to.
std::optional<rtps::Locator> group_of(const Participant& one) {
  const auto group =
      std::ranges::find_if(one.announced_to, [](const auto& to) { return is_multicast(to.first.address); });
  return group == one.announced_to.end() ? std::nullopt : std::optional(group->first);
}

bool calls_port_of(const Participant& caller, const Participant& other) {
  return std::ranges::any_of(said_by(other).unicast,
                             [&](const rtps::Locator& at) { return caller.announced_to.contains(at); });
}

bool calls_host_of(const Participant& caller, const Participant& other) {
  const auto next = caller.announced_to.lower_bound({other.address.value_or(rtps::Address()), 0});
  return next != caller.announced_to.end() && next->first.address == other.address;
}

/// Fast DDS before 2.12 then discovers without a packet. Any release does so within a process.
bool meet_off_the_wire(const Participant& one, const Participant& other) {
  const bool one_process =
      rtps::library_of(one.vendor) == rtps::Library::fast_dds
          ? std::ranges::equal(std::span(one.prefix).first(8), std::span(other.prefix).first(8))
          : one.shares_locator && said_by(one).unicast == said_by(other).unicast;
  return one_process ||
         (said_by(one).shared_memory && said_by(one).shared_memory == said_by(other).shared_memory);
}

struct Failure {
  ProblemKind kind{};
  const char* cause = "";
  std::int64_t at_ns = 0;
  std::string words;  // They follow the participant's name
  std::string other_address;
};

class MeetingJudge {
 public:
  explicit MeetingJudge(const Analysis& analysis)
      : analysis_(analysis),
        capture_(analysis.capture),
        sites_(sites_of(capture_)),
        crossings_(capture_.hosts().crossings()),
        // While packets still come, a busy host may yet answer.
        patience_ns_(capture_.finished ? second_ns : 5 * second_ns) {
    for (const Participant& one : capture_.participants) {
      for (const auto& [id, contact] : one.contacts) {
        if (contact.trusted_ns) {
          trusted_.insert(one.id);
          last_trust_ns_ = std::max(last_trust_ns_, *contact.trusted_ns);
        }
        if (const Participant* peer = capture_.find(id); peer != nullptr && peer->address != one.address) {
          last_outward_ns_[one.address] =
              std::max(last_outward_ns_[one.address], contact.answered_ns.value_or(0));
        }
      }
    }
  }

  std::vector<Problem> judge() {
    for (const auto& [domain, site] : sites_) {
      for (const auto& [address, members] : site) {
        for (const Participant* one : members) {
          judge(*one, site);
        }
      }
    }
    judge_the_unreadable();
    std::vector<Problem> problems;
    for (auto& [key, found] : found_) {
      found.problem.text +=
          found.more == 0 ? "" : fmt::format(". The same holds for {} more at that address", found.more);
      problems.push_back(std::move(found.problem));
    }
    return problems;
  }

 private:
  struct Found {
    Problem problem;
    std::size_t more = 0;
  };

  void judge(const Participant& one, const Site& site) {
    std::optional<Failure> failure = wrong_address(one, site);
    failure = failure ? failure : failure_among_contacts(one);
    failure = failure ? failure : failure_among_strangers(one, site);
    failure = failure ? failure : loneliness(one, site);
    if (failure) {
      report(one, *failure);
    }
    const bool may_still_finish =
        !capture_.finished && capture_.span_ns - capture_.participants.back().appeared_ns < patience_ns_;
    if (analysis_.standings[one.place].shown == Shown::unfinished && !may_still_finish) {
      report(one, {ProblemKind::unfinished, "", one.appeared_ns,
                   one.end_ns() == never ? "still lacks announcements of endpoints"
                                         : "lacked announcements of endpoints until its end"});
    }
  }

  /// Under a pre-shared key not even announcements can be read. But whoever has met another sends unicast.
  void judge_the_unreadable() {
    const auto is_unreadable = [](const Participant& one) { return one.encrypts && !one.announcement; };
    for (const Participant& one : capture_.participants) {
      if (!is_unreadable(one) || !one.is_new || one.unicasts) {
        continue;
      }
      const auto peer = std::ranges::find_if(capture_.participants, [&](const Participant& other) {
        return &other != &one && is_unreadable(other) && shows_unicast(one, other) &&
               other.last_heard_ns > one.appeared_ns &&
               capture_.span_ns - std::max(one.appeared_ns, other.appeared_ns) >= patience_ns_;
      });
      if (peer != capture_.participants.end()) {
        report(
            one,
            {ProblemKind::unanswered, "rejected-credentials", one.appeared_ns,
             fmt::format(
                 "encrypts its announcements, as {} does, and has met nobody: compare their pre-shared keys",
                 who(*peer))});
      }
    }
  }

  void report(const Participant& one, Failure failure) {
    if (!one.addressed && (failure.kind == ProblemKind::unmet || failure.kind == ProblemKind::one_way)) {
      failure.kind = ProblemKind::unanswered;
    }
    const std::string subject = fmt::format("{} {} {} {}", one.domain.value_or(0), failure.cause,
                                            address_of(one), failure.other_address);
    const auto [found, added] = found_.try_emplace({failure.kind, subject});
    if (added) {
      found->second.problem = {failure.kind, failure.cause, failure.at_ns, who(one) + " " + failure.words,
                               subject};
    } else {
      ++found->second.more;
    }
  }

  [[nodiscard]] std::int64_t until_ns(const Participant& one) const {
    return std::min(one.end_ns(), capture_.span_ns);
  }

  [[nodiscard]] bool shows_unicast(const Participant& one, const Participant& other) const {
    const auto shows = [&](const auto& here, const auto& there) {
      return here && there && capture_.hosts().shows_unicast(*here, *there);
    };
    return shows(one.address, other.address) ||
           (one.address != other.address &&
            (shows(one.sends_from, other.address) || shows(one.address, other.sends_from)));
  }

  [[nodiscard]] std::optional<Failure> wrong_address(const Participant& one, const Site& site) const {
    if (!one.stray || one.stray->answered || one.reached_ns >= one.stray->since_ns ||
        (one.reached_ns && one.sent_as_announced_ns >= one.stray->since_ns) ||
        until_ns(one) - one.stray->since_ns < patience_ns_) {
      return std::nullopt;
    }
    const Participant::Stray& stray = *one.stray;
    const bool has_peer_in_sight = std::ranges::any_of(site, [&](const auto& host) {
      return std::ranges::any_of(host.second, [&](const Participant* peer) {
        const Contact* const contact = peer->contact_with(one);
        const bool has_not_heard_it = contact == nullptr || !contact->answered_ns || one.reached_ns;
        return peer != &one && peer->last_heard_ns > stray.since_ns &&
               (one.is_new || peer->is_new || one.reached_ns) &&
               (peer->sends_from != stray.address || has_not_heard_it) && !meet_off_the_wire(one, *peer) &&
               capture_.hosts().shows_unicast(stray.address, host.first);
      });
    });
    if (!has_peer_in_sight) {
      return std::nullopt;
    }
    std::vector<std::string> announced;
    for (const rtps::Locator& locator : said_by(one).unicast) {
      announced.push_back(address_text(locator.address));
    }
    return Failure{
        ProblemKind::unanswered, "unreachable-address", stray.since_ns,
        fmt::format(
            "announces the address {}, which it does not send from, and nobody answers it at {}, where it is",
            abridged_list(announced, 4, ", "), address_text(stray.address))};
  }

  /// Of the peers that it has addressed.
  [[nodiscard]] std::optional<Failure> failure_among_contacts(const Participant& one) const {
    std::optional<Failure> earliest;
    for (const auto& [id, own] : one.contacts) {
      const Participant* const peer = capture_.find(id);
      if (peer == nullptr || peer->traffic.packets == 0 || !peer->announcement) {
        continue;
      }
      std::optional<Failure> failure = failure_with(one, own, *peer);
      if (failure && (!earliest || failure->at_ns < earliest->at_ns)) {
        earliest = std::move(failure);
        earliest->other_address = address_of(*peer);
      }
    }
    return earliest;
  }

  [[nodiscard]] std::optional<Failure> failure_with(const Participant& one, const Contact& own,
                                                    const Participant& peer) const {
    static const Contact none;
    const Contact& theirs = peer.contact_with(one) != nullptr ? *peer.contact_with(one) : none;
    const std::int64_t both_until_ns = std::min(until_ns(one), until_ns(peer));
    if (theirs.forgot_ns) {
      return Failure{ProblemKind::expired_lease, "", *theirs.forgot_ns,
                     fmt::format("was dropped and found again by {}, though it went on sending: its "
                                 "lease ran out at that peer",
                                 who(peer))};
    }
    if (own.handshake_ns && !(own.answered_ns && theirs.answered_ns) &&
        both_until_ns - *own.handshake_ns >= 2 * patience_ns_) {
      // Handshakes that only wait for a busy host do not single a participant out, and others still end.
      if ((trusted_.contains(one.id) && trusted_.contains(peer.id) && one.vendor == peer.vendor) ||
          both_until_ns - last_trust_ns_ < 2 * patience_ns_) {
        return Failure{
            ProblemKind::failed_handshake, "", *own.handshake_ns,
            fmt::format("began a handshake with {}, which has not ended, though others have", who(peer))};
      }
      const bool one_vendor = one.vendor == peer.vendor;
      return Failure{
          ProblemKind::failed_handshake, one_vendor ? "rejected-credentials" : "", *own.handshake_ns,
          fmt::format("began a handshake with {}, and they never got past it: compare their certificates{}",
                      who(peer), one_vendor ? "" : ", and the key agreements of their vendors")};
    }
    if (own.asks >= fewest_asks && own.last_ask_ns - own.first_ask_ns >= patience_ns_ &&
        said_by(peer).detects_endpoints &&
        std::min(peer.last_heard_ns, both_until_ns) - own.first_ask_ns >= patience_ns_) {
      const bool hears_nobody =
          !last_outward_ns_.contains(peer.address) || last_outward_ns_.at(peer.address) <= own.first_ask_ns;
      const bool lapsed =
          theirs.answered_ns && to_seconds(peer.last_heard_ns - *theirs.answered_ns) > one.lease_s();
      return Failure{lapsed ? ProblemKind::expired_lease : ProblemKind::one_way,
                     hears_nobody && one.address != peer.address ? "host-cut-off"
                     : lapsed                                    ? "matches-lost"
                                                                 : "",
                     own.first_ask_ns,
                     fmt::format("asked {} {} times, which goes on sending and {}{}", who(peer), own.asks,
                                 theirs.answered_ns ? "no longer answers" : "never answers",
                                 lapsed ? ": its lease ran out on that side" : "")};
    }
    return parted_for_good(one, theirs, peer);
  }

  /// After an outage that was longer than the lease.
  [[nodiscard]] std::optional<Failure> parted_for_good(const Participant& one, const Contact& theirs,
                                                       const Participant& peer) const {
    const Crossing* const link = crossing(one, peer);
    if (link == nullptr || to_seconds(link->dark_until_ns - link->dark_from_ns) <= one.lease_s()) {
      return std::nullopt;
    }
    const std::int64_t mended_ns = link->dark_until_ns - capture_.began_unix_ns;
    if (!theirs.addressed_ns || *theirs.addressed_ns >= mended_ns - second_ns / 10 ||
        std::min(one.last_heard_ns, peer.last_heard_ns) - mended_ns < patience_ns_ + peer.longest_pause_ns) {
      return std::nullopt;
    }
    return Failure{
        ProblemKind::unmet, "not-rediscovered", mended_ns,
        fmt::format("was cut off from {} for longer than its lease, and was not found again", who(peer))};
  }

  [[nodiscard]] const Crossing* crossing(const Participant& from, const Participant& to) const {
    const auto found = std::ranges::find_if(
        crossings_, [&](const Crossing& one) { return one.from == from.address && one.to == to.address; });
    return found == crossings_.end() ? nullptr : &*found;
  }

  /// Of the peers that have never addressed it.
  [[nodiscard]] std::optional<Failure> failure_among_strangers(const Participant& one,
                                                               const Site& site) const {
    if (is_served(one) || !said_by(one).detects_endpoints) {
      return std::nullopt;
    }
    for (const auto& [address, members] : site) {
      // Out of sight, a host's first participant stands for all: its announcement may still tell why.
      const std::size_t count = shows_unicast(one, *members.front()) ? members.size() : 1;
      for (const Participant* peer : std::span(members).first(count)) {
        const std::int64_t from_ns = std::max(one.appeared_ns, peer->appeared_ns);
        const bool never_can = said_by(one).domain_tag != said_by(*peer).domain_tag;
        if (peer == &one || !(one.is_new || peer->is_new) || peer->contacts.contains(one.id) ||
            std::min(until_ns(one), until_ns(*peer)) - from_ns < (never_can ? 0 : patience_ns_) ||
            std::min(one.last_heard_ns, peer->last_heard_ns) < from_ns || !said_by(*peer).detects_endpoints ||
            is_served(*peer) || meet_off_the_wire(one, *peer)) {
          continue;
        }
        if (std::optional<Failure> failure = why_apart(one, *peer)) {
          failure->at_ns = from_ns;
          failure->other_address = address_text(address);
          return failure;
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Failure> why_apart(const Participant& one, const Participant& peer) const {
    const auto unmet = [&](const char* cause, const std::string& why) {
      return Failure{ProblemKind::unmet, cause, 0, fmt::format("and {} never met: {}", who(peer), why)};
    };
    if (said_by(one).domain_tag != said_by(peer).domain_tag) {
      return unmet("groups-apart",
                   fmt::format("their domain tags differ, {} and {}", quote(said_by(one).domain_tag),
                               quote(said_by(peer).domain_tag)));
    }
    if (!shows_unicast(one, peer)) {
      return std::nullopt;
    }
    const bool hears_nobody = one.address != peer.address && !last_outward_ns_.contains(peer.address);
    if (one.contacts.contains(peer.id)) {
      return Failure{ProblemKind::one_way, hears_nobody ? "host-cut-off" : "", 0,
                     fmt::format("has heard {}, which never answers it{}", who(peer),
                                 hears_nobody ? ", and answers no other host either" : "")};
    }
    if (peer.contacts.empty() && one.contacts.empty() && said_by(one).secure != said_by(peer).secure) {
      return unmet("rejected-credentials", "only one of them uses DDS Security");
    }
    const std::optional<rtps::Locator> own_group = group_of(one);
    const std::optional<rtps::Locator> their_group = group_of(peer);
    if (own_group && their_group && own_group != their_group && !peer.announced_to.contains(*own_group)) {
      const auto text = [](const rtps::Locator& group) {
        return with_port(address_text(group.address), group.port);
      };
      return unmet("groups-apart", fmt::format("they announce themselves to different groups, {} and {}",
                                               text(*own_group), text(*their_group)));
    }
    if (own_group && their_group && one.address != peer.address) {
      const Crossing* const link = crossing(one, peer);
      return unmet(hears_nobody && (link == nullptr || link->arrived > 0) ? "multicast-blocked" : "",
                   link == nullptr ? "both announce themselves by multicast, and neither reacts to the other"
                   : link->arrived > 0
                       ? "its multicast arrives at that host and is not answered, as behind a firewall"
                       : "none of its datagrams arrives at that host: multicast is blocked or lost on the "
                         "way, or there is no path");
    }
    if ((own_group && their_group) || calls_port_of(one, peer)) {
      return unmet(
          "",
          one.address && is_loopback(*one.address)
              ? "both announce only loopback, where a participant on another host is out of reach"
              : "its announcements go there and are ignored, as by a firewall or a limit on participants");
    }
    if (calls_host_of(one, peer) && !calls_port_of(peer, one)) {
      return unmet("peer-range", "it calls some ports of that host, and not the one that the other has");
    }
    return std::nullopt;  // As the spokes of a hub, neither looks for the other
  }

  [[nodiscard]] std::optional<Failure> loneliness(const Participant& one, const Site& site) const {
    if (one.addressed || one.was_running || until_ns(one) - one.appeared_ns < patience_ns_) {
      return std::nullopt;
    }
    const auto failure = [&](const char* cause, const std::string& why) {
      return Failure{ProblemKind::unanswered, cause, one.appeared_ns,
                     "announces itself, and nobody answers: " + why};
    };
    if (one.property("PARTICIPANT_TYPE").ends_with("CLIENT") && !one.announced_to.empty() && one.is_new) {
      const rtps::Locator& server = one.announced_to.begin()->first;
      return failure("no-server",
                     "it calls a server at " + with_port(address_text(server.address), server.port));
    }
    const bool alone = site.size() == 1 && site.begin()->second.size() == 1;
    if (alone && one.domain && (capture_.finished || (one.is_new && capture_.span_ns > longest_period_ns))) {
      return failure("",
                     fmt::format("no other participant of the capture is in its domain, {}", *one.domain));
    }
    return std::nullopt;
  }

  const Analysis& analysis_;
  const Capture& capture_;
  Sites sites_;
  std::vector<Crossing> crossings_;
  std::int64_t patience_ns_;
  std::set<Id> trusted_;  // Those that got past some handshake
  std::int64_t last_trust_ns_ = 0;
  /// For each address whose participants have addressed another host: their last answer to one.
  std::map<std::optional<rtps::Address>, std::int64_t> last_outward_ns_;
  std::map<std::pair<ProblemKind, std::string>, Found> found_;
};

}  // namespace

std::vector<Problem> failed_meetings(const Analysis& analysis) {
  return MeetingJudge(analysis).judge();
}

HostPairs host_pairs_in(const Capture& capture) {
  HostPairs pairs;
  for (const auto& [domain, site] : sites_of(capture)) {
    for (auto one = site.begin(); one != site.end(); ++one) {
      for (auto other = one->second.size() > 1 ? one : std::next(one); other != site.end(); ++other) {
        ++pairs.all;
        pairs.apart += other != one ? 1 : 0;
        pairs.shown += capture.hosts().shows_unicast(one->first, other->first) ? 1 : 0;
      }
    }
  }
  return pairs;
}

}  // namespace discobench::captures
