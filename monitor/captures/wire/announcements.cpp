// The part of `Capture` that reads what participants announce of themselves and of their endpoints.
#include <algorithm>

#include "monitor/captures/wire/capture.hpp"
#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {
namespace {

/// No library's timer announces a participant again so soon.
constexpr std::int64_t echo_ns = second_ns / 20;
constexpr std::size_t most_destinations = 2 * most_participants;

/// By the standard's ports, which is all that a release without the parameter tells.
std::optional<std::uint32_t> domain_of_port(std::uint32_t port, bool multicast) {
  const std::uint32_t offset = (port - port::base) % port::usual_domain_gain;
  const bool standard = multicast ? offset == 0 : offset >= port::unicast_offset && offset % 2 == 0;
  return standard && port >= port::base && port <= UINT16_MAX
             ? std::optional((port - port::base) / port::usual_domain_gain)
             : std::nullopt;
}

std::uint64_t destination_key(const rtps::Submessage& submessage, const Datagram& datagram) {
  return submessage.destination != rtps::Prefix{}
             ? rtps::prefix_hash(submessage.destination.data())
             : rtps::prefix_hash(&datagram.destination.address[4]) + datagram.destination.port;
}

/// Its first announcement in the capture may also be one of a participant that has long been running.
bool has_just_begun(const Participant& sender, const rtps::Submessage& submessage, const Datagram& datagram,
                    std::int64_t now_ns, std::int64_t pause_ns) {
  // These two libraries keep an announcement's first time stamp, and repeat the first after 100 ms.
  const bool known = rtps::library_of(sender.vendor) != rtps::Library::standard;
  const bool fresh = std::abs(submessage.written_unix_s - to_seconds(datagram.at_ns)) < 0.5;
  return now_ns - sender.appeared_ns < quiet_ns &&
         (to_seconds(sender.appeared_ns) > sender.lease_s() ||
          (known && (fresh || (pause_ns > echo_ns && pause_ns < 3 * echo_ns))));
}

}  // namespace

void Capture::note_announcing(const Message& message) {
  constexpr std::int64_t answering_ns = second_ns / 5;
  const auto& [datagram, submessage, sender, receiver] = message;
  std::int64_t since_last_ns = never;
  if (sender.announced_to.size() < most_destinations) {
    const auto [last, added] = sender.announced_to.try_emplace(datagram.destination, span_ns);
    since_last_ns = added ? never : span_ns - std::exchange(last->second, span_ns);
  }
  // A host with several interfaces sends to a group once on each.
  const bool to_group = is_multicast(datagram.destination.address);
  storms.add(Announced::participant, sender,
             since_last_ns < echo_ns && (!to_group || datagram.source.address == sender.sends_from));
  sender.is_new = sender.is_new || has_just_begun(sender, submessage, datagram, span_ns, since_last_ns);
  if (sender.multicasts && !to_group) {
    return;  // Answers, which are no part of its rhythm
  }
  if (sender.announced_ns && span_ns - participants.back().appeared_ns > answering_ns) {
    const std::int64_t pause_ns = span_ns - *sender.announced_ns;
    const std::int64_t slack_ns = sender.longest_pause_ns / 4;
    sender.regular_pauses = pause_ns > sender.longest_pause_ns + slack_ns ? 0 : sender.regular_pauses;
    sender.longest_pause_ns = std::max(sender.longest_pause_ns, pause_ns);
    sender.regular_pauses += pause_ns >= sender.longest_pause_ns - slack_ns ? 1 : 0;
  }
  sender.announced_ns = span_ns;
  sender.multicasts = to_group;
}

void Capture::read_participant(const Message& message) {
  const auto& [datagram, submessage, sender, receiver] = message;
  const std::optional<rtps::Data> data = assembler_.add(submessage, destination_key(submessage, datagram));
  if (!data) {
    return;
  }
  const bool own = !data->ends_instance && rtps::key_of(*data).value_or(rtps::Guid()).prefix == sender.prefix;
  if (own) {
    presence_.announced(sender, span_ns);
  }
  // A server numbers each participant's announcements apart, and a repeat may tell the domain by its port.
  if (sender.relays || !sender.domain) {
    sender.announced.forget_participant();
  }
  auto [left, announcement] = sender.announced.follow(*data, sender.prefix);
  if (Participant* const leaver = left ? enter(*left) : nullptr) {
    presence_.said_goodbye(*leaver, span_ns);
  }
  if (Participant* const subject = announcement ? enter(announcement->prefix) : nullptr) {
    if (subject != &sender) {
      sender.relays = subject->relayed = true;
      subject->announced.forget_participant();
      if (subject->traffic.packets == 0) {
        presence_.announced(*subject, span_ns);
      }
    }
    subject->vendor = announcement->vendor != 0 ? announcement->vendor : subject->vendor;
    if (announcement->domain) {
      subject->domain = announcement->domain;
    } else if (is_multicast(datagram.destination.address) && !sender.relays && !subject->domain) {
      subject->domain = domain_of_port(datagram.destination.port, true);
    }
    subject->announcement = std::move(announcement);
    for (const rtps::Locator& locator : subject->announcement->unicast) {
      listen_at(locator, *subject);
      subject->note_address(locator.address);
      subject->domain = subject->domain ? subject->domain : domain_of_port(locator.port, false);
    }
  }
  if (own) {
    note_announcing(message);
  }
}

