// A point's hosts: those on the site's network, and after them the further computers of each robot.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proto/campaign.pb.h"
#include "proto/network.pb.h"

namespace discobench {

struct PlannedHost {
  std::uint32_t group = 0;   // Whose it is
  std::uint32_t uplink = 0;  // Its robot's host on the site, or itself
  // Of a robot with several computers.
  std::uint32_t network = 0;      // From 1
  std::uint32_t computer = 0;     // 0 for the uplink
  std::uint32_t first_inner = 0;  // The host of computer 1, which the others follow
  bool routed = false;

  bool nat = false;
  bool moves = false;  // A step gives it another address

  [[nodiscard]] bool is_inner() const { return computer > 0; }
  /// Empty without a robot's network. Robots are copies, so unless they are routed all have the same ones.
  [[nodiscard]] std::string wired_address() const;
};

using Site = std::vector<PlannedHost>;

Site site_of(const v1::Settings& settings);

v1::Wiring wiring_of(const Site& site);

/// `usual_address` is the one that the lab gives it.
v1::Attachment attachment_of(const PlannedHost& host, const std::string& usual_address);

}  // namespace discobench
