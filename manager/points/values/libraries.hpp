// What the lab's test applications make of a point's QoS and keys.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include "manager/campaign/request.hpp"
#include "manager/security/level.hpp"

namespace discobench {

/// Asks a test application, by name, what a configuration comes to.
using Resolver = std::function<v1::Resolution(const std::string&, const v1::Configuration&)>;

/// A test application, a configuration, and what the one made of the other. Many points share one.
struct Resolved {
  std::string middleware;  // The name of the program, which `ros_distro` may have chosen
  v1::Configuration configuration;
  v1::Resolution resolution;
  /// Unless this is empty, the lab lacks the distro's release, and the program serves only to make a plan.
  std::string release_absent;
};

/// Copies each field of Tuning, set or not, between a Tuning and a Settings, either way.
void copy_tuning(const google::protobuf::Message& from, google::protobuf::Message& to);

/// With a stand-in for each middleware that the build may leave out, where a host lacks it.
std::vector<v1::Host> with_absent_middlewares(std::vector<v1::Host> hosts);

class Libraries {
 public:
  Libraries(std::span<const v1::Host> hosts, const Resolver& resolver) : hosts_(hosts), resolver_(resolver) {}

  /// `request` is that of one of the point's groups. Also fills in `qos`, and spells that and `middleware` as
  /// results have them. Throws bad input, also if one of the group's hosts lacks the test application.
  std::shared_ptr<const Resolved> resolve(PointRequest& request, const v1::Settings& point,
                                          std::uint32_t group, const SecurityLevel& security);

  /// About the builds that those resolved so far have loaded.
  [[nodiscard]] std::vector<v1::Notice> warnings() const;

 private:
  [[nodiscard]] std::string middleware_name(const PointRequest& request, HostRange used) const;

  std::span<const v1::Host> hosts_;
  const Resolver& resolver_;
  std::set<std::string> middlewares_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Resolved>> resolved_;
};

}  // namespace discobench
