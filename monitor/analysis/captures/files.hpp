// From capture files to frames.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/packet.hpp"
#include "common/schema/notice.hpp"

namespace discobench::captures {

inline constexpr std::int64_t second_ns = 1'000'000'000;

struct Frame {
  std::int64_t at_ns = 0;  // Since 1970
  LinkType link = LinkType::none;
  std::size_t source = 0;  // Differs between files that overlap in time
  std::span<const std::uint8_t> bytes;
  bool after_all_others = false;  // It is the first of a file that overlaps with no earlier one
};

/// Gives the frames of all files in the order of their times, and then what was wrong with the files. Throws
/// bad input for one that is no capture. `-` is standard input.
Notices read_frames(const std::vector<std::string>& files, const std::function<void(const Frame&)>& take);

}  // namespace discobench::captures
