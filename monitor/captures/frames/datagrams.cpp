#include "monitor/captures/frames/datagrams.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace discobench::captures {
namespace {

constexpr std::size_t largest_datagram = 65535;
constexpr std::size_t most_partials = 256;
constexpr std::int64_t fragment_patience_ns = second_ns;
/// Copies in the files of two hosts are as far apart as their clocks.
constexpr std::int64_t copy_patience_ns = 2 * second_ns;
constexpr std::size_t most_remembered = 150'000;
/// A bridge passes a frame on to its ports within this.
constexpr std::int64_t flooding_ns = 5'000;

std::uint64_t hash_of(rtps::Bytes bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// Differs for copies that were taken at different places, where the frame tells.
std::uint64_t vantage_of(const Frame& frame, const IpPacket& packet) {
  std::uint64_t vantage = rtps::mix(frame.source + 1) + rtps::mix(frame.interface);
  for (const std::uint8_t byte : packet.link_header) {
    vantage = (vantage * 31) + byte;
  }
  return vantage;
}

/// The same for all copies of a datagram.
std::uint64_t identity_of(const IpPacket& packet) {
  const rtps::Fields udp{packet.payload};
  // Not the checksum, which the sender's own capture has not yet filled in.
  std::uint64_t key = rtps::mix(std::uint64_t{packet.id} << 32U | udp.u32(0));
  for (const rtps::Bytes part :
       {rtps::Bytes(packet.source), rtps::Bytes(packet.destination), udp.part(udp_header_size).bytes}) {
    key = rtps::mix(key + hash_of(part));
  }
  return key;
}

bool has_rtps(const IpPacket& packet) {
  return packet.offset == 0 && rtps::is_rtps(read_udp(packet.payload).payload);
}

}  // namespace

void DatagramReader::add(const Frame& frame, const Take& take) {
  ++counts.frames;
  now_ns_ = std::max(now_ns_, frame.at_ns);
  while (!partials_.empty() &&
         (partials_.size() > most_partials || now_ns_ - partials_.front().began_ns > fragment_patience_ns)) {
    close(partials_.begin(), take);
  }
  const std::optional<IpPacket> packet = read_ip_packet(frame.link, frame.bytes);
  if (!packet || packet->protocol != IPPROTO_UDP) {
    return;
  }
  const std::uint64_t vantage = vantage_of(frame, *packet);
  from_another_capture_ = hosts.is_captured_elsewhere(packet->source, frame);
  if (has_rtps(*packet)) {
    const std::uint64_t identity = identity_of(*packet);
    hosts.add(frame, *packet, identity, now_ns_);
    if (!packet->is_fragment()) {
      deliver(*packet, is_duplicate(*packet, identity, vantage), false, take);
    }
  }
  if (packet->is_fragment()) {
    add_fragment(*packet, vantage, take);
  }
}

void DatagramReader::finish(const Take& take) {
  while (!partials_.empty()) {
    close(partials_.begin(), take);
  }
}

void DatagramReader::add_fragment(const IpPacket& packet, std::uint64_t vantage, const Take& take) {
  if (packet.offset + packet.size > largest_datagram) {
    return;
  }
  auto partial = std::ranges::find_if(partials_, [&](const Partial& one) {
    return one.first.id == packet.id && one.first.source == packet.source &&
           one.first.destination == packet.destination;
  });
  if (partial == partials_.end()) {
    partial = partials_.insert(partial, {packet, vantage, now_ns_});
  }
  partial->bytes.resize(std::max(partial->bytes.size(), packet.offset + packet.payload.size()));
  std::ranges::copy(packet.payload, partial->bytes.data() + packet.offset);
  partial->pieces[packet.offset] = {packet.size, packet.payload.size()};
  partial->size = packet.more_follow ? partial->size : packet.offset + packet.size;
  std::size_t reached = 0;
  for (auto piece = partial->pieces.begin();
       partial->size > 0 && piece != partial->pieces.end() && piece->first <= reached; ++piece) {
    reached = std::max(reached, piece->first + piece->second.size);
  }
  if (reached > 0 && reached >= partial->size) {
    close(partial, take);
  }
}

void DatagramReader::close(std::list<Partial>::iterator partial, const Take& take) {
  std::size_t reached = 0;
  std::size_t captured = 0;
  for (const auto& [offset, piece] : partial->pieces) {
    reached = offset <= reached ? std::max(reached, offset + piece.size) : reached;
    captured = offset <= captured ? std::max(captured, offset + piece.captured) : captured;
  }
  IpPacket whole = partial->first;
  whole.payload = rtps::Bytes(partial->bytes).first(captured);
  whole.size = udp_header_size + read_udp(whole.payload).size;
  whole.offset = 0;
  if (has_rtps(whole)) {
    deliver(whole, is_duplicate(whole, identity_of(whole), partial->vantage), reached < whole.size, take);
  }
  partials_.erase(partial);
}

void DatagramReader::deliver(const IpPacket& packet, bool is_copy, bool lacks_fragments, const Take& take) {
  const UdpDatagram udp = read_udp(packet.payload);
  if (is_copy) {
    ++counts.duplicates;
    return;
  }
  const std::size_t size = std::min(udp.size, packet.size - udp_header_size);
  (lacks_fragments ? counts.lacking_fragments : counts.cut_short) += udp.payload.size() == size ? 0 : 1;
  take({now_ns_,
        {packet.source, udp.source_port},
        {packet.destination, udp.destination_port},
        size,
        udp.payload,
        from_another_capture_});
}

// A sender may well repeat a datagram to the byte. IPv4 numbers them. Where there is no number, equal ones
// count as often as any one place saw them.
bool DatagramReader::is_duplicate(const IpPacket& packet, std::uint64_t identity, std::uint64_t place) {
  if (recent_.size() >= most_remembered || now_ns_ - recent_since_ns_ > copy_patience_ns) {
    older_ = std::exchange(recent_, {});
    recent_since_ns_ = now_ns_;
  }
  const auto [entry, added] = recent_.try_emplace(identity);
  Copies& copies = entry->second;
  if (const auto old = added ? older_.find(identity) : older_.end(); old != older_.end()) {
    copies = old->second;
  }
  if (now_ns_ - copies.at_ns > copy_patience_ns) {
    copies = {};
  }
  const auto vantage = static_cast<std::uint32_t>(rtps::mix(place));
  const bool same_place = copies.counted > 0 && copies.vantages[0] == vantage;
  if (!same_place) {
    copies.seen = {copies.vantages[1] == vantage ? copies.seen[1] : 0, copies.seen[0]};
    copies.vantages = {vantage, copies.vantages[0]};
  }
  const bool is_new = packet.id != 0 ? copies.counted == 0 : ++copies.seen[0] > copies.counted;
  counts.perhaps_duplicates += is_new && same_place && now_ns_ - copies.at_ns <= flooding_ns ? 1 : 0;
  copies.counted += is_new ? 1 : 0;
  copies.at_ns = now_ns_;
  return !is_new;
}

}  // namespace discobench::captures
