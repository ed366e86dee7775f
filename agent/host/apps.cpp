#include "agent/host/apps.hpp"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>

#include "agent/host/secrets.hpp"
#include "common/file.hpp"
#include "common/program/app_options.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "proto/counters.hpp"

namespace discobench {

namespace {

std::string command_hash(const std::string& command) {
  return short_hash(command, "--app");
}

}  // namespace

std::vector<std::string> middleware_variables(std::vector<std::string> variables) {
  constexpr std::array prefixes{
      "ROS_",    "ROS2_", "RMW_",  "RCL_",  "RCUTILS_", "FASTRTPS_", "SKIP_DEFAULT_XML",
      "CONNEXT", "RTI_",  "OSPL_", "ZENOH_"};
  std::erase_if(variables, [&](const std::string& variable) {
    const std::string name = variable.substr(0, variable.find('='));
    return name == "ROS_DOMAIN_ID" ||  // The run replaces it
           (name.find("DDS") == std::string::npos &&
            std::ranges::none_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); }));
  });
  return variables;
}

v1::Description describe_app(const std::string& command) {
  const std::filesystem::path program = read_app_command(command).program;
  // So that results tell one build or command from another. Only the short hash of the command goes into it.
  const std::string identity = command_hash(command) + read_if_present(program);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(identity.data()), identity.size(), digest.data());
  v1::Description description;
  v1::Library& library = *description.mutable_library();
  library.set_vendor(printable(program.filename().string()));
  library.set_build_id(fmt::format("{:02x}", fmt::join(digest, "")));
  library.set_version("app-" + library.build_id().substr(0, 8));
  description.set_protocol_version(testapp_protocol_version);
  description.set_release(version());
  description.set_by_wire(true);
  description.set_app(true);
  return description;
}

v1::Resolution resolve_app(const std::string& command, const v1::Configuration& configuration) {
  v1::Resolution resolution;
  if (configuration.protection() != v1::PROTECTION_NONE) {
    resolution.set_unsupported("a pre-shared key needs room in each datagram, which an app does not leave");
  }
  // It only decides which address the program is told.
  const bool ipv6 = configuration.tuning().transport() == v1::TRANSPORT_UDP6;
  resolution.mutable_in_force()->set_transport(ipv6 ? v1::TRANSPORT_UDP6 : v1::TRANSPORT_UDP4);
  if (const v1::Tuning& wanted = configuration.tuning(); wanted.discovery() == v1::DISCOVERY_MULTICAST) {
    resolution.mutable_in_force()->set_discovery(v1::DISCOVERY_MULTICAST);  // Every DDS's own way
  } else if (wanted.discovery() == v1::DISCOVERY_SERVER) {
    v1::Tuning& in_force = *resolution.mutable_in_force();
    in_force.set_discovery(v1::DISCOVERY_SERVER);
    in_force.set_servers(std::max(1U, wanted.servers()));
    in_force.set_client(std::max(v1::CLIENT_PLAIN, wanted.client()));
  }
  resolution.add_overrides(
      fmt::format("`{}` (command {}) runs with its own settings and endpoints, and its loading is timed",
                  printable(read_app_command(command).program.filename().string()), command_hash(command)));
  // A guess, for a program that is not much larger than its library. Two processes keep it.
  const unsigned programs = configuration.launcher() ? 8 : 1;
  resolution.mutable_footprint()->set_memory_bytes(programs * (8U << 20U));
  resolution.mutable_footprint()->set_memory_bytes_per_peer(16 << 10);
  resolution.mutable_footprint()->set_threads(programs * 12);
  return resolution;
}

}  // namespace discobench
