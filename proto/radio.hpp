// How long things take on the air: IEEE 802.11-2020, for best-effort traffic at 5 GHz. Times are in
// microseconds.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "proto/campaign.pb.h"

namespace discobench::radio {

inline constexpr double slot_us = 9;
inline constexpr double short_space_us = 16;
inline constexpr double symbol_us = 4;
inline constexpr double plain_preamble_us = 20;
inline constexpr double long_preamble_us = 192;  // Of 802.11b's rates
inline constexpr double acknowledgement_us = 28;
inline constexpr double block_acknowledgement_us = 32;
inline constexpr double request_us = 32;
inline constexpr std::int64_t slots_until_given_up =
    5;  // On an answer: the short space, a slot and a preamble
inline constexpr std::int64_t least_window = 15;
inline constexpr std::int64_t greatest_window = 1023;
inline constexpr std::size_t most_frames_at_once = 64;
inline constexpr std::size_t most_bytes_at_once = 65535;
inline constexpr double longest_transmission_us = 5484;

struct Standard {
  double slots_of_space;  // Before the backoff, after the short space
  double preamble_us;
  std::size_t header_bytes;  // Around an IP packet
  bool aggregates;
  unsigned most_failures;  // Drivers repeat an aggregate's frames more often than the radio does a single one
};

inline Standard standard_of(v1::Wifi wifi) {
  return wifi == v1::WIFI_A ? Standard{2, plain_preamble_us, 36, false, 7}
                            : Standard{3, wifi == v1::WIFI_N ? 36.0 : 44.0, 42, true, 30};
}

inline double symbols_us(std::size_t bytes, double megabits) {
  constexpr double service_and_tail_bits = 22;
  return symbol_us *
         std::ceil(((8 * static_cast<double>(bytes)) + service_and_tail_bits) / megabits / symbol_us);
}

inline double data_us(const Standard& standard, std::size_t bytes, double megabits) {
  return standard.preamble_us + symbols_us(bytes, megabits);
}

/// Whether so many frames, of so many bytes together, may go in one transmission. There are several.
inline bool go_together(const Standard& standard, std::size_t frames, std::size_t bytes, double megabits) {
  return standard.aggregates && frames <= most_frames_at_once && bytes <= most_bytes_at_once &&
         data_us(standard, bytes, megabits) <= longest_transmission_us;
}

inline double answer_us(std::size_t frames) {
  return short_space_us + (frames > 1 ? block_acknowledgement_us : acknowledgement_us);
}

/// The packets of this size that a lone sender gets over one hop in a second, at that rate of the radio.
inline double most_packets_per_s(v1::Wifi wifi, double megabits, std::size_t packet_bytes) {
  const Standard standard = standard_of(wifi);
  const std::size_t each = packet_bytes + standard.header_bytes;
  std::size_t frames = 1;
  while (go_together(standard, frames + 1, (frames + 1) * each, megabits)) {
    ++frames;
  }
  const double waits_us = short_space_us + ((standard.slots_of_space + (least_window / 2.0)) * slot_us);
  return 1e6 * static_cast<double>(frames) /
         (waits_us + data_us(standard, frames * each, megabits) + answer_us(frames));
}

}  // namespace discobench::radio
