#include "monitor/captures/wire/contacts.hpp"

#include <algorithm>

#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {
namespace {

/// Only a reader that has dropped the writer asks again for all that it has acknowledged.
void note_acknowledgement(Participant& sender, Contact& contact, const Participant& peer,
                          std::size_t announcer, const rtps::NumberList& acknowledgement, std::int64_t now_ns,
                          Events& events) {
  if (acknowledgement.next > 1) {
    contact.holds[announcer] = true;
    return;
  }
  // Sooner than that, it is an early message that was overtaken.
  const std::int64_t last_ns = contact.answered_ns.value_or(now_ns);
  if (!contact.holds[announcer] || to_seconds(now_ns - last_ns) < std::min(peer.lease_s(), 2.0) / 2) {
    return;
  }
  contact.holds = {};
  if (peer.last_lapse.until_ns <= last_ns && peer.end_ns() == never) {  // Otherwise all have dropped it
    contact.forgot_ns = now_ns;
    events.add(now_ns, Event::Kind::forgotten, peer, who(sender) + " had dropped it, and asks for all anew");
  }
}

}  // namespace

void note_source(Participant& sender, const Datagram& datagram, std::int64_t now_ns) {
  const rtps::Address& source = datagram.source.address;
  if (!sender.announcement || sender.announcement->unicast.empty() || is_loopback(source)) {
    return;
  }
  if (std::ranges::count(sender.announcement->unicast, source, &rtps::Locator::address) > 0) {
    sender.sent_as_announced_ns = now_ns;
  } else if (!sender.stray ||
             (sender.stray->address != source && sender.reached_ns >= sender.stray->since_ns)) {
    sender.stray = {source, now_ns};
  }
}

void note_contact(Participant& sender, Id addressee, Participant* receiver,
                  const rtps::Submessage& submessage, std::int64_t now_ns, Events& events) {
  if (sender.contacts.size() >= 2 * most_participants) {
    return;
  }
  Contact& contact = sender.contacts[addressee];
  contact.addressed_ns = now_ns;
  if (submessage.kind == TrafficClass::handshake) {
    contact.handshake_ns = contact.handshake_ns.value_or(now_ns);
    return;
  }
  const std::optional<rtps::NumberList> acknowledgement = submessage.acknowledgement();
  if (acknowledgement || submessage.kind == TrafficClass::encrypted ||
      submessage.kind == TrafficClass::key_exchange) {
    if (const std::optional<std::size_t> announcer = rtps::announcer_of(submessage.writer);
        acknowledgement && announcer && receiver != nullptr) {
      note_acknowledgement(sender, contact, *receiver, *announcer, *acknowledgement, now_ns, events);
    }
    contact.answered_ns = now_ns;
    if (contact.handshake_ns && !contact.trusted_ns) {
      contact.trusted_ns = now_ns;
    }
    if (acknowledgement && acknowledgement->next > 1) {
      sender.reached_ns = now_ns;
    }
    if (receiver != nullptr) {
      if (const auto asking = receiver->contacts.find(sender.id); asking != receiver->contacts.end()) {
        asking->second.asks = 0;
      }
    }
    return;
  }
  // A user's writer may go unanswered for good, by a reader that has not matched it.
  const bool of_discovery = submessage.kind == TrafficClass::spdp || submessage.kind == TrafficClass::sedp ||
                            submessage.kind == TrafficClass::liveliness;
  if (const auto heartbeat = of_discovery ? submessage.holdings() : std::nullopt;
      heartbeat && heartbeat->asks && heartbeat->last > 0) {
    contact.first_ask_ns = contact.asks++ == 0 ? now_ns : contact.first_ask_ns;
    contact.last_ask_ns = now_ns;
  }
}

}  // namespace discobench::captures
