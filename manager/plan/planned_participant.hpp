// One participant of a plan, with all that its test application need not be told.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/units.hpp"
#include "proto/results.pb.h"

namespace discobench {

struct PlannedParticipant {
  v1::Participant participant;
  std::uint32_t host = 0;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::uint32_t process = 0;  // Its place in Plan::processes
  std::uint32_t domain = 0;   // Its place in Plan::domains
  std::uint32_t group = 0;
  std::uint32_t robot = 0;  // From 1, through all domains, if a topology gave it
  std::string node;
  std::string computer;              // Of its robot, if the topology names any
  std::uint32_t computer_place = 0;  // As PlannedHost::computer
  bool launches = false;             // It stands for all that a launcher will start
  bool is_in_fleets_domain = true;   // And not in one of its robot's own

  std::uint32_t phase = 0;         // The one that starts it
  Clock::duration start_offset{};  // From when the first of that phase's start
  std::uint32_t last_phase = 0;    // The one that ends it, or cuts it off for good; 0 if none does
  /// For each endpoint: the most that it has in any phase.
  std::vector<std::uint32_t> most_matches;

  [[nodiscard]] bool is_there_after(std::uint32_t place) const {
    return phase <= place && (last_phase == 0 || last_phase > place);
  }
};

}  // namespace discobench
