// Labs on this machine. discobench-lab, in namespaces/, builds the namespaces.
#pragma once

#include "common/error.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

inline constexpr unsigned max_local_hosts = 250;

/// discobench-lab's exit status when it may not make namespaces.
inline constexpr int namespaces_forbidden_status = 77;
/// Where discobench-lab mounts a file system that only the lab sees, and that ends with it.
inline constexpr const char* lab_folder = "/dev/shm";

inline std::string local_host_name(unsigned number) {
  return "host" + std::to_string(number);
}

class NamespacesForbidden : public Error {
 public:
  using Error::Error;
};

/// Hosts that are network namespaces on a bridge with no way out.
std::unique_ptr<Lab> open_local_lab(unsigned hosts, const LabOptions& options);

/// One host, which is this machine's loopback interface.
std::unique_ptr<Lab> open_loopback_lab(const LabOptions& options);

}  // namespace discobench
