#include "manager/config/stored_point.hpp"

#include <algorithm>
#include <deque>

#include "common/error.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/campaign/topology_file.hpp"
#include "manager/plan/topology.hpp"
#include "manager/points/values/distros.hpp"
#include "manager/security/level.hpp"

namespace discobench {
namespace {

Error undeployable(const std::string& why, const std::string& hint) {
  return bad_input({"--where"}, "no file can configure this point: " + why, hint);
}

void check_deployable(const v1::Settings& settings) {
  if (is_exchange(settings.test())) {
    throw undeployable("it is a test of latency or throughput", "its report has the QoS that ran");
  }
  if (uses_discovery(settings, v1::DISCOVERY_STATIC)) {
    throw undeployable("static discovery needs an id in the code of each endpoint",
                       "choose a point with another `discovery`");
  }
  if (settings.security().find("psk") != std::string::npos ||
      settings.security().find("hmac") != std::string::npos) {
    throw undeployable("its pre-shared key is applied by discobench, and not by the library",
                       "choose a point without one");
  }
  if (has_any_app(settings) && !has_servers(settings)) {
    throw undeployable("an app runs with its own settings",
                       "choose a point with a topology, or with a server");
  }
}

/// Empty if the point has none of that name.
std::string document_of(const v1::Campaign& campaign, const v1::Point& point, const std::string& name) {
  for (const std::uint32_t place : point.documents()) {
    if (const v1::Campaign::Document& document = campaign.documents().at(static_cast<int>(place));
        document.name() == name) {
      return document.text();
    }
  }
  return {};
}

/// The stored QoS gives the same point again, so no key is needed but the transport.
StoredPoint::Program program_of(const v1::Settings& own, const std::string& qos, const v1::Host& here) {
  const std::string middleware = own.has_app() ? "fastdds" : own.middleware();
  if (!here.testapps().contains(middleware)) {
    throw bad_input(
        "this machine has no test application " + quote(middleware) + ", which writes the point's files",
        "add it with --testapp NAME=PATH");
  }
  const auto [testapp, absent] = program_of_distro(middleware, own.ros_distro(), std::array{&here});
  if (!absent.empty()) {
    throw bad_input("the point's files are written by its library's release. " + absent);
  }
  const bool is_dds = here.testapps().at(testapp).protocol().empty();
  if (is_dds && own.transport() == v1::TRANSPORT_TCP) {
    throw undeployable("over TCP each participant of a DDS listens on a port of its own",
                       "choose a point with UDP, or with Zenoh");
  }
  v1::Configuration configuration;
  if (own.has_app()) {
    configuration.set_profile("default");
    configuration.mutable_tuning()->set_discovery(v1::DISCOVERY_SERVER);
    configuration.mutable_tuning()->set_client(own.client());
    configuration.mutable_tuning()->set_transport(v1::TRANSPORT_UDP4_PLUS_SHM);
  } else if (qos.empty()) {
    throw undeployable("the results lack the QoS that it ran with", "run it again");
  } else {
    configuration.set_qos_xml(qos);
  }
  if (is_dds && !own.has_app()) {
    configuration.mutable_tuning()->set_transport(own.transport());
  }
  configuration.set_automatic_ids(own.participant_ids() == v1::PARTICIPANT_IDS_AUTO);
  configuration.set_shares_process(own.participants_per_process() > 1);
  if (own.has_ros_distro() || own.has_endpoint_interval()) {
    configuration.mutable_ros()->set_distro(own.ros_distro());
  }
  return {testapp, configuration};
}

}  // namespace

StoredPoint plan_again(const v1::Campaign& campaign, const v1::Point& point, std::uint32_t domain,
                       const v1::Host& here) {
  StoredPoint stored{point.settings()};
  v1::Settings& settings = stored.settings;
  check_deployable(settings);
  settings.set_domain(domain);
  const auto document = [&](const std::string& name, const std::string& otherwise) {
    const std::string text = document_of(campaign, point, name);
    return text.empty() ? document_of(campaign, point, otherwise) : text;
  };
  const std::string main_qos = "QoS " + settings.qos() + " on " + settings.middleware();
  std::deque<Topology> files;
  Topologies topologies;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    const std::string whose = group == 0 ? "" : " in " + own.name();
    stored.programs.push_back(
        program_of(own, document("QoS " + own.qos() + " on " + own.middleware() + whose, main_qos), here));
    topologies.push_back(own.has_topology()
                             ? &files.emplace_back(read_topology(
                                   document("Topology " + own.topology() + whose, ""), own.topology()))
                             : nullptr);
  }
  stored.programs.push_back(program_of(settings_of_group(settings, 0),
                                       document("QoS " + settings.router_qos() + " of the routers", main_qos),
                                       here));
  stored.has_routers = !here.testapps().at(stored.programs.back().testapp).protocol().empty();
  stored.governance = document("Governance " + settings.security(), "");
  stored.plan = make_plan(settings, std::vector(campaign.hosts().begin(), campaign.hosts().end()),
                          SecurityLevel().domains(), topologies);
  return stored;
}

}  // namespace discobench
