// RTPS by hand, in little-endian order.
#pragma once

#include <string>
#include <vector>

#include "common/rtps/rtps.hpp"

namespace discobench::by_hand {

using Octets = std::vector<std::uint8_t>;

inline constexpr std::uint32_t participants = 0x000100c2;
inline constexpr std::uint32_t publications = 0x000003c2;
inline constexpr std::uint32_t subscriptions = 0x000004c2;

inline Octets joined(const std::vector<Octets>& parts) {
  Octets all;
  for (const Octets& part : parts) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

inline Octets word(std::size_t value, std::size_t size = 4) {
  Octets bytes;
  for (; bytes.size() < size; value >>= 8U) {
    bytes.push_back(static_cast<std::uint8_t>(value));
  }
  return bytes;
}

inline Octets entity(std::uint32_t id) {
  const Octets bytes = word(id);
  return {bytes.rbegin(), bytes.rend()};
}

inline Octets prefix(std::uint8_t who) {
  return Octets(12, who);  // NOLINT(modernize-return-braced-init-list)
}

inline std::uint64_t name(std::uint8_t who) {
  return rtps::prefix_hash(prefix(who).data());
}

inline Octets text(const std::string& letters) {
  Octets bytes = joined({word(letters.size() + 1), {letters.begin(), letters.end()}, {0}});
  bytes.resize((bytes.size() + 3) / 4 * 4);
  return bytes;
}

inline Octets parameter(std::uint16_t id, const Octets& value) {
  return joined({word(id, 2), word(value.size(), 2), value});
}

inline Octets parameters(const std::vector<Octets>& all) {
  return joined({{0, 3, 0, 0}, joined(all), word(1)});
}

inline Octets part(std::uint8_t id, std::uint8_t flags, const std::vector<Octets>& fields) {
  return joined(
      {{id, static_cast<std::uint8_t>(flags | 1U)}, word(joined(fields).size(), 2), joined(fields)});
}

inline Octets sample(std::uint32_t writer, std::size_t number, const Octets& payload) {
  return part(0x15, 4, {word(16U << 16U), entity(0), entity(writer), word(0), word(number), payload});
}

inline Octets hello(std::uint8_t who, std::size_t lease_s) {
  return sample(
      participants, 1,
      parameters({parameter(0x50, joined({prefix(who), entity(0x1c1)})), parameter(0x02, word(lease_s, 8))}));
}

inline Octets goodbye() {
  return part(0x15, 2,
              {word(16U << 16U), entity(0), entity(participants), word(0), word(2),
               parameter(0x71, entity(3)), word(1)});
}

inline Octets endpoint(std::uint8_t who, std::uint32_t number, const std::string& topic,
                       const Octets& more = {}) {
  return parameters({parameter(0x5a, joined({prefix(who), entity(number << 8U)})),
                     parameter(0x05, text(topic)), parameter(0x07, text("T")), more});
}

inline Octets heartbeat(std::uint32_t writer, std::size_t last) {
  return part(0x07, 0, {entity(0), entity(writer), word(0), word(1), word(0), word(last), word(1)});
}

/// To `whom`: it has all before `next`, and asks for that one if it `lacks` it.
inline Octets acknack(std::uint8_t whom, std::uint32_t writer, std::size_t next, bool lacks = false) {
  return joined({part(0x0e, 0, {prefix(whom)}), part(0x06, 0,
                                                     {entity(0), entity(writer), word(0), word(next), word(1),
                                                      word(lacks ? 1U << 31U : 0), word(1)})});
}

inline Octets from(std::uint8_t who, const Octets& submessages) {
  return joined({{'R', 'T', 'P', 'S', 2, 3, 1, 1}, prefix(who), submessages});
}

}  // namespace discobench::by_hand
