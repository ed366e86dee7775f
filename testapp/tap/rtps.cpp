#include "testapp/tap/rtps.hpp"

#include <algorithm>
#include <cstring>

namespace discobench::rtps {
namespace {

// Submessage ids and entity ids, from DDSI-RTPS 2.5 (9.4.5, 9.3.1.3) and DDS Security 1.1 (7.3.7).
enum Submessage : std::uint8_t {
  pad = 0x01,
  acknack = 0x06,
  heartbeat = 0x07,
  gap = 0x08,
  info_timestamp = 0x09,
  nack_frag = 0x12,
  heartbeat_frag = 0x13,
  data = 0x15,
  data_frag = 0x16,
  secure_body = 0x30,
  secure_prefix = 0x31,
};
constexpr std::size_t submessage_header_size = 4;

std::uint32_t big_endian_at(Bytes bytes, std::size_t at) {
  return std::uint32_t{bytes[at]} << 24U | std::uint32_t{bytes[at + 1]} << 16U |
         std::uint32_t{bytes[at + 2]} << 8U | bytes[at + 3];
}

TrafficClass class_of_writer(Bytes submessage, std::size_t writer_at) {
  if (submessage.size() < writer_at + 4) {
    return TrafficClass::other;
  }
  const std::uint32_t writer = big_endian_at(submessage, writer_at);
  switch (writer) {
    case 0x000100c2:
    case 0xff0101c2:
      return TrafficClass::spdp;
    case 0x000002c2:  // Topics
    case 0x000003c2:
    case 0x000004c2:
    case 0xff0003c2:
    case 0xff0004c2:
      return TrafficClass::sedp;
    case 0x000200c2:
    case 0xff0200c2:
      return TrafficClass::liveliness;
    case 0x000300c3:  // Requests and replies, from DDS-XTypes 1.3 (7.6.3.3.4)
    case 0x000301c3:
    case 0xff0300c3:
    case 0xff0301c3:
      return TrafficClass::type_lookup;
    case 0x000201c3:
      return TrafficClass::handshake;
    case 0xff0202c3:
      return TrafficClass::key_exchange;
    default:
      // The top bits of the last byte mark built-in and vendors' own writers.
      return (writer & 0xc0U) == 0 ? TrafficClass::user : TrafficClass::other;
  }
}

std::size_t size_of_first(Bytes rest) {
  const bool little_endian = (rest[1] & 1U) != 0;
  const std::size_t length = little_endian ? rest[2] + (rest[3] * 256U) : (rest[2] * 256U) + rest[3];
  const bool to_the_end = length == 0 && rest[0] != pad && rest[0] != info_timestamp;
  return to_the_end ? rest.size() : std::min(rest.size(), submessage_header_size + length);
}

}  // namespace

bool is_rtps(Bytes datagram) {
  return datagram.size() >= header_size && std::memcmp(datagram.data(), "RTPS", 4) == 0;
}

std::uint64_t prefix_hash(const std::uint8_t* prefix) {
  std::uint64_t head = 0;
  std::uint32_t tail = 0;
  std::memcpy(&head, prefix, sizeof head);
  std::memcpy(&tail, prefix + sizeof head, sizeof tail);
  return mix(mix(head) + tail);
}

std::uint64_t sender_hash(Bytes datagram) {
  return is_rtps(datagram) ? prefix_hash(&datagram[8]) : 0;
}

ClassBytes classify(Bytes datagram) {
  ClassBytes bytes{};
  const auto count = [&](TrafficClass kind, std::size_t size) {
    bytes[static_cast<std::size_t>(kind)] += size;
  };
  Bytes rest = datagram;
  if (is_rtps(datagram)) {
    count(TrafficClass::other, header_size);
    rest = rest.subspan(header_size);
    bool key_exchange_follows = false;
    while (rest.size() >= submessage_header_size) {
      const Bytes submessage = rest.first(size_of_first(rest));
      TrafficClass kind = TrafficClass::other;
      switch (submessage[0]) {
        case acknack:
        case heartbeat:
        case gap:
        case nack_frag:
        case heartbeat_frag:
          kind = class_of_writer(submessage, 8);
          break;
        case data:
        case data_frag:
          kind = class_of_writer(submessage, 12);
          break;
        case secure_body:
          kind = key_exchange_follows ? TrafficClass::key_exchange : TrafficClass::encrypted;
          break;
        default:
          break;
      }
      // Key exchange is always encrypted, but it alone uses the key id 0 (DDS Security 9.5.2.1.2).
      key_exchange_follows =
          submessage[0] == secure_prefix && submessage.size() >= 12 && big_endian_at(submessage, 8) == 0;
      count(kind, submessage.size());
      rest = rest.subspan(submessage.size());
    }
  }
  count(TrafficClass::other, rest.size());
  return bytes;
}

}  // namespace discobench::rtps
