// The one reader of RTPS datagrams, for the wire tap and for captures. Any bytes are safe to give it.
// Numbers and layouts are those of DDSI-RTPS 2.5 (9.3, 9.4) and DDS Security 1.1 (7.3.7).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "proto/counters.hpp"

namespace discobench::rtps {

using Bytes = std::span<const std::uint8_t>;

inline constexpr std::size_t header_size = 20;

/// Names a participant. All zeros is nobody in particular.
using Prefix = std::array<std::uint8_t, 12>;

/// Adds up to the datagram's size.
using ClassBytes = std::array<std::size_t, traffic_classes>;

bool is_rtps(Bytes datagram);

/// SplitMix64's finaliser, which maps only 0 to 0.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// A hash of the 12 bytes of a GUID prefix.
std::uint64_t prefix_hash(const std::uint8_t* prefix);

/// That of the sender's GUID prefix; 0 if the datagram names no sender.
std::uint64_t sender_hash(Bytes datagram);

/// A submessage has the class of its writer. What has no writer is `other`.
ClassBytes classify(Bytes datagram);

/// Bytes in one byte order. What lies past their end reads as 0.
struct Fields {
  Bytes bytes;
  bool little_endian = false;

  [[nodiscard]] std::uint32_t number(std::size_t at, std::size_t size) const;
  [[nodiscard]] std::uint32_t u16(std::size_t at) const { return number(at, 2); }
  [[nodiscard]] std::uint32_t u32(std::size_t at) const { return number(at, 4); }
  [[nodiscard]] Prefix prefix(std::size_t at) const;
  /// As much of that stretch as there is.
  [[nodiscard]] Fields part(std::size_t at, std::size_t size = SIZE_MAX) const;
};

/// A DATA, or a DATA_FRAG.
struct Data {
  struct Fragments {
    std::size_t offset = 0;
    std::size_t size = 0;   // Of each but the last
    std::size_t count = 0;  // In this submessage
    std::size_t sample_size = 0;
  };

  std::uint64_t number = 0;
  Bytes payload;
  Bytes key_hash;
  bool ends_instance = false;  // It disposes of its instance, or unregisters it
  std::optional<Fragments> fragments;
};

/// Some of the sequence numbers from `next` on. In an ACKNACK, the reader has all before that and asks for
/// these.
struct NumberList {
  std::uint64_t next = 1;
  std::uint32_t bits = 0;
  Fields bitmap;
  bool unprompted = false;  // Its base is 0, as Fast DDS has it until it has heard of the writer's samples

  /// Of an ACKNACK. Cyclone DDS has 0 until the writer has answered, and counts from 1 afterwards.
  [[nodiscard]] std::uint32_t count() const { return bitmap.u32((std::size_t{bits} + 31) / 32 * 4); }
  [[nodiscard]] bool has(std::uint32_t bit) const {
    return (bitmap.u32(std::size_t{bit} / 32 * 4) >> (31 - (bit % 32)) & 1U) != 0;
  }
};

/// What a HEARTBEAT or a GAP says of a writer's samples.
struct Holdings {
  std::uint64_t last = 0;  // It has written at least so many
  // These it will not send: a range, and further ones from the range's end on.
  std::uint64_t void_from = 1;
  NumberList void_until;
  std::uint32_t count = 0;  // A writer numbers its HEARTBEATs from 1. A GAP has 0
  bool asks = false;        // The reader must answer
};

struct Submessage {
  Fields fields;      // With its header
  bool whole = true;  // The datagram does not end within it
  TrafficClass kind = TrafficClass::other;
  std::uint32_t writer = 0;  // Its entity id. That of an acknowledgement belongs to the destination
  Prefix source{};
  Prefix destination{};
  double written_unix_s = 0;  // By the sender's clock; 0 if it does not say

  /// Whether it only qualifies others: it has their time, source or destination, or their protection.
  [[nodiscard]] bool is_context() const;
  /// Whether it has samples, in any form.
  [[nodiscard]] bool has_samples() const;

  /// Each gives nothing for another kind of submessage, or one that is too short.
  [[nodiscard]] std::optional<Data> data() const;
  [[nodiscard]] std::optional<NumberList> acknowledgement() const;
  [[nodiscard]] std::optional<Holdings> holdings() const;
};

/// Goes through the submessages of a datagram, of which there are none unless it is RTPS.
class Submessages {
 public:
  explicit Submessages(Bytes datagram);

  /// Null after the last.
  const Submessage* next();

 private:
  Bytes rest_;
  Submessage present_;
  bool key_exchange_follows_ = false;
};

}  // namespace discobench::rtps
