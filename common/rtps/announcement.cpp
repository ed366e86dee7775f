#include "common/rtps/announcement.hpp"

#include <algorithm>
#include <string_view>

namespace discobench::rtps {
namespace {

enum Parameter : std::uint16_t {
  pid_sentinel = 0x01,
  pid_lease = 0x02,
  pid_topic = 0x05,
  pid_type = 0x07,
  pid_domain = 0x0f,
  pid_domain_tag = 0x4014,
  pid_vendor = 0x16,
  pid_reliability = 0x1a,
  pid_liveliness = 0x1b,
  pid_durability = 0x1d,
  pid_ownership = 0x1f,
  pid_presentation = 0x21,
  pid_deadline = 0x23,
  pid_destination_order = 0x25,
  pid_latency_budget = 0x27,
  pid_partitions = 0x29,
  pid_user_data = 0x2c,
  pid_discovery_unicast = 0x32,
  pid_participant = 0x50,
  pid_built_in_endpoints = 0x58,
  pid_properties = 0x59,
  pid_endpoint = 0x5a,
  pid_name = 0x62,
  pid_type_id = 0x69,
  pid_type_object = 0x72,
  pid_representations = 0x73,
  pid_type_consistency = 0x74,
  pid_type_information = 0x75,
  pid_identity = 0x1001,
  pid_release = 0x8000,             // Of eProsima and of RTI
  pid_no_positive_acks = 0x8005,    // Likewise
  pid_packed_type_object = 0x8021,  // Of RTI
};

/// Calls `visit` with each parameter's id and value. False unless the list ends as it should.
template <typename Visit>
bool for_each_parameter(Bytes payload, Visit visit) {
  const std::uint32_t encoding = Fields{payload}.u16(0);
  if (encoding != 2 && encoding != 3) {
    return false;
  }
  for (Fields rest = Fields{payload, encoding == 3}.part(4); rest.bytes.size() >= 4;
       rest = rest.part(4 + rest.u16(2))) {
    if (rest.u16(0) == pid_sentinel) {
      return true;
    }
    visit(rest.u16(0), rest.part(4, rest.u16(2)));
  }
  return false;
}

/// Moves `value` on past it.
std::string take_string(Fields& value) {
  const std::size_t size = value.u32(0);
  const Bytes text = value.part(4, size).bytes;
  value = value.part(4 + ((size + 3) / 4 * 4));
  return {text.begin(), std::ranges::find(text, 0)};
}

/// Of a sequence whose elements each have `each` strings.
std::vector<std::string> strings_in(const Fields& value, std::size_t each) {
  std::vector<std::string> strings;
  for (Fields rest = value.part(4); strings.size() < each * value.u32(0) && !rest.bytes.empty();) {
    strings.push_back(take_string(rest));
  }
  return strings;
}

double seconds_in(const Fields& value) {
  return value.u32(0) >= 0x7fff'ffff ? forever : value.u32(0) + (value.u32(4) * 0x1p-32);
}

Guid guid_in(Bytes value) {
  return {Fields{value}.prefix(0), Fields{value}.u32(12)};
}

void add_locator(const Fields& value, ParticipantAnnouncement& participant) {
  constexpr std::uint32_t udp4 = 1;
  constexpr std::uint32_t udp6 = 2;
  constexpr std::uint32_t shared_memory = 16;
  const std::uint32_t kind = value.u32(0);
  const Address address = address_of((kind == udp4 ? value.part(20, 4) : value.part(8, 16)).bytes);
  if (kind == udp4 || kind == udp6) {
    participant.unicast.push_back({address, value.u32(4)});
  } else if (kind == shared_memory) {
    participant.shared_memory = address;
  }
}

std::uint32_t representations_in(const Fields& value, bool writer) {
  std::uint32_t bits = 0;
  for (std::size_t place = 0; place < std::min(value.u32(0), writer ? 1U : 32U); ++place) {
    bits |= 1U << (value.u16(4 + (2 * place)) % 32);
  }
  return std::max(bits, 1U);
}

void add_policy(std::uint32_t id, const Fields& value, Policies& policies) {
  switch (id) {
    case pid_reliability:
      policies.reliable = value.u32(0) >= 2;
      break;
    case pid_durability:
      policies.durability = value.u32(0);
      break;
    case pid_liveliness:
      policies.liveliness = value.u32(0);
      policies.liveliness_lease_s = seconds_in(value.part(4));
      break;
    case pid_deadline:
      policies.deadline_s = seconds_in(value);
      break;
    case pid_latency_budget:
      policies.latency_budget_s = seconds_in(value);
      break;
    case pid_ownership:
      policies.ownership = value.u32(0);
      break;
    case pid_destination_order:
      policies.destination_order = value.u32(0);
      break;
    case pid_presentation:
      policies.presentation = value.u32(0);
      policies.coherent_access = value.number(4, 1) != 0;
      policies.ordered_access = value.number(5, 1) != 0;
      break;
    case pid_no_positive_acks:
      policies.without_positive_acks = value.number(0, 1) != 0;
      break;
    case pid_representations:
      policies.representations = representations_in(value, policies.writer);
      break;
    case pid_partitions:
      policies.partitions = strings_in(value, 1);
      policies.names_partitions = !policies.partitions.empty();
      policies.partitions.resize(std::max<std::size_t>(1, policies.partitions.size()));
      break;
    default:
      break;
  }
}

std::uint64_t digest(Bytes bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()}) | 1U;
}

