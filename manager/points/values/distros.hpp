// The key `ros_distro`: which of the lab's test applications has that distro's release of a library.
#pragma once

#include <span>
#include <string>

#include "proto/results.pb.h"

namespace discobench {

/// Whether the point's own participants, or a group's, are of this distro.
bool has_distro(const v1::Settings& point, v1::RosDistro distro);

/// The version has no third number. It is empty if any release serves.
v1::Library library_of_distro(const std::string& vendor, v1::RosDistro distro);

struct DistroProgram {
  std::string name;
  std::string
      absent;  // If a host lacks the release: why, and how to get it. `name` is then the middleware's own
};

/// The middleware's own program if it has that release on all these hosts, or else MIDDLEWARE-DISTRO. The
/// first host must have the middleware.
DistroProgram program_of_distro(const std::string& middleware, v1::RosDistro distro,
                                std::span<const v1::Host* const> hosts);

}  // namespace discobench
