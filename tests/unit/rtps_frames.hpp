// RTPS by hand, as frames of a capture.
#pragma once

#include <cmath>

#include "monitor/captures/frames/frame.hpp"
#include "tests/unit/rtps_messages.hpp"

namespace discobench::by_hand {

inline constexpr std::int64_t first_frame_ns = 1'000'000 * captures::second_ns;

inline std::int64_t instant(double seconds) {
  return first_frame_ns + std::llround(seconds * captures::second_ns);
}

/// Gives a capture or a watch a datagram from 192.0.2.`who`, to the group or to 192.0.2.`whom`.
template <typename Listener>
void send(Listener& listener, double at_s, std::uint8_t who, const Octets& submessages,
          std::uint8_t whom = 0) {
  const auto size = [](std::size_t bytes) {
    return Octets{static_cast<std::uint8_t>(bytes >> 8U), static_cast<std::uint8_t>(bytes)};
  };
  const Octets payload = from(who, submessages);
  const Octets packet = joined({{0x45, 0},
                                size(28 + payload.size()),
                                {0, 0, 0, 0, 1, 17, 0, 0, 192, 0, 2, who},
                                whom == 0 ? Octets{239, 255, 0, 1} : Octets{192, 0, 2, whom},
                                size(7410),
                                size(7400),
                                size(8 + payload.size()),
                                {0, 0},
                                payload});
  listener.add({.at_ns = instant(at_s), .link = LinkType::none, .source = 1, .bytes = packet});
}

inline Octets to(std::uint8_t whom, const Octets& submessages) {
  return joined({part(0x0e, 0, {prefix(whom)}), submessages});
}

}  // namespace discobench::by_hand
