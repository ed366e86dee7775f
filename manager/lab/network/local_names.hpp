// What the manager and discobench-lab both know of the local lab. Hosts are numbered from 1.
#pragma once

#include <fmt/format.h>
#include <string>

namespace discobench {

/// discobench-lab's exit status when it may not make namespaces.
inline constexpr int namespaces_forbidden_status = 77;
/// Where discobench-lab mounts a file system that only the lab sees, and that ends with it.
inline constexpr const char* lab_folder = "/dev/shm";

inline std::string local_host_name(unsigned number) {
  return "host" + std::to_string(number);
}

/// Where discobench-lab writes its answers. The requests come on its standard input.
inline constexpr int lab_answers_fd = 3;

// 198.18.0.0/15 and 2001:2::/48 are set aside for benchmarks (RFC 2544, RFC 5180).
// The site has the first half of the former, in networks of 512. A host is in the first of those until it
// moves.
inline std::string local_address4(unsigned host, unsigned moves = 0) {
  const unsigned network = moves == 0 ? 0 : 1 + ((moves - 1) % 127);
  return fmt::format("198.18.{}.{}", (2 * network) + ((host - 1) / 250), 1 + ((host - 1) % 250));
}
inline std::string local_address6(unsigned host) {
  return fmt::format("2001:2::{}", host);
}

}  // namespace discobench
