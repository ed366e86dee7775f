// Which key to blame for a point that is too large.
#pragma once

#include <cstdint>
#include <string>

#include "proto/campaign.pb.h"

namespace discobench {

/// The participants or the robots that one key or one step of the scenario brings.
struct Crowd {
  std::string key;  // As PointRequest::origins has it
  std::uint64_t count = 0;
  bool of_robots = false;

  [[nodiscard]] const char* noun() const { return of_robots ? "robots" : "participants"; }
};

Crowd largest_crowd(const v1::Settings& settings);

}  // namespace discobench
