// What files and interfaces give.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "common/packet.hpp"

namespace discobench::captures {

inline constexpr std::int64_t second_ns = 1'000'000'000;
inline constexpr std::int64_t never = INT64_MAX;
/// Later times are taken to be this, so that sums of two fit.
inline constexpr std::int64_t latest_s = 4'600'000'000;

struct Frame {
  std::int64_t at_ns = 0;  // Since 1970
  LinkType link = LinkType::none;
  std::size_t source = 0;       // Differs between files that overlap in time
  std::uint32_t interface = 0;  // Within a pcapng file
  std::span<const std::uint8_t> bytes;
  bool after_all_others = false;  // It is the first of a file that overlaps with no earlier one
};

/// For a link type's number in a file, or in libpcap. Nothing if such frames cannot be read.
std::optional<LinkType> link_type_of(int number);

}  // namespace discobench::captures
