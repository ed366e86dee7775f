// What participants announce of themselves and of their endpoints (DDSI-RTPS 2.5, 9.6.2).
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/rtps/matching.hpp"
#include "common/rtps/rtps.hpp"

namespace discobench::rtps {

struct Guid {
  Prefix prefix{};
  std::uint32_t entity = 0;

  auto operator<=>(const Guid&) const = default;
};

/// IPv4 is mapped into IPv6.
using Address = std::array<std::uint8_t, 16>;

Address address_of(Bytes ipv4_or_ipv6);

struct Locator {
  Address address{};
  std::uint32_t port = 0;

  auto operator<=>(const Locator&) const = default;
};

struct ParticipantAnnouncement {
  Prefix prefix{};
  std::uint32_t vendor = 0;
  std::optional<std::array<std::uint8_t, 2>>
      release;  // Its first two numbers, which Fast DDS tells from 3.0 on
  std::optional<std::uint32_t> domain;
  std::string domain_tag;
  double lease_s = 100;
  std::string name;
  std::map<std::string, std::string> properties;
  std::vector<Locator> unicast;          // For discovery, by UDP
  std::optional<Address> shared_memory;  // Fast DDS's, for discovery: equal for participants that share it
  bool secure = false;
  bool detects_endpoints = true;  // It has readers for others' announcements of them
};

struct EndpointAnnouncement {
  Guid guid;
  std::string topic;
  Type type;
  Policies policies;
  std::size_t user_data_size = 0;
  bool has_type_hash = false;  // In its user data, as ROS 2's have from Iron on
};

/// The writers of endpoints' announcements: for writers and for readers, and the secure twins of both.
inline constexpr std::size_t announcers = 4;
/// Its place among those, or nothing for any other writer.
std::optional<std::size_t> announcer_of(std::uint32_t writer);

/// Whom a sample that ends its instance is about.
std::optional<Guid> key_of(const Data& data);
// Each gives nothing unless the payload is a whole announcement.
std::optional<ParticipantAnnouncement> participant_in(Bytes payload);
std::optional<EndpointAnnouncement> endpoint_in(Bytes payload, std::size_t announcer);
/// Only the name in an endpoint's announcement, which may be cut short; empty if it has none.
std::string_view topic_in(Bytes payload);

}  // namespace discobench::rtps
