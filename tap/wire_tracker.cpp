#include "tap/wire_tracker.hpp"

#include <algorithm>
#include <utility>

namespace discobench {
namespace {

/// The secure ones are left out: a secure participant is refused.
std::optional<std::size_t> plain_announcer(const rtps::Submessage& submessage) {
  const std::optional<std::size_t> announcer = rtps::announcer_of(submessage.writer);
  return announcer < 2U ? announcer : std::nullopt;
}

/// A writer may declare a sample void for one reader and send it to another, so the tap heeds only how many
/// there are. The acknowledgements tell which ones the library has.
rtps::AnnouncerMessage read_without_voids(const rtps::Submessage& submessage, std::size_t announcer,
                                          rtps::Assembler& assembler) {
  rtps::AnnouncerMessage message = rtps::read_announcer(submessage, announcer, assembler);
  if (message.holdings) {
    message.holdings = {.last = message.holdings->last};
  }
  return message;
}

/// The probe's endpoints count nowhere.
bool is_counted(const rtps::EndpointNews& news) {
  return news.announcement && std::ranges::count(probe_topics, news.announcement->topic) == 0;
}

}  // namespace

WireTracker::WireTracker(const Settings& settings, Meter& meter)
    : settings_(settings), meter_(meter), counters_(meter.counters()), goal_{.peers = settings.peers} {
  meter_.begin_checkpoints();
}

void WireTracker::sending(rtps::Bytes datagram, std::int64_t now_ns) {
  for (rtps::Submessages all(datagram); const rtps::Submessage* one = all.next();) {
    const std::optional<std::size_t> announcer = plain_announcer(*one);
    if ((one->kind != TrafficClass::spdp && !announcer) || one->source == rtps::Prefix{}) {
      continue;
    }
    const std::lock_guard lock(mutex_);
    if (own_ == rtps::Prefix{}) {
      own_ = one->source;
      counters_.name = rtps::prefix_hash(own_.data());
      quiet_since_ns_ = now_ns;
    }
    if (one->source != own_) {
      obstacle_ = "it has more than one participant; start each as a program of its own";
    } else if (announcer) {
      read_own(*one, *announcer, now_ns);
    } else if (const auto data = own_announcement_ ? std::nullopt : assembler_.add(*one)) {
      own_announcement_ = rtps::participant_in(data->payload);
      if (own_announcement_ && own_announcement_->secure) {
        obstacle_ = "it uses DDS Security, which hides its discovery";
      }
    }
  }
}

void WireTracker::read_own(const rtps::Submessage& submessage, std::size_t announcer, std::int64_t now_ns) {
  const rtps::AnnouncerMessage message = read_without_voids(submessage, announcer, assembler_);
  if (message.acknowledgement) {
    peers_[rtps::prefix_hash(submessage.destination.data())].announced.follow(message);
    return;
  }
  if (!announced_.follow(message)) {
    return;
  }
  quiet_since_ns_ = now_ns;
  const rtps::EndpointNews news = rtps::endpoint_news(message);
  if (const auto old = own_endpoints_.extract(news.guid.entity)) {
    change_own(old.mapped(), -1);
  }
  if (is_counted(news)) {
    change_own(own_endpoints_[news.guid.entity] = condensed(*news.announcement), 1);
  }
}

void WireTracker::received(rtps::Bytes datagram, std::int64_t now_ns) {
  const std::uint64_t name = rtps::sender_hash(datagram);
  if (name == 0 || name == counters_.name) {
    return;
  }
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_[name];
  check_lease(peer, now_ns);
  peer.heard_ns = now_ns;
  for (rtps::Submessages all(datagram); const rtps::Submessage* one = all.next();) {
    if (peer.left || (one->destination != rtps::Prefix{} && one->destination != own_)) {
      continue;
    }
    if (one->kind == TrafficClass::spdp) {
      read_participant(peer, *one, now_ns);
    } else if (const std::optional<std::size_t> announcer = plain_announcer(*one)) {
      read_announcer(peer, *one, *announcer, now_ns);
    }
  }
}

void WireTracker::read_participant(Peer& peer, const rtps::Submessage& submessage, std::int64_t now_ns) {
  const std::optional<rtps::Data> data = assembler_.add(submessage);
  if (!data) {
    return;
  }
  const auto [left, said] = peer.announced.follow(*data, submessage.source);
  if (left) {
    drop(peer, now_ns);
    peer.left = true;
    return;
  }
  if (!said) {
    return;
  }
  if (said->prefix != submessage.source) {
    obstacle_ = "it is the client of a discovery server, and the wire does not show what that owes it";
    return;
  }
  if (said->shared_memory && own_announcement_ && said->shared_memory == own_announcement_->shared_memory) {
    obstacle_ =
        "it discovers the others of its host through shared memory; give it a profile with only UDP, or a "
        "host of its own";
  }
  // The library ignores one with another tag, and so owes it nothing, which would pass for completion.
  peer.domain_tag = said->domain_tag;
  if (own_announcement_ && peer.domain_tag != own_announcement_->domain_tag) {
    peer.announced.forget_participant();
    return;
  }
  peer.lease_ns = 1e9 * settings_.slowdown.real_seconds(ModelledTime(said->lease_s)).count();
  if (!std::exchange(peer.present, true)) {
    count_matches(peer, peer.matches);
    if (std::uint64_t never = 0; ++counters_.peers_found == settings_.peers) {
      counters_.peers_found_ns.compare_exchange_strong(never, now_ns);
    }
    note_news(now_ns);
  }
}

void WireTracker::read_announcer(Peer& peer, const rtps::Submessage& submessage, std::size_t announcer,
                                 std::int64_t now_ns) {
  const rtps::AnnouncerMessage message = read_without_voids(submessage, announcer, assembler_);
  if (message.acknowledgement) {
    // Should the peer begin anew, its own tap waits for that.
    peer.acknowledged[announcer] = std::max(peer.acknowledged[announcer], message.acknowledgement->next - 1);
    return;
  }
  if (!peer.announced.follow(message)) {
    return;
  }
  const rtps::EndpointNews news = rtps::endpoint_news(message);
  const std::int64_t before = peer.matches;
  std::int64_t matches = before;
  if (const auto old = peer.endpoints.extract(news.guid.entity)) {
    matches -= own_matches_of(old.mapped());
  }
  if (is_counted(news)) {
    matches += own_matches_of(peer.endpoints[news.guid.entity] = condensed(*news.announcement));
  }
  change_matches(peer, matches - before);
  if (!peer.gone) {
    note_news(now_ns);
  }
}

WireTracker::Endpoint WireTracker::condensed(const rtps::EndpointAnnouncement& announcement) {
  return {std::hash<std::string>()(announcement.topic + '\n' + announcement.type),
          &*policies_.insert(announcement.policies).first};
}

bool WireTracker::match(const Endpoint& one, const Endpoint& other) {
  return one.topic == other.topic && rtps::match(*one.policies, *other.policies);
}

std::int64_t WireTracker::own_matches_of(const Endpoint& endpoint) const {
  const auto [first, last] = own_by_topic_.equal_range(endpoint.topic);
  return std::count_if(first, last,
                       [&](const auto& own) { return match({own.first, own.second}, endpoint); });
}

void WireTracker::change_own(const Endpoint& endpoint, int by) {
  if (by > 0) {
    own_by_topic_.emplace(endpoint.topic, endpoint.policies);
  } else {
    const auto [first, last] = own_by_topic_.equal_range(endpoint.topic);
    own_by_topic_.erase(
        std::find_if(first, last, [&](const auto& own) { return own.second == endpoint.policies; }));
  }
  (endpoint.policies->writer ? counters_.writers : counters_.readers) += by;
  counters_.matches += own_matches_of(endpoint) * 2 * by;
  for (auto& [name, peer] : peers_) {
    change_matches(peer, by * std::ranges::count_if(peer.endpoints, [&](const auto& other) {
                           return match(endpoint, other.second);
                         }));
  }
}

void WireTracker::change_matches(Peer& peer, std::int64_t by) {
  peer.matches += by;
  if (peer.present) {
    count_matches(peer, by);
  }
}

void WireTracker::count_matches(const Peer& peer, std::int64_t by) {
  counters_.matches += by;
  counters_.matches_stale += peer.gone ? by : 0;
  counters_.matches_stale_earlier += peer.went_earlier() ? by : 0;
  if (by < 0) {
    counters_.matches_lost -= by;
    counters_.matches_lost_earlier -= peer.went_earlier() ? by : 0;
    counters_.matches_lost_otherwise -= goal_.number > 0 && !peer.gone && !peer.departing ? by : 0;
  }
}

void WireTracker::check_lease(Peer& peer, std::int64_t now_ns) {
  if (static_cast<double>(now_ns - peer.heard_ns) > peer.lease_ns) {
    drop(peer, peer.heard_ns + static_cast<std::int64_t>(peer.lease_ns));
  }
}

// Its endpoints are kept, since a library that has not dropped it is not sent them again.
void WireTracker::drop(Peer& peer, std::int64_t at_ns) {
  if (!std::exchange(peer.present, false)) {
    return;
  }
  count_matches(peer, -peer.matches);
  --counters_.peers_found;
  ++counters_.peers_lost;
  peer.announced.doubt();
  if (peer.departing && !std::exchange(peer.dropped, true)) {
    raise_to(counters_.dropped_ns, at_ns);
    last_change_ns_ = std::max(last_change_ns_, at_ns);
    --counters_.departing_left;
  }
}

void WireTracker::note_news(std::int64_t now_ns) {
  last_news_ = Milestone::now(counters_, now_ns);
  last_change_ns_ = quiet_since_ns_ = now_ns;
  meter_.thin_checkpoints_from(now_ns);
}

void WireTracker::aim(const WireGoal& goal) {
  const std::lock_guard lock(mutex_);
  goal_ = goal;
  for (const std::uint64_t name : goal.gone) {
    if (Peer& peer = peers_[name]; !std::exchange(peer.gone, true) && peer.present) {
      counters_.matches_stale += peer.matches;
    }
  }
  for (auto& [name, peer] : peers_) {
    peer.departing = peer.dropped = false;
  }
  counters_.departing_left = 0;
  counters_.dropped_ns = 0;
  for (const std::uint64_t name : goal.departing) {
    Peer& peer = peers_[name];
    peer.departing = peer.present;
    counters_.departing_left += peer.departing ? 1 : 0;
  }
  counters_.matches_lost_earlier = counters_.matches_lost.load();
  counters_.matches_stale_earlier = 0;
  for (const auto& [name, peer] : peers_) {
    counters_.matches_stale_earlier += peer.present && peer.went_earlier() ? peer.matches : 0;
  }
}

bool WireTracker::holds(std::int64_t now_ns) {
  std::uint32_t living = 0;
  std::uint64_t unacknowledged = 0;
  for (auto& [name, peer] : peers_) {
    check_lease(peer, now_ns);
    // It may have been heard before our own tag was known.
    if (!peer.present || peer.gone ||
        (own_announcement_ && peer.domain_tag != own_announcement_->domain_tag)) {
      continue;
    }
    living += peer.heard_ns >= goal_.heard_since_ns ? 1 : 0;
    unacknowledged += peer.announced.unacknowledged();
    for (std::size_t announcer = 0; announcer < peer.acknowledged.size(); ++announcer) {
      const std::uint64_t ours = announced_.of(announcer).last();
      unacknowledged += ours - std::min(ours, peer.acknowledged[announcer]);
    }
  }
  counters_.announcements_unacknowledged = unacknowledged;
  return living >= std::max(goal_.peers, goal_.number > 0 ? 0U : 1U) && unacknowledged == 0 &&
         now_ns - quiet_since_ns_ >= settings_.quiet_ns &&
         (!goal_.awaits_departing || counters_.departing_left == 0);
}

void WireTracker::look(std::int64_t now_ns) {
  const std::lock_guard lock(mutex_);
  if (!holds(now_ns)) {
    (goal_.number == 0 ? counters_.complete_ns : counters_.goal_reached) = 0;
    return;
  }
  // A newcomer's first goal is a later one.
  if (last_news_.at_ns != 0 && (goal_.number == 0 || counters_.complete_ns == 0)) {
    last_news_.complete(counters_);
  }
  if (goal_.number > 0) {
    counters_.rematched_ns = std::max<std::int64_t>(1, last_change_ns_);
    counters_.goal_reached = goal_.number;
  }
}

}  // namespace discobench
