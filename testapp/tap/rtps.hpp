// Reads just enough of an RTPS datagram to say what its bytes are for. Any bytes are safe to give it.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "proto/counters.hpp"

namespace discobench::rtps {

using Bytes = std::span<const std::uint8_t>;

inline constexpr std::size_t header_size = 20;

/// Adds up to the datagram's size.
using ClassBytes = std::array<std::size_t, traffic_classes + 1>;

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

}  // namespace discobench::rtps
