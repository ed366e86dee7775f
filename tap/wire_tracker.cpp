#include "tap/wire_tracker.hpp"

#include <algorithm>
#include <utility>

#include "common/rtps/ros.hpp"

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
    if (const auto list = one->kind == TrafficClass::user ? one->acknowledgement() : std::nullopt) {
      read_own_acknowledgement(*one, list->next - 1);
    }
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
      obstacle_ = "it has more than one participant in a process; give each a process of its own";
    } else if (announcer) {
      read_own(*one, *announcer, now_ns);
    } else if (one->data().value_or(rtps::Data()).ends_instance) {
      raise_to(counters_.left_ns, now_ns);
    } else if (const auto data = own_announcement_ ? std::nullopt : assembler_.add(*one)) {
      own_announcement_ = rtps::participant_in(data->payload);
      if (own_announcement_ && own_announcement_->secure) {
        obstacle_ = "it uses DDS Security, which hides its discovery";
      }
    }
  }
}

// A graph's sample comes on another thread than its writer's announcement. It may pass the tap before that,
// and reach the library after it, and is then never sent again.
void WireTracker::read_own_acknowledgement(const rtps::Submessage& submessage, std::uint64_t last) {
  const std::lock_guard lock(mutex_);
  if (const auto peer = peers_.find(rtps::prefix_hash(submessage.destination.data()));
      peer != peers_.end() && peer->second.graph_writer == submessage.writer) {
    peer->second.graph_received = std::max(peer->second.graph_received, last);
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
    const std::string& topic = news.announcement->topic;
    counters_.has_graph |= topic == rtps::graph_topic ? 1 : 0;
    if (const auto node = rtps::node_that_serves(topic);
        node && !news.announcement->policies.writer && news.guid.entity < named_by_) {
      named_by_ = news.guid.entity;
      set_node_name(counters_, *node);
    }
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
    } else if (peer.graph_writer != 0 && one->writer == peer.graph_writer && !one->acknowledgement()) {
      read_graph(peer, *one, now_ns);
    }
  }
}

void WireTracker::read_participant(Peer& peer, const rtps::Submessage& submessage, std::int64_t now_ns) {
  const std::optional<rtps::Data> data = assembler_.add(submessage);
  if (!data) {
    return;
  }
  if (settings_.served) {
    peer.announced.forget_participant();  // A server numbers each participant's announcements apart
  }
  const auto [left, said] = peer.announced.follow(*data, submessage.source);
  if (left) {
    drop(settings_.served ? peers_[rtps::prefix_hash(left->data())] : peer, now_ns);
    // A server comes back under its name, and so does a client whose lease ran out at the server.
    peer.left = !settings_.served;
    return;
  }
  if (!said || said->prefix == own_) {
    return;
  }
  if (said->prefix != submessage.source && !settings_.served) {
    obstacle_ = "it is the client of a discovery server of its own; with `discovery: server` the run has one";
    return;
  }
  if (said->prefix != submessage.source) {
    Peer& client = peers_[rtps::prefix_hash(said->prefix.data())];
    client.relayed = client.relayed || !client.met;  // Linked servers tell of each other too
    client.domain_tag = peer.domain_tag;
    arrive(client, now_ns);
    return;
  }
  peer.relayed = false;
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
  arrive(peer, now_ns);
}

void WireTracker::arrive(Peer& peer, std::int64_t now_ns) {
  if (std::exchange(peer.present, true)) {
    return;
  }
  count_matches(peer, peer.matches);
  // With launchers, there are more peers than the plan knows of.
  const bool is_further = !std::exchange(peer.met, true) && !settings_.served && goal_.number == 0;
  if (const std::uint64_t found = ++counters_.peers_found;
      (found == settings_.peers && counters_.peers_found_ns == 0) ||
      (found > settings_.peers && is_further)) {
    counters_.peers_found_ns = now_ns;
  }
  note_announcement(now_ns);
}

void WireTracker::read_graph(Peer& peer, const rtps::Submessage& submessage, std::int64_t now_ns) {
  if (const std::optional<rtps::Holdings> holdings = submessage.holdings()) {
    peer.graph_written = std::max(peer.graph_written, holdings->last);
  } else if (const std::optional<rtps::Data> data = assembler_.add(submessage)) {
    peer.graph_received = std::max(peer.graph_received, data->number);
    const bool little_endian = rtps::Fields{data->payload}.u16(0) % 2 == 1;
    const std::uint32_t nodes = rtps::nodes_in_graph(rtps::Fields{data->payload, little_endian}.part(4));
    if (nodes > peer.nodes && !peer.gone) {
      peer.nodes = nodes;
      note_news(now_ns);
    }
  }
}

