// What the endpoints in a Zenoh file imply.
#pragma once

#include <string>

#include "testapp/core/addresses.hpp"

namespace discobench::zenoh {

/// The hosts of a list of endpoints, which is JSON as Zenoh writes it: one list, or one for each mode.
PeerList hosts_in(const std::string& endpoints, const std::string& mode);

}  // namespace discobench::zenoh
