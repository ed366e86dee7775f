// A Fast DDS XML profile, made safe and fit for the lab before the library reads it.
#pragma once

#include "proto/participant.pb.h"
#include "testapp/core/qos_file.hpp"

namespace discobench::fastdds {

/// What the file said about discovery, in the elements that are taken out of it.
struct FileDiscovery {
  v1::Discovery mode = v1::DISCOVERY_MULTICAST;
  bool super_client = false;
};

/// Takes out what belongs to the user's own network or could reach outside the run's folder.
/// Throws bad input for what cannot be left out without changing what is measured.
FileDiscovery adapt_profile(QosFile& file);

}  // namespace discobench::fastdds
