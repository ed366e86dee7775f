#include "manager/points/values/distros.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/ros.hpp"

namespace discobench {

bool has_distro(const v1::Settings& point, v1::RosDistro distro) {
  return point.ros_distro() == distro ||
         std::ranges::count(point.groups(), distro, &v1::Settings::ros_distro) > 0;
}

v1::Library library_of_distro(const std::string& vendor, v1::RosDistro distro) {
  v1::Library library;
  library.set_vendor(vendor);
  if (const auto* const known = std::ranges::find(distros, distro, &Distro::distro); known != distros.end()) {
    library.set_version(vendor == "Fast DDS" ? known->fastdds
                                             : (vendor == "Cyclone DDS" ? known->cyclonedds : ""));
  }
  return library;
}

DistroProgram program_of_distro(const std::string& middleware, v1::RosDistro distro,
                                std::span<const v1::Host* const> hosts) {
  const v1::Library wanted =
      library_of_distro(hosts.front()->testapps().at(middleware).library().vendor(), distro);
  if (wanted.version().empty()) {
    return {middleware};
  }
  const auto first_without = [&](const std::string& program) {
    return std::ranges::find_if(hosts, [&](const v1::Host* host) {
      const auto found = host->testapps().find(program);
      return found == host->testapps().end() ||
             !found->second.library().version().starts_with(wanted.version() + ".");
    });
  };
  const std::string of_distro = middleware + "-" + spelling(distro);
  for (const std::string& program : {middleware, of_distro}) {
    if (first_without(program) == hosts.end()) {
      return {program};
    }
  }
  const v1::Host& lacking =
      **first_without(hosts.front()->testapps().contains(of_distro) ? of_distro : middleware);
  return {middleware,
          fmt::format(
              "ROS 2 {} has {} {}, which {} lacks: {}", spelling(distro), wanted.vendor(), wanted.version(),
              lacking.name(),
              middleware == "fastdds"
                  ? fmt::format("`scripts/setup --ros {}` gets it{}", spelling(distro),
                                distro == v1::ROS_DISTRO_HUMBLE ? " from your installation" : "")
                  : fmt::format("build {} against that release, as docs/middleware.md says", middleware))};
}

}  // namespace discobench
