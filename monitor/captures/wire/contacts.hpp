// Follows who answers whom, which is all that the wire shows of what a participant hears.
#pragma once

#include "monitor/captures/frames/datagrams.hpp"
#include "monitor/captures/wire/events.hpp"

namespace discobench::captures {

/// Notes whether a datagram came from an address that its sender announces.
void note_source(Participant& sender, const Datagram& datagram, std::int64_t now_ns);

/// Notes a submessage for one participant, which `receiver` is if it has appeared.
void note_contact(Participant& sender, Id addressee, Participant* receiver,
                  const rtps::Submessage& submessage, std::int64_t now_ns, Events& events);

}  // namespace discobench::captures
