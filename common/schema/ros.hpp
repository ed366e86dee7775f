// The releases of ROS 2 that `ros_distro` knows.
#pragma once

#include <array>

#include "proto/participant.pb.h"

namespace discobench {

/// With the libraries' releases that it has, by REP 2000.
struct Distro {
  v1::RosDistro distro;  // The test application MIDDLEWARE-DISTRO is built against its release
  const char* fastdds;
  const char* cyclonedds;
};

inline constexpr std::array distros{Distro{v1::ROS_DISTRO_HUMBLE, "2.6", "0.10"},
                                    Distro{v1::ROS_DISTRO_JAZZY, "2.14", "0.10"},
                                    Distro{v1::ROS_DISTRO_KILTED, "3.2", "0.10"}};

}  // namespace discobench
