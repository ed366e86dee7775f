#include "manager/points/fleet.hpp"

#include <fmt/format.h>

#include "common/file.hpp"
#include "common/program/user_file.hpp"
#include "common/schema/keys.hpp"
#include "manager/campaign/campaign.hpp"
#include "manager/plan/workload.hpp"

namespace discobench {
namespace {

void refuse_any_of(const PointRequest& request, std::initializer_list<std::string> keys,
                   const std::string& cause, const std::string& hint) {
  for (const std::string& key : keys) {
    if (value_of(request.settings, find_key(key)) != Value{}) {
      throw bad_input(request.origin(key), key + ": " + cause, hint);
    }
  }
}

}  // namespace

std::shared_ptr<const TopologyFile> Fleets::complete(PointRequest& request) {
  v1::Settings& settings = request.settings;
  if (!settings.has_topology()) {
    refuse_any_of(request, {"robots", "robot_topics", "ros_endpoints"}, "this key needs a `topology`",
                  "name a topology file, or leave the key out; `hosts` counts machines");
    return nullptr;
  }
  refuse_any_of(
      request, {"participants", "topics", "topics_per_participant", "writers_per_topic", "readers_per_topic"},
      "the topology gives this", "leave the key out, and set the size with `robots`");
  const std::string path = request.locate("topology", settings.topology()).string();
  auto& file = files_[path];
  if (!file) {
    const std::string text = read_user_file(path, request.origin("topology"));
    file = std::make_shared<TopologyFile>(TopologyFile{text, read_topology(text, path)});
  }
  settings.set_robots(std::max(1U, settings.robots()));
  settings.set_robot_topics(settings.has_robot_topics() ? settings.robot_topics() : v1::ROBOT_TOPICS_PRIVATE);
  settings.set_ros_endpoints(settings.ros_endpoints());
  if (settings.robots() % settings.domains() != 0) {
    throw bad_input(request.origin("domains"),
                    fmt::format("domains: {} robots cannot be split evenly into {}", settings.robots(),
                                settings.domains()),
                    "use a multiple of `domains` for `robots`");
  }
  const std::size_t nodes = file->topology.nodes.size();
  const double most = rules_of(find_key("participants")).max();
  if (static_cast<double>((settings.robots() + settings.late_joiners()) * nodes) > most) {
    throw bad_input(request.origin("robots"),
                    fmt::format("robots: their nodes are past the limit of {} participants", most),
                    "use fewer robots");
  }
  settings.set_participants(static_cast<std::uint32_t>(settings.robots() * nodes));
  request.origins["participants"] = request.origin("robots");
  return file;
}

std::shared_ptr<const TopologyFile> Fleets::specialise(const TopologyFile& file,
                                                       const v1::Resolution& resolution) {
  auto& special = specialised_[{&file, fmt::format("{} {} / {}", resolution.has_reader_default(),
                                                   resolution.writer_default().ShortDebugString(),
                                                   resolution.reader_default().ShortDebugString())}];
  if (!special) {
    TopologyFile made{file.text, with_system_defaults(file.topology, resolution)};
    made.has_manual_liveliness = std::ranges::any_of(made.topology.nodes, [](const Topology::Node& node) {
      return std::ranges::any_of(node.ports,
                                 [](const auto& port) { return port.manual_liveliness.value_or(false); });
    });
    special = std::make_shared<TopologyFile>(std::move(made));
  }
  return special;
}

std::uint64_t Fleets::check(const v1::Settings& settings, const TopologyFile& file,
                            const SecurityLevel& security) {
  const std::vector<Topology::Node>& nodes = file.topology.nodes;
  Checked& checked = checked_[{&file, &security, settings.robot_topics(), settings.ros_endpoints()}];
  if (checked.endpoints_per_robot == 0) {
    for (const Topology::Node& node : nodes) {
      checked.endpoints_per_robot += endpoints_of(node, 0, settings).size();
    }
  }
  const std::uint32_t first = settings.robots() / settings.domains();
  const std::uint32_t robots = first + share(settings.late_joiners(), settings.domains(), 0);
  check_fleet_endpoints(settings, robots * checked.endpoints_per_robot);
  if (bool& matches = checked.matches[first > 1 ? 1 : 0]; !matches) {
    v1::Settings few = settings;
    few.set_robots(std::min(first, 2U));
    few.set_participants(static_cast<std::uint32_t>(few.robots() * nodes.size()));
    few.set_domains(1);
    few.set_late_joiners(0);
    populate(few, &file.topology, 0);
    matches = true;
  }
  for (; security.governance && checked.robots_covered < robots; ++checked.robots_covered) {
    for (const Topology::Node& node : nodes) {
      for (const v1::Endpoint& endpoint : endpoints_of(node, checked.robots_covered, settings)) {
        security.check_topic(endpoint.topic_name());
      }
    }
  }
  return robots * checked.endpoints_per_robot;
}

}  // namespace discobench
