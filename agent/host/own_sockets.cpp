#include "agent/host/own_sockets.hpp"

#include <unistd.h>

namespace discobench {

void OwnSockets::read_log() {
  std::array<SocketRecord, 64> batch;
  for (ssize_t size = 0;
       (size = pread(log_.get(), batch.data(), sizeof batch, read_bytes_)) >= ssize_t{sizeof batch[0]};) {
    for (const SocketRecord& record : std::span(batch.data(), size / sizeof batch[0])) {
      read_bytes_ += sizeof record;
      if (record.kind == SocketRecord::Kind::connection) {
        connecting_.emplace(std::pair(record.port, record.peer_port), record.value);
      } else {
        records_.insert(record);
      }
    }
  }
}

bool OwnSockets::is_logged(const HostPacket& packet, std::uint64_t at_ns) {
  using enum SocketRecord::Kind;
  const bool is_udp = packet.kind == HostPacket::Kind::datagram;
  if (!packet.sent_here) {
    return records_.contains({.port = packet.destination.port, .kind = is_udp ? udp_port : tcp_port});
  }
  if (is_udp) {
    return records_.contains(
        {payload_digest(packet.payload), packet.source.port, packet.destination.port, datagram});
  }
  // A record serves one connection, so that those before and after it on the same ports are not taken.
  constexpr std::uint64_t rounding_ns = 1000;
  const auto [first, last] = connecting_.equal_range({packet.source.port, packet.destination.port});
  if (first == last || first->second > at_ns + rounding_ns) {
    return false;
  }
  connecting_.erase(first);
  return true;
}

bool OwnSockets::keeps(const HostPacket& packet, std::uint64_t at_ns) {
  const std::tuple datagram(packet.source.address, packet.destination.address,
                            packet.fragment_id.value_or(0));
  if (packet.kind == HostPacket::Kind::later_fragment) {
    const auto first = fragmented_.find(datagram);  // The network may have lost that, or delayed it
    return first != fragmented_.end() ? first->second : !packet.sent_here;
  }
  const bool kept = connections_.keeps(packet, [&] {
    if (is_logged(packet, at_ns)) {
      return true;
    }
    read_log();
    return is_logged(packet, at_ns);
  });
  if (packet.fragment_id) {
    fragmented_[datagram] = kept;
  }
  return kept;
}

}  // namespace discobench