void WireTracker::read_announcer(Peer& peer, const rtps::Submessage& submessage, std::size_t announcer,
                                 std::int64_t now_ns) {
  // A server declares void what is not for this client, which may then never acknowledge those.
  const rtps::AnnouncerMessage message = settings_.served && submessage.destination == own_
                                             ? rtps::read_announcer(submessage, announcer, assembler_)
                                             : read_without_voids(submessage, announcer, assembler_);
  if (message.acknowledgement) {
    // Should the peer begin anew, its own tap waits for that.
    peer.acknowledged[announcer] = std::max(peer.acknowledged[announcer], message.acknowledgement->next - 1);
    return;
  }
  if (!peer.announced.follow(message)) {
    return;
  }
  const rtps::EndpointNews news = rtps::endpoint_news(message);
  if (settings_.served && (news.guid.prefix == own_ || news.guid.prefix == rtps::Prefix{})) {
    return;
  }
  Peer& owner = settings_.served ? peers_[rtps::prefix_hash(news.guid.prefix.data())] : peer;
  const std::int64_t before = owner.matches;
  std::int64_t matches = before;
  if (const auto old = owner.endpoints.extract(news.guid.entity)) {
    matches -= own_matches_of(old.mapped());
  }
  if (is_counted(news)) {
    matches += own_matches_of(owner.endpoints[news.guid.entity] = condensed(*news.announcement));
    if (news.announcement->topic == rtps::graph_topic && news.announcement->policies.writer) {
      owner.graph_writer = news.guid.entity;
    }
  }
  change_matches(owner, matches - before);
  if (!owner.gone) {
    note_announcement(now_ns);
  }
}

WireTracker::Endpoint WireTracker::condensed(const rtps::EndpointAnnouncement& announcement) {
  return {std::hash<std::string>()(announcement.topic + '\n' + announcement.type.name),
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

void WireTracker::note_announcement(std::int64_t now_ns) {
  last_announcement_ns_ = now_ns;
  note_news(now_ns);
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
  std::uint32_t with_graph = 0;
  bool lacks_graph = false;
  std::uint64_t unacknowledged = 0;
  for (auto& [name, peer] : peers_) {
    check_lease(peer, now_ns);
    // It may have been heard before our own tag was known.
    if (!peer.present || peer.gone ||
        (own_announcement_ && peer.domain_tag != own_announcement_->domain_tag)) {
      continue;
    }
    with_graph += peer.graph_writer != 0 ? 1 : 0;
    lacks_graph = lacks_graph || peer.graph_received < peer.graph_written;
    if (peer.relayed) {
      continue;
    }
    living += peer.heard_ns >= goal_.heard_since_ns ? 1 : 0;
    unacknowledged += settings_.served && peer.announced.has_all() ? 0 : peer.announced.unacknowledged();
    for (std::size_t announcer = 0; announcer < peer.acknowledged.size(); ++announcer) {
      const std::uint64_t ours = announced_.of(announcer).last();
      unacknowledged += ours - std::min(ours, peer.acknowledged[announcer]);
    }
  }
  counters_.announcements_unacknowledged = unacknowledged;
  // A server tells a client only of those that it matches, and a ROS 2 process matches all the others.
  const bool needs_server = settings_.served && (goal_.heard_since_ns != 0 || counters_.complete_ns == 0);
  const std::uint64_t least = goal_.number == 0 || needs_server ? 1 : 0;
  const bool has_peers =
      settings_.served
          ? living >= least && (counters_.has_graph == 0 || with_graph >= counters_.graph_peers_due)
          : living >= std::max<std::uint64_t>({goal_.peers, counters_.peers_due, least});
  return has_peers && unacknowledged == 0 && !lacks_graph && now_ns - quiet_since_ns_ >= settings_.quiet_ns &&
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
    counters_.matched_ns = last_announcement_ns_;
    last_news_.complete(counters_);
  }
  if (goal_.number > 0) {
    counters_.rematched_ns = std::max<std::int64_t>(1, last_change_ns_);
    counters_.goal_reached = goal_.number;
  }
}

}  // namespace discobench
