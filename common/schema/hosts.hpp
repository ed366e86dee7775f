// What a stored host says of itself, in words.
#pragma once

#include <set>
#include <string>

#include "common/text.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Of what `uname -sm` or `uname -srm` prints: "x86_64", "aarch64".
inline std::string architecture_in(const std::string& uname) {
  return uname.substr(uname.rfind(' ') + 1);
}

/// "cyclonedds 0.10.2, fastdds 2.9.1".
inline std::string middlewares_of(const v1::Host& host) {
  std::set<std::string> libraries;
  for (const auto& [name, description] : host.testapps()) {
    libraries.insert(name + " " + description.library().version());
  }
  return join({libraries.begin(), libraries.end()}, ", ");
}

}  // namespace discobench