/// A mutable structure of XCDR2, whose two members each begin with a type's hash (DDS-XTypes 1.3, 7.6.3.2).
void add_type_information(const Fields& value, Type& type) {
  constexpr std::uint32_t minimal_kind = 0xf1;
  constexpr std::uint32_t complete_kind = 0xf2;
  for (Fields rest = value.part(4, value.u32(0)); rest.bytes.size() >= 8;
       rest = rest.part(8 + std::size_t{rest.u32(4)})) {
    const std::uint32_t member = rest.u32(0) & 0x0fff'ffffU;
    const bool shares_length = (rest.u32(0) >> 28U & 7U) == 5;  // The member's own first word is its length
    const Fields identifier = rest.part(shares_length ? 12 : 16, 15);
    if (member == 0x1001 && identifier.number(0, 1) == minimal_kind) {
      type.minimal = digest(identifier.bytes);
    } else if (member == 0x1002 && identifier.number(0, 1) == complete_kind) {
      type.complete = digest(identifier.bytes);
    }
  }
  if (type.minimal == 0 && type.complete == 0) {
    type.opaque = mix(type.opaque + digest(value.bytes));
  }
}

}  // namespace

Address address_of(Bytes ipv4_or_ipv6) {
  Address address{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  std::ranges::copy_backward(Fields{ipv4_or_ipv6}.part(0, address.size()).bytes, address.end());
  return address;
}

std::optional<std::size_t> announcer_of(std::uint32_t writer) {
  constexpr std::array<std::uint32_t, announcers> writers{0x000003c2, 0x000004c2, 0xff0003c2, 0xff0004c2};
  const auto place = static_cast<std::size_t>(std::ranges::find(writers, writer) - writers.begin());
  return place < announcers ? std::optional(place) : std::nullopt;
}

std::optional<Guid> key_of(const Data& data) {
  std::optional<Guid> key;
  for_each_parameter(data.payload, [&](std::uint32_t id, const Fields& value) {
    if (id == pid_endpoint || (id == pid_participant && !key)) {
      key = guid_in(value.bytes);
    }
  });
  return key || data.key_hash.empty() ? key : guid_in(data.key_hash);
}

std::optional<ParticipantAnnouncement> participant_in(Bytes payload) {
  ParticipantAnnouncement participant;
  const bool whole = for_each_parameter(payload, [&](std::uint32_t id, Fields value) {
    if (id == pid_participant) {
      participant.prefix = value.prefix(0);
    } else if (id == pid_vendor) {
      participant.vendor = Fields{value.bytes}.u16(0);
    } else if (id == pid_release && value.bytes.size() >= 2) {
      participant.release = {value.bytes[0], value.bytes[1]};
    } else if (id == pid_domain) {
      participant.domain = value.u32(0);
    } else if (id == pid_domain_tag) {
      participant.domain_tag = take_string(value);
    } else if (id == pid_lease) {
      participant.lease_s = seconds_in(value);
    } else if (id == pid_name) {
      participant.name = take_string(value);
    } else if (id == pid_discovery_unicast) {
      add_locator(value, participant);
    } else if (id == pid_built_in_endpoints) {
      participant.detects_endpoints = (value.u32(0) & 0x28U) != 0;
    } else if (id == pid_identity) {
      participant.secure = true;
    } else if (id == pid_properties) {
      const std::vector<std::string> strings = strings_in(value, 2);
      for (std::size_t place = 1; place < strings.size(); place += 2) {
        participant.properties[strings[place - 1]] = strings[place];
      }
    }
  });
  return whole && participant.prefix != Prefix{} ? std::optional(std::move(participant)) : std::nullopt;
}

std::string_view topic_in(Bytes payload) {
  std::string_view topic;
  for_each_parameter(payload, [&](std::uint32_t id, const Fields& value) {
    if (id == pid_topic) {
      const Bytes text = value.part(4, value.u32(0)).bytes;
      topic = {reinterpret_cast<const char*>(text.data()), text.size()};
    }
  });
  return topic.substr(0, topic.find('\0'));
}

std::optional<EndpointAnnouncement> endpoint_in(Bytes payload, std::size_t announcer) {
  EndpointAnnouncement endpoint;
  endpoint.policies.writer = endpoint.policies.reliable = announcer % 2 == 0;
  std::optional<std::uint32_t> vendor;
  const bool whole = for_each_parameter(payload, [&](std::uint32_t id, Fields value) {
    if (id == pid_endpoint) {
      endpoint.guid = guid_in(value.bytes);
    } else if (id == pid_topic) {
      endpoint.topic = take_string(value);
    } else if (id == pid_type) {
      endpoint.type.name = take_string(value);
    } else if (id == pid_type_information) {
      add_type_information(value, endpoint.type);
    } else if (id == pid_type_id || id == pid_type_object || id == pid_packed_type_object) {
      endpoint.type.opaque = mix(endpoint.type.opaque + digest(value.bytes));
    } else if (id == pid_type_consistency) {
      endpoint.type.coerces = value.u16(0) != 0;
      endpoint.type.needs_description = value.number(6, 1) != 0;
    } else if (id == pid_vendor) {
      vendor = Fields{value.bytes}.u16(0);
    } else if (id == pid_user_data) {
      const Bytes data = value.part(4, value.u32(0)).bytes;
      endpoint.user_data_size = data.size();
      endpoint.has_type_hash = !std::ranges::search(data, std::string_view("typehash=")).empty();
    } else {
      add_policy(id, value, endpoint.policies);
    }
  });
  Policies& policies = endpoint.policies;
  policies.library = library_of(vendor.value_or(Fields{endpoint.guid.prefix}.u16(0)));
  policies.without_positive_acks = policies.without_positive_acks && policies.library == Library::fast_dds;
  const std::uint32_t kind = endpoint.guid.entity & 0x3fU;
  policies.keyed = kind == 0x02 || kind == 0x07;
  return whole && endpoint.guid.prefix != Prefix{} && !endpoint.topic.empty()
             ? std::optional(std::move(endpoint))
             : std::nullopt;
}

}  // namespace discobench::rtps
