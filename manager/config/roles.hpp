// A point's processes, sorted into the few that need different files.
#pragma once

#include <string>
#include <vector>

#include "manager/config/addresses.hpp"
#include "manager/config/stored_point.hpp"
#include "manager/points/values/libraries.hpp"

namespace discobench {

struct Role {
  std::string name;                // Safe as a folder's
  std::vector<std::string> hosts;  // In words, as "robot 3"
  std::uint32_t domain = 0;
  bool is_ros = false;
  v1::Resolution::Deployed deployed;
  std::string address;  // The user's, if it has one host, and that is a server's or a hub's
};

/// The test applications write the files, from the plan that ran and the user's addresses. Throws bad input,
/// naming the role, if those are too few or too many.
std::vector<Role> roles_of(const StoredPoint& point, const UserAddresses& addresses,
                           const Resolver& resolver);

}  // namespace discobench
