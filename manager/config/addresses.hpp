// The user's addresses, as --address gives them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace discobench {

struct UserAddress {
  std::string host;        // A number or a name
  std::uint32_t port = 0;  // 0 for the usual one

  bool operator==(const UserAddress&) const = default;
};

/// By role, in the order in which they were given.
using UserAddresses = std::map<std::string, std::vector<UserAddress>>;

/// Each is ROLE=ADDRESS, or a list of those with commas. Throws bad input for what is no address.
UserAddresses read_addresses(const std::vector<std::string>& flags, bool ipv6);

}  // namespace discobench
