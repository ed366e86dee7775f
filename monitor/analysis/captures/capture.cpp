#include "monitor/analysis/captures/capture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench::captures {
namespace {

constexpr std::size_t most_intervals = 1024;
constexpr std::size_t most_participants = 20'000;
constexpr std::size_t most_endpoints = 200'000;

void check_count(std::size_t count, std::size_t most, const char* what) {
  if (count > most) {
    throw bad_input(fmt::format("the capture is past the limit of {} {}", most, what),
                    "take a shorter stretch of it, with `editcap -A` and `-B`");
  }
}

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

bool is_loopback(const rtps::Address& address) {
  constexpr rtps::Address ipv6{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  const rtps::Address ipv4 = rtps::address_of(std::array<std::uint8_t, 4>{127});
  return address == ipv6 || std::ranges::equal(std::span(address).first(13), std::span(ipv4).first(13));
}

/// A participant's address is the first that is seen, and loopback only while no other is.
void note_address(Participant& participant, const rtps::Address& seen) {
  if (!participant.address || (is_loopback(*participant.address) && !is_loopback(seen))) {
    participant.address = seen;
  }
}

}  // namespace

void Volume::add(const Volume& more) {
  packets += more.packets;
  bytes += more.bytes;
  std::ranges::transform(classes, more.classes, classes.begin(), std::plus());
}

void Intervals::add(std::int64_t at_ns, const Volume& traffic) {
  for (; std::cmp_greater_equal(at_ns / step_ns, most_intervals); step_ns *= 2) {
    std::vector<Volume> halved((all.size() + 1) / 2);
    for (std::size_t place = 0; place < all.size(); ++place) {
      halved[place / 2].add(all[place]);
    }
    all = std::move(halved);
  }
  all.resize(std::max<std::size_t>(all.size(), (at_ns / step_ns) + 1));
  all[at_ns / step_ns].add(traffic);

  constexpr std::int64_t window_ms = 100;
  const std::int64_t ms = at_ns / 1'000'000;
  for (; !window_.empty() && window_.front().first <= ms - window_ms; window_.pop_front()) {
    in_window_ -= window_.front().second;
  }
  (window_.empty() || window_.back().first != ms ? window_.emplace_back(ms, 0) : window_.back()).second +=
      traffic.bytes;
  in_window_ += traffic.bytes;
  if (const double rate = static_cast<double>(in_window_) * 1000 / window_ms; rate > peak_bytes_per_s) {
    peak_bytes_per_s = rate;
    peak_ns = at_ns;
  }
}

const Participant* Capture::find(const rtps::Prefix& prefix) const {
  const auto place = places_.find(prefix);
  return place == places_.end() ? nullptr : &participants[place->second];
}

Participant& Capture::enter(const rtps::Prefix& prefix) {
  const auto [place, added] = places_.try_emplace(prefix, participants.size());
  if (added) {
    check_count(places_.size(), most_participants, "participants");
    participants.push_back({.place = place->second, .prefix = prefix, .appeared_ns = now_ns_});
  }
  return participants[place->second];
}

void Capture::hear(Participant& sender, const Datagram& datagram) {
  const Volume one{1, datagram.size, rtps::classify(datagram.payload)};
  const auto has = [&](TrafficClass kind) { return one.classes[static_cast<std::size_t>(kind)] > 0; };
  if (sender.traffic.packets == 0) {
    sender.vendor = rtps::Fields{datagram.payload}.u16(6);
    sender.sends_from = datagram.source.address;
    sender.was_running = true;
  } else if (now_ns_ - sender.last_heard_ns > sender.longest_silence_ns) {
    sender.longest_silence_ns = now_ns_ - sender.last_heard_ns;
    sender.silence_began_ns = sender.last_heard_ns;
  }
  note_address(sender, datagram.source.address);
  // A new participant may answer others, or itself, before it announces itself.
  if (has(TrafficClass::spdp) && now_ns_ - sender.appeared_ns < quiet_ns) {
    sender.was_running = false;
  }
  sender.last_heard_ns = now_ns_;
  sender.encrypts = sender.encrypts || has(TrafficClass::encrypted);
  sender.traffic.add(one);
  traffic.add(one);
  intervals.add(now_ns_, one);
}

void Capture::add(const Datagram& datagram) {
  now_ns_ = datagram.at_ns - began_unix_ns;
  hear(enter(rtps::Fields{datagram.payload}.prefix(8)), datagram);
  rtps::Prefix last_addressed{};
  for (rtps::Submessages all(datagram.payload); const rtps::Submessage* one = all.next();) {
    if (one->destination != std::exchange(last_addressed, one->destination) &&
        last_addressed != rtps::Prefix{} && addressed.size() <= most_participants) {
      addressed.insert(last_addressed);
    }
    if (one->kind == TrafficClass::spdp) {
      read_participant(*one, datagram);
    } else if (const std::optional<std::size_t> announcer = rtps::announcer_of(one->writer)) {
      read_announcer(*one, datagram, *announcer);
    } else if (one->kind == TrafficClass::user && one->data()) {
      samples[{one->source, one->writer}].add({1, one->fields.bytes.size()});
      check_count(samples.size(), most_endpoints, "writers");
    }
  }
}

Participant* Capture::addressee(const rtps::Submessage& submessage, const Datagram& datagram) {
  if (submessage.destination != rtps::Prefix{}) {
    const auto place = places_.find(submessage.destination);
    return place == places_.end() ? nullptr : &participants[place->second];
  }
  auto place = by_locator_.find(datagram.destination);
  // Fast DDS sends to loopback what is for any address of its own host, and all hosts have the same ports.
  if (const Participant* sender = find(submessage.source);
      is_loopback(datagram.destination.address) && sender != nullptr && sender->announcement) {
    for (const rtps::Locator& own : sender->announcement->unicast) {
      if (const auto local = by_locator_.find({own.address, datagram.destination.port});
          local != by_locator_.end() && !is_loopback(own.address)) {
        place = local;
        break;
      }
    }
  }
  return place == by_locator_.end() ? nullptr : &participants[place->second];
}

void Capture::note_announcing(Participant& sender, const Datagram& datagram) {
  constexpr std::int64_t answering_ns = second_ns / 5;
  const bool to_group = is_multicast(datagram.destination.address);
  if (sender.multicasts && !to_group) {
    return;  // Answers, which are no part of its rhythm
  }
  if (sender.announced_ns && now_ns_ - participants.back().appeared_ns > answering_ns) {
    sender.longest_pause_ns = std::max(sender.longest_pause_ns, now_ns_ - *sender.announced_ns);
  }
  sender.announced_ns = now_ns_;
  sender.multicasts = to_group;
}

void Capture::read_participant(const rtps::Submessage& submessage, const Datagram& datagram) {
  Participant& sender = enter(submessage.source);
  if (const Participant* receiver = addressee(submessage, datagram);
      receiver != nullptr && receiver != &sender) {
    addressed.insert(receiver->prefix);
  }
  const std::optional<rtps::Data> data = assembler_.add(submessage, destination_key(submessage, datagram));
  if (!data) {
    return;
  }
  if (!data->ends_instance && rtps::key_of(*data).value_or(rtps::Guid()).prefix == sender.prefix) {
    note_announcing(sender, datagram);
  }
  // A server numbers each participant's announcements apart, and a repeat may tell the domain by its port.
  if (sender.relays || !sender.domain) {
    sender.announced.forget_participant();
  }
  auto [left, announcement] = sender.announced.follow(*data, sender.prefix);
  if (left) {
    Participant& leaver = enter(*left);
    leaver.left_ns = std::min(leaver.left_ns, now_ns_);
  }
  if (!announcement) {
    return;
  }
  Participant& subject = enter(announcement->prefix);
  if (&subject != &sender) {
    sender.relays = subject.relayed = true;
    subject.announced.forget_participant();
  }
  subject.vendor = announcement->vendor != 0 ? announcement->vendor : subject.vendor;
  if (announcement->domain) {
    subject.domain = announcement->domain;
  } else if (is_multicast(datagram.destination.address) && !sender.relays && !subject.domain) {
    subject.domain = domain_of_port(datagram.destination.port, true);
  }
  for (const rtps::Locator& locator : announcement->unicast) {
    by_locator_[locator] = subject.place;
    note_address(subject, locator.address);
    subject.domain = subject.domain ? subject.domain : domain_of_port(locator.port, false);
  }
  check_count(by_locator_.size(), most_endpoints, "addresses");
  subject.announcement = std::move(announcement);
}

void Capture::read_announcer(const rtps::Submessage& submessage, const Datagram& datagram,
                             std::size_t announcer) {
  Participant& sender = enter(submessage.source);
  Participant* const receiver = addressee(submessage, datagram);
  if (receiver != nullptr) {
    sender.domain = sender.domain ? sender.domain : receiver->domain;
    addressed.insert(receiver->prefix);
  }
  const std::uint64_t to = destination_key(submessage, datagram);
  const rtps::AnnouncerMessage message = rtps::read_announcer(submessage, announcer, assembler_, to);
  if (message.acknowledgement) {
    if (PeerProgress* known = receiver != nullptr ? &sender.peers[receiver->place] : nullptr;
        known != nullptr && !known->finished) {
      known->answered = true;
      known->partly_unseen =
          known->partly_unseen || message.acknowledgement->next > known->passed.of(announcer).first_missing();
      known->received.follow(message);
    }
    return;
  }
  if (!message.data && !message.holdings) {
    return;
  }
  sender.tells_of_endpoints = true;
  sender.announced.follow(message);
  if (message.data) {
    if (!sender.sent[{announcer, to}].insert(message.data->number)) {
      ++sender.repeats;
      sender.bytes_repeated += submessage.fields.bytes.size();
    }
    if (sender.read[announcer].insert(message.data->number) || sender.relays) {
      read_endpoint(message);
    }
  }
  const auto deliver_to = [&](Participant& one) {
    if (PeerProgress& known = one.peers[sender.place]; is_discovering(known)) {
      known.passed.follow(message);
      known.news_ns = known.received.follow(message) ? now_ns_ : known.news_ns;
    }
  };
  if (receiver != nullptr) {
    deliver_to(*receiver);
  } else if (submessage.destination == rtps::Prefix{} && is_multicast(datagram.destination.address)) {
    for (Participant& one : participants) {
      if (&one != &sender && one.domain == sender.domain && one.left_ns == never) {
        deliver_to(one);
      }
    }
  }
}

void Capture::read_endpoint(const rtps::AnnouncerMessage& message) {
  rtps::EndpointNews news = rtps::endpoint_news(message);
  if (news.announcement) {
    Participant& owner = enter(news.guid.prefix);
    owner.tells_of_endpoints = true;
    const auto [place, added] = endpoints.try_emplace(news.guid, Endpoint{.appeared_ns = now_ns_});
    if (added && (owner.last_endpoint_ns == 0 || now_ns_ - owner.last_endpoint_ns <= quiet_ns)) {
      owner.last_endpoint_ns = now_ns_;
    }
    Endpoint& entry = place->second;
    entry.announcement = *std::move(news.announcement);
    check_count(endpoints.size(), most_endpoints, "endpoints");
  } else if (const auto gone = endpoints.find(news.guid); news.ended && gone != endpoints.end()) {
    gone->second.left_ns = std::min(gone->second.left_ns, now_ns_);
  }
}

bool Capture::is_discovering(PeerProgress& known) const {
  known.finished = known.finished || (known.news_ns && now_ns_ - *known.news_ns > quiet_ns &&
                                      known.received.unacknowledged() == 0);
  return !known.finished;
}

Capture read_capture(const std::vector<std::string>& files) {
  Capture capture;
  DatagramReader reader([&](const Datagram& datagram) { capture.add(datagram); });
  capture.faults = read_frames(files, [&](const Frame& frame) {
    capture.began_unix_ns = reader.counts.frames == 0 ? frame.at_ns : capture.began_unix_ns;
    capture.span_ns = std::max(capture.span_ns, frame.at_ns - capture.began_unix_ns);
    if (frame.after_all_others) {
      capture.seams_ns.insert(capture.span_ns);
    }
    reader.add(frame);
  });
  reader.finish();
  capture.counts = reader.counts;
  if (capture.participants.empty()) {
    throw bad_input(
        {files.size() == 1 ? files.front() : ""},
        fmt::format("there is no RTPS over UDP in {}{}", count_of(capture.counts.frames, "packet"),
                    capture.faults.empty() ? "" : "; " + capture.faults.front().text()),
        "capture on the interface that DDS uses, or with `tcpdump -i any -w FILE udp`, while the "
        "programs start; TCP, shared memory and Zenoh are not read");
  }
  return capture;
}

}  // namespace discobench::captures
