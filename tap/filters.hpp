// What may be put between a library and the network. A run that asks for none has none.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "common/rtps/rtps.hpp"
#include "proto/counters.hpp"
#include "proto/participant.pb.h"
#include "tap/protection.hpp"

namespace discobench {

using Datagram = std::span<std::uint8_t>;
/// Room for any datagram. Its pages cost no memory until they are used.
using DatagramBuffer = std::array<std::uint8_t, 65536 + Protector::max_overhead>;

/// A bare header from nobody is how to drop a datagram: reading again would block a library's thread, and an
/// empty read floods its log.
inline constexpr std::array<std::uint8_t, rtps::header_size> no_message{'R', 'T', 'P', 'S', 2, 1};

/// Called on any of the library's threads.
class DatagramFilter {
 public:
  virtual ~DatagramFilter() = default;
  /// What to send in its place.
  virtual rtps::Bytes outgoing(rtps::Bytes datagram) { return datagram; }
  /// What is left of it. Unless some filter `rewrites`, it gets only the header.
  virtual Datagram incoming(Datagram datagram) { return datagram; }
  /// A thread handles a datagram from the first of these to the second.
  virtual void delivering() {}
  virtual void awaiting() {}
  /// Discovery is over, and samples are being timed.
  virtual void samples_begin() {}

  bool rewrites = false;
  bool encrypts = false;
};

std::unique_ptr<DatagramFilter> protection_filter(v1::Protection protection, std::string key,
                                                  Counter& rejected);
/// During discovery, the library handles one received datagram at a time, across all of its threads.
std::unique_ptr<DatagramFilter> one_at_a_time_filter();

}  // namespace discobench
