// The course of a capture. announcements.cpp reads what the participants announce.
#include "monitor/captures/wire/capture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "monitor/captures/frames/files.hpp"
#include "monitor/captures/wire/contacts.hpp"
#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {

Capture::Capture(const std::vector<std::string>& files) {
  faults = read_frames(files, [&](const Frame& frame) {
    add(frame);
    if (!past_limit.empty() || too_many_endpoints_) {
      throw bad_input(fmt::format("the capture is past the limit of {} {}",
                                  too_many_endpoints_ ? most_endpoints : most_participants,
                                  too_many_endpoints_ ? "endpoints" : "participants"),
                      "take a shorter stretch of it, with `editcap -A` and `-B`");
    }
  });
  finish();
  require_rtps(files);
}

void Capture::require_rtps(const std::vector<std::string>& files) const {
  if (traffic.packets == 0) {
    throw bad_input({files.size() == 1 ? files.front() : ""},
                    fmt::format("there is no RTPS over UDP in {}{}", count_of(counts().frames, "packet"),
                                faults.empty() ? "" : "; " + faults.front().text()),
                    "capture on the interface that DDS uses, or with `tcpdump -i any -w FILE udp`, while the "
                    "programs start; TCP, shared memory and Zenoh are not read");
  }
}

void Capture::advance(std::int64_t unix_ns) {
  began_unix_ns = std::exchange(begun_, true) ? began_unix_ns : unix_ns;
  span_ns = std::max(span_ns, unix_ns - began_unix_ns);
  presence_.advance(span_ns);
  storms.advance(span_ns);
}

void Capture::resume(std::int64_t unix_ns) {
  if (begun_) {
    presence_.excuse_silence(std::max(span_ns, unix_ns - began_unix_ns));
  }
  advance(unix_ns);
}

void Capture::add(const Frame& frame, const Read& read) {
  advance(frame.at_ns);
  if (frame.after_all_others) {
    seams_ns.insert(span_ns);
  }
  reader_.add(frame, [this, &read](const Datagram& datagram) { follow(datagram, read); });
}

void Capture::finish() {
  reader_.finish([this](const Datagram& datagram) { follow(datagram, {}); });
  presence_.advance(span_ns, true);
  storms.advance(span_ns, true);
  finished = true;
}

void Capture::forget(std::int64_t before_ns) {
  forget_ended(before_ns);
  presence_.tidy();
  events.forget(before_ns);
  reader_.hosts.forget(began_unix_ns + before_ns);
  std::erase_if(storms.all, [&](const Storm& storm) { return storm.over && storm.until_ns < before_ns; });
}

std::uint64_t Capture::endpoints_past_limit() const {
  std::uint64_t count = 0;
  for (const Participant& one : participants) {
    count += one.endpoints_past_limit;
  }
  return count;
}

Participant* Capture::enter(const rtps::Prefix& prefix) {
  const std::size_t before = participants.size();
  Participant* const one = Roster::enter(prefix, span_ns);
  if (participants.size() > before) {
    presence_.changed(participants.back(), span_ns);
  }
  return one;
}

void Capture::hear(Participant& sender, const Datagram& datagram, const Volume& volume) {
  const auto has = [&](TrafficClass kind) { return volume.classes[static_cast<std::size_t>(kind)] > 0; };
  if (sender.traffic.packets == 0) {
    sender.vendor = rtps::Fields{datagram.payload}.u16(6);
    sender.sends_from = datagram.source.address;
    sender.was_running = true;
  }
  sender.note_address(datagram.source.address);
  // A new participant may answer others, or itself, before it announces itself.
  if (has(TrafficClass::spdp) && span_ns - sender.appeared_ns < quiet_ns) {
    sender.was_running = false;
  }
  sender.unicasts = sender.unicasts || !is_multicast(datagram.destination.address);
  // Under a pre-shared key, only its pace tells a newcomer: it repeats its first announcement after 100 ms.
  if (const std::int64_t pause_ns = span_ns - sender.appeared_ns;
      sender.encrypts && !sender.announcement && !sender.unicasts && sender.traffic.packets == 1) {
    sender.is_new = pause_ns > second_ns / 20 && pause_ns < second_ns / 5;
  }
  presence_.heard(sender, span_ns);
  sender.encrypts = sender.encrypts || has(TrafficClass::encrypted);
  sender.traffic.add(volume);
}

void Capture::follow(const Datagram& datagram, const Read& read) {
  const Volume volume{1, datagram.size, rtps::classify(datagram.payload)};
  traffic.add(volume);
  intervals.add(span_ns, volume);
  Participant* const sender = enter(rtps::Fields{datagram.payload}.prefix(8));
  if (sender != nullptr) {
    hear(*sender, datagram, volume);
    follow_messages(datagram, *sender);
    note_source(*sender, datagram, span_ns);
    presence_.watch_lease(*sender);
  }
  if (read) {
    read(datagram, volume, sender);
  }
}

