// An Ethernet frame on its way between the local lab's hosts, which go by their places.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/units.hpp"

namespace discobench {

struct Frame {
  std::uint32_t from = 0;
  std::optional<std::uint32_t> to;  // Nothing for multicast
  Clock::time_point sent;
  std::string bytes;
  std::optional<std::uint16_t> port;  // Of the UDP socket that it is charged to
};

using SharedFrame = std::shared_ptr<const Frame>;

}  // namespace discobench
