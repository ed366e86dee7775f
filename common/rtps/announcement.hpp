// What participants announce of themselves and of their endpoints (DDSI-RTPS 2.5, 9.6.2), and what matches.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "common/rtps/rtps.hpp"

namespace discobench::rtps {

inline constexpr double forever = std::numeric_limits<double>::infinity();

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
  std::optional<std::uint32_t> domain;
  std::string domain_tag;
  double lease_s = 100;
  std::string name;
  std::map<std::string, std::string> properties;
  std::vector<Locator> unicast;          // For discovery, by UDP
  std::optional<Address> shared_memory;  // Fast DDS's, for discovery: equal for participants that share it
  bool secure = false;
};

/// Those that decide what matches. Each kind is its number on the wire, where more is stronger.
struct Policies {
  bool writer = false;
  bool reliable = false;
  std::uint32_t durability = 0;
  std::uint32_t liveliness = 0;
  double liveliness_lease_s = forever;
  double deadline_s = forever;
  double latency_budget_s = 0;
  std::uint32_t ownership = 0;
  std::uint32_t destination_order = 0;
  std::uint32_t presentation = 0;
  std::uint32_t representations = 1;  // A bit for each; a writer has one
  std::vector<std::string> partitions{""};

  auto operator<=>(const Policies&) const = default;
};

struct EndpointAnnouncement {
  Guid guid;
  std::string topic;
  std::string type;
  Policies policies;
  std::size_t user_data_size = 0;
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

/// Whether one is a writer and the other a reader, and they have a partition in common.
bool can_meet(const Policies& one, const Policies& other);
/// For two that can meet: the first policy in which the writer offers too little, or null.
const char* incompatible_policy(const Policies& one, const Policies& other);

}  // namespace discobench::rtps
