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

/// Whether two hosts of different architectures have the same release of a test application's library, which
/// is as alike as they can be.
inline bool is_port(const v1::Host& one, const v1::Host& other, const std::string& testapp) {
  const auto release_on = [&](const v1::Host& host) {
    const v1::Library& library = host.testapps().at(testapp).library();
    return std::pair(library.version(), library.openssl_version());
  };
  return architecture_in(one.kernel()) != architecture_in(other.kernel()) &&
         one.testapps().contains(testapp) && other.testapps().contains(testapp) &&
         release_on(one) == release_on(other);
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
