// The environment variables that a campaign's programs were given.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "proto/results.pb.h"

namespace discobench {

/// By program and name: the hashes of its values on the hosts, and an empty one if some host lacks it.
std::map<std::pair<std::string, std::string>, std::set<std::string>> variables_of(
    const v1::Campaign& campaign);

}  // namespace discobench
