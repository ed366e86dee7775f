// Which UDP and TCP ports a process holds, as /proc shows them.
#pragma once

#include <sys/types.h>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace discobench {

/// The sockets of this network namespace, as they are when it is made.
class PortTable {
 public:
  PortTable();

  /// As `port_key` numbers them.
  [[nodiscard]] std::vector<std::uint32_t> ports_of(pid_t process) const;

 private:
  std::map<std::string, std::uint32_t> ports_;  // By what a descriptor of the socket links to
};

}  // namespace discobench
