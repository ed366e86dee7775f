#pragma once

#include <optional>
#include <string>

#include "common/file.hpp"

namespace discobench {

/// Keeps a second agent, of any user, from serving another manager on the same host. The lock and its
/// holder are the names of two abstract sockets: they belong to the network namespace, as the DDS ports
/// do, and end with the process. Neither listens, so nobody can connect to them.
class HostLock {
 public:
  /// Nothing if it is taken.
  static std::optional<HostLock> take(const std::string& holder);
  /// Who has it; empty if nobody says so.
  static std::string holder();

 private:
  Descriptor lock_;
  Descriptor label_;
};

}  // namespace discobench
