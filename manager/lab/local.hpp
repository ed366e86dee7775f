// The labs on this machine. discobench-lab, in namespaces/, builds the namespaces.
#pragma once

#include <memory>

#include "manager/lab/lab.hpp"

namespace discobench {

class NamespacesForbidden : public Error {
 public:
  using Error::Error;
};

/// Hosts that are network namespaces on a bridge with no way out.
std::unique_ptr<Lab> open_local_lab(unsigned hosts, const LabOptions& options);

/// One host, which is this machine's loopback interface.
std::unique_ptr<Lab> open_loopback_lab(const LabOptions& options);

}  // namespace discobench
