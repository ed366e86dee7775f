#include "common/rtps/rtps.hpp"

#include <algorithm>
#include <cstring>

namespace discobench::rtps {
namespace {

enum SubmessageId : std::uint8_t {
  pad_id = 0x01,
  acknack_id = 0x06,
  heartbeat_id = 0x07,
  gap_id = 0x08,
  info_timestamp_id = 0x09,
  info_source_id = 0x0c,
  info_destination_id = 0x0e,
  nack_frag_id = 0x12,
  heartbeat_frag_id = 0x13,
  data_id = 0x15,
  data_frag_id = 0x16,
  // Connext's own, by Wireshark's list. Each has its writer where the standard's counterpart does.
  data_session_id = 0x14,
  acknack_batch_id = 0x17,
  data_batch_id = 0x18,
  heartbeat_batch_id = 0x19,
  acknack_session_id = 0x1a,
  heartbeat_session_id = 0x1b,
  application_ack_id = 0x1c,
  application_ack_confirmation_id = 0x1d,
  data_frag_session_id = 0x81,
  secure_body_id = 0x30,
  secure_prefix_id = 0x31,
  secure_postfix_id = 0x32,
  pre_shared_key_id = 0xdb,  // Of tap/protection.cpp
};
constexpr std::size_t submessage_header_size = 4;
constexpr std::size_t sender_at = 8;

/// One that no writer could reach is 0, so that arithmetic on it is safe.
std::uint64_t sequence_number(const Fields& fields, std::size_t at) {
  return fields.u32(at) < 0x7fff'ffff ? std::uint64_t{fields.u32(at)} << 32U | fields.u32(at + 4) : 0;
}

NumberList list_at(const Fields& fields, std::size_t at) {
  constexpr std::uint32_t most_bits = 256;
  return {std::max<std::uint64_t>(1, sequence_number(fields, at)), std::min(most_bits, fields.u32(at + 8)),
          fields.part(at + 12), sequence_number(fields, at) == 0};
}

TrafficClass class_of_writer(std::uint32_t writer) {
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

/// Gives what follows it.
Fields read_inline_qos(Fields rest, Data& data) {
  constexpr std::uint32_t sentinel = 0x01;
  constexpr std::uint32_t key_hash = 0x70;
  constexpr std::uint32_t status_info = 0x71;
  for (; rest.bytes.size() >= 4 && rest.u16(0) != sentinel; rest = rest.part(4 + rest.u16(2))) {
    if (rest.u16(0) == key_hash) {
      data.key_hash = rest.part(4, rest.u16(2)).bytes;
    } else if (rest.u16(0) == status_info) {
      data.ends_instance = (rest.number(7, 1) & 3U) != 0;
    }
  }
  return rest.part(4);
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
  return is_rtps(datagram) ? prefix_hash(&datagram[sender_at]) : 0;
}

std::uint32_t Fields::number(std::size_t at, std::size_t size) const {
  std::uint32_t value = 0;
  for (std::size_t byte = 0; byte < size && at + size <= bytes.size(); ++byte) {
    value = value << 8U | bytes[little_endian ? at + size - 1 - byte : at + byte];
  }
  return value;
}

Prefix Fields::prefix(std::size_t at) const {
  Prefix prefix{};
  if (at + prefix.size() <= bytes.size()) {
    std::memcpy(prefix.data(), &bytes[at], prefix.size());
  }
  return prefix;
}

Fields Fields::part(std::size_t at, std::size_t size) const {
  const Bytes rest = bytes.subspan(std::min(at, bytes.size()));
  return {rest.first(std::min(size, rest.size())), little_endian};
}

bool Submessage::is_context() const {
  const std::uint8_t id = fields.bytes[0];
  return id == info_timestamp_id || id == info_source_id || id == info_destination_id ||
         id == secure_prefix_id || id == secure_postfix_id;
}

bool Submessage::has_samples() const {
  const std::uint8_t id = fields.bytes[0];
  return id == data_id || id == data_frag_id || id == data_batch_id || id == data_session_id ||
         id == data_frag_session_id;
}

std::optional<Data> Submessage::data() const {
  const bool fragmented = fields.bytes[0] == data_frag_id;
  if ((fields.bytes[0] != data_id && !fragmented) || fields.bytes.size() < (fragmented ? 36U : 24U)) {
    return std::nullopt;
  }
  Data data{.number = sequence_number(fields, 16)};
  const Fields rest = fields.part(8 + fields.u16(6));
  data.payload = ((fields.bytes[1] & 2U) != 0 ? read_inline_qos(rest, data) : rest).bytes;
  if (fragmented) {
    data.fragments = {std::size_t{fields.u32(24) - 1} * fields.u16(30), fields.u16(30), fields.u16(28),
                      fields.u32(32)};
  }
  return data;
}

std::optional<NumberList> Submessage::acknowledgement() const {
  return fields.bytes[0] == acknack_id && fields.bytes.size() >= 24 ? std::optional(list_at(fields, 12))
                                                                    : std::nullopt;
}

std::optional<Holdings> Submessage::holdings() const {
  if (fields.bytes[0] == heartbeat_id && fields.bytes.size() >= 28) {
    return Holdings{.last = sequence_number(fields, 20),
                    .void_until = {sequence_number(fields, 12)},
                    .count = fields.u32(28),
                    .asks = (fields.bytes[1] & 2U) == 0};
  }
  if (fields.bytes[0] == gap_id && fields.bytes.size() >= 32) {
    return Holdings{.void_from = sequence_number(fields, 12), .void_until = list_at(fields, 20)};
  }
  return std::nullopt;
}

Submessages::Submessages(Bytes datagram) {
  if (is_rtps(datagram)) {
    present_.source = Fields{datagram}.prefix(sender_at);
    rest_ = datagram.subspan(header_size);
  }
}

const Submessage* Submessages::next() {
  if (rest_.size() < submessage_header_size) {
    return nullptr;
  }
  const std::uint8_t id = rest_[0];
  const Fields all{rest_, (rest_[1] & 1U) != 0};
  const bool to_the_end = all.u16(2) == 0 && id != pad_id && id != info_timestamp_id;
  const std::size_t size = to_the_end ? rest_.size() : submessage_header_size + all.u16(2);
  present_.fields = all.part(0, size);
  present_.whole = size <= rest_.size();
  present_.kind = TrafficClass::other;
  present_.writer = 0;
  const Fields octets{present_.fields.bytes};
  const auto written_by = [&](std::size_t at) {
    present_.writer = octets.u32(at);
    present_.kind = octets.bytes.size() < at + 4 ? TrafficClass::other : class_of_writer(present_.writer);
  };
  switch (id) {
    case acknack_id:
    case heartbeat_id:
    case gap_id:
    case nack_frag_id:
    case heartbeat_frag_id:
    case acknack_batch_id:
    case heartbeat_batch_id:
    case acknack_session_id:
    case heartbeat_session_id:
    case application_ack_id:
    case application_ack_confirmation_id:
      written_by(8);
      break;
    case data_id:
    case data_frag_id:
    case data_batch_id:
    case data_session_id:
    case data_frag_session_id:
      written_by(12);
      break;
    case info_timestamp_id:
      present_.written_unix_s = present_.fields.u32(4) + (present_.fields.u32(8) * 0x1p-32);
      break;
    case info_source_id:
      present_.source = octets.prefix(12);
      break;
    case info_destination_id:
      present_.destination = octets.prefix(4);
      break;
    case secure_body_id:
      present_.kind = key_exchange_follows_ ? TrafficClass::key_exchange : TrafficClass::encrypted;
      break;
    case pre_shared_key_id:
      present_.kind = to_the_end ? TrafficClass::encrypted : TrafficClass::other;
      break;
    default:
      break;
  }
  // Key exchange is always encrypted, but it alone uses the key id 0 (DDS Security 9.5.2.1.2).
  key_exchange_follows_ = id == secure_prefix_id && octets.bytes.size() >= 12 && octets.u32(8) == 0;
  rest_ = rest_.subspan(octets.bytes.size());
  return &present_;
}

ClassBytes classify(Bytes datagram) {
  ClassBytes bytes{};
  std::size_t left = datagram.size();
  for (Submessages all(datagram); const Submessage* one = all.next();) {
    bytes[static_cast<std::size_t>(one->kind)] += one->fields.bytes.size();
    left -= one->fields.bytes.size();
  }
  bytes[static_cast<std::size_t>(TrafficClass::other)] += left;
  return bytes;
}

}  // namespace discobench::rtps