void Capture::follow_messages(const Datagram& datagram, Participant& sender) {
  Participant* receiver = nullptr;
  std::optional<rtps::Prefix> destination;
  for (rtps::Submessages all(datagram.payload); const rtps::Submessage* one = all.next();) {
    if (one->kind == TrafficClass::other) {
      continue;
    }
    Participant* const source = one->source == sender.prefix ? &sender : enter(one->source);
    if (source == nullptr) {
      continue;
    }
    if (std::exchange(destination, one->destination) != one->destination) {
      receiver = addressee(*source, *one, datagram);
    }
    const Message message{datagram, *one, *source, receiver};
    if (one->kind == TrafficClass::spdp) {
      read_participant(message);
    } else if (const std::optional<std::size_t> announcer = rtps::announcer_of(one->writer)) {
      read_announcer(message, *announcer);
    } else if (one->kind == TrafficClass::user) {
      read_user(message);
    }
    address(message);
  }
}

Participant* Capture::addressee(const Participant& sender, const rtps::Submessage& submessage,
                                const Datagram& datagram) {
  if (submessage.destination != rtps::Prefix{}) {
    return find(rtps::prefix_hash(submessage.destination.data()));
  }
  auto listener = by_locator.find(datagram.destination);
  // Fast DDS sends to loopback what is for any address of its own host, and all hosts have the same ports.
  if (is_loopback(datagram.destination.address) && sender.announcement) {
    for (const rtps::Locator& own : sender.announcement->unicast) {
      if (const auto local = by_locator.find({own.address, datagram.destination.port});
          local != by_locator.end() && !is_loopback(own.address)) {
        listener = local;
        break;
      }
    }
  }
  return listener == by_locator.end() ? nullptr : find(listener->second);
}

void Capture::address(const Message& message) {
  const auto& [datagram, submessage, sender, receiver] = message;
  const bool by_name = submessage.destination != rtps::Prefix{};
  if (receiver == &sender || (receiver == nullptr && !by_name)) {
    return;
  }
  const Id id = receiver != nullptr ? receiver->id : rtps::prefix_hash(submessage.destination.data());
  if (receiver != nullptr) {
    receiver->addressed = true;
    if (receiver->stray && receiver->stray->address == datagram.destination.address) {
      receiver->stray->answered = true;
    }
  } else if (awaited.size() < most_participants) {
    awaited[id] = span_ns;
  }
  // An announcement to a port may be for anybody who might listen there.
  if (by_name || (submessage.kind != TrafficClass::spdp && !receiver->shares_locator)) {
    note_contact(sender, id, receiver, submessage, span_ns, events);
  }
}

void Capture::read_user(const Message& message) {
  const auto& [datagram, submessage, sender, receiver] = message;
  if (const auto acknowledgement = submessage.acknowledgement(); acknowledgement && receiver != nullptr) {
    // It proves that the reader's library has accepted the writer's type. A writer of Cyclone DDS can still
    // lack the match, by a race in its type lookup, and answers at once if it has it.
    const bool awaits_writer =
        acknowledgement->unprompted ||
        (acknowledgement->count() == 0 && rtps::library_of(receiver->vendor) == rtps::Library::cyclone_dds);
    if (!awaits_writer && sender.acknowledged.size() < most_acknowledged) {
      const rtps::Guid writer{receiver->prefix, submessage.writer};
      const std::uint32_t reader = rtps::Fields{submessage.fields.bytes}.u32(4);
      const auto offered = endpoints.find(writer);
      const auto asked = endpoints.find({sender.prefix, reader});
      if (offered != endpoints.end() && (asked == endpoints.end() || asked->second.announcement.type !=
                                                                         offered->second.announcement.type)) {
        sender.acknowledged.emplace(reader, writer);
      }
    }
    return;
  }
  if (!submessage.has_samples()) {
    return;
  }
  const rtps::Guid writer{sender.prefix, submessage.writer};
  if (samples.size() < most_endpoints || samples.contains(writer)) {
    samples[writer].add({1, submessage.fields.bytes.size()});
  } else {
    too_many_endpoints_ = true;
  }
  // The graph's writer may have been announced before the capture, so its samples are known by their content.
  std::optional<rtps::Data> data = submessage.data();
  const bool of_graph = sender.graph_writer == submessage.writer;
  if (!data || (of_graph ? data->number <= sender.graph_number : sender.graph_writer || data->fragments)) {
    return;
  }
  if (data = assembler_.add(submessage); data && learn_from_graph(sender, data->payload)) {
    sender.graph_writer = submessage.writer;
    sender.graph_number = data->number;
    presence_.changed(sender, span_ns);
  }
}

}  // namespace discobench::captures