void Capture::read_announcer(const Message& whole, std::size_t announcer) {
  const auto& [datagram, submessage, sender, receiver] = whole;
  if (receiver != nullptr) {
    sender.domain = sender.domain ? sender.domain : receiver->domain;
  }
  const std::uint64_t to = destination_key(submessage, datagram);
  const rtps::AnnouncerMessage message = rtps::read_announcer(submessage, announcer, assembler_, to);
  if (message.acknowledgement) {
    if (PeerProgress* known = receiver != nullptr ? &sender.peers[receiver->id] : nullptr;
        known != nullptr && !known->finished) {
      known->answered = true;
      // A newcomer listens to the group for a moment before it first sends.
      if (const auto multicast = receiver->sent.find(receiver->group_key);
          multicast != receiver->sent.end() &&
          message.acknowledgement->next > known->passed.of(announcer).first_missing() &&
          message.acknowledgement->next <= multicast->second.numbers[announcer].first_gap()) {
        const std::uint64_t next = message.acknowledgement->next;
        const rtps::AnnouncerMessage heard{
            .announcer = announcer, .holdings = rtps::Holdings{.last = next - 1, .void_until = {next}}};
        known->passed.follow(heard);
        known->received.follow(heard);
        known->news_ns = std::max(known->news_ns.value_or(0), sender.appeared_ns);
      }
      known->partly_unseen =
          known->partly_unseen || message.acknowledgement->next > known->passed.of(announcer).first_missing();
      known->received.follow(message);
    }
    return;
  }
  if (!message.data && !message.holdings) {
    return;
  }
  if (message.holdings && !datagram.is_late_copy) {
    presence_.beat(sender, announcer, *message.holdings, span_ns);
  }
  sender.tells_of_endpoints = true;
  sender.announced.follow(message);
  if (message.data) {
    Participant::Sent& sent = sender.sent[to];
    sent.last_ns = span_ns;
    sender.group_key =
        receiver == nullptr && is_multicast(datagram.destination.address) ? to : sender.group_key;
    const bool repeat = !sent.numbers[announcer].insert(message.data->number);
    sender.repeats += repeat ? 1 : 0;
    sender.bytes_repeated += repeat ? submessage.fields.bytes.size() : 0;
    storms.add(Announced::endpoint, sender, repeat, repeat ? rtps::topic_in(message.data->payload) : "");
    if (sender.read[announcer].insert(message.data->number) || sender.relays) {
      read_endpoint(message);
    }
  }
  const auto deliver_to = [this, &whole, &message](Participant& one) {
    if (PeerProgress& known = one.peers[whole.sender.id]; is_discovering(known)) {
      known.passed.follow(message);
      known.news_ns = known.received.follow(message) ? span_ns : known.news_ns;
    }
  };
  if (receiver != nullptr) {
    deliver_to(*receiver);
  } else if (submessage.destination == rtps::Prefix{} && is_multicast(datagram.destination.address)) {
    for (Participant& one : participants) {
      if (&one != &sender && one.domain == sender.domain && one.end_ns() == never) {
        deliver_to(one);
      }
    }
  }
}

void Capture::read_endpoint(const rtps::AnnouncerMessage& message) {
  rtps::EndpointNews news = rtps::endpoint_news(message);
  if (!news.announcement) {
    if (const auto gone = endpoints.find(news.guid); news.ended && gone != endpoints.end()) {
      gone->second.left_ns = std::min(gone->second.left_ns, span_ns);
    }
    return;
  }
  Participant* const owner = enter(news.guid.prefix);
  if (owner == nullptr) {
    return;
  }
  owner->tells_of_endpoints = true;
  if (endpoints.size() >= most_endpoints && !endpoints.contains(news.guid)) {
    too_many_endpoints_ = true;
    owner->endpoints_past_limit += owner->numbers_past_limit.insert((news.guid.entity >> 8U) + 1) ? 1 : 0;
    return;
  }
  const auto [place, added] = endpoints.try_emplace(news.guid, Endpoint{.appeared_ns = span_ns});
  Endpoint& entry = place->second;
  entry.announcement = *std::move(news.announcement);
  // A participant that restarts under its old GUID gives its endpoints their old ids too.
  entry.left_ns = entry.left_ns <= owner->began_anew_ns ? never : entry.left_ns;
  if (added) {
    if (owner->last_endpoint_ns == 0 || span_ns - owner->last_endpoint_ns <= quiet_ns) {
      owner->last_endpoint_ns = span_ns;
      owner->endpoints_digest +=
          rtps::mix(std::hash<std::string>()(entry.announcement.topic) + message.announcer);
    }
    learn_from_endpoint(*owner, entry.announcement);
    presence_.changed(*owner, span_ns);
  }
}

bool Capture::is_discovering(PeerProgress& known) const {
  known.finished = known.finished || (known.news_ns && span_ns - *known.news_ns > quiet_ns &&
                                      known.received.unacknowledged() == 0);
  return !known.finished;
}

}  // namespace discobench::captures
