#include "manager/config/files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/rtps/ros.hpp"
#include "common/schema/field.hpp"
#include "common/schema/groups.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

std::string environment_of(const Role& role, const std::filesystem::path& folder) {
  const v1::Resolution::Deployed& deployed = role.deployed;
  std::string text = "# Source this before you start a program.\n";
  if (!deployed.variable().empty()) {
    text += fmt::format(
        "# Only bash finds a folder that was moved. For another shell, correct this path.\n"
        "discobench_env=${{BASH_SOURCE:-{}}}\nexport {}=\"$(CDPATH='' cd -- \"$(dirname -- "
        "\"$discobench_env\")\" && pwd)/{}\"\nunset discobench_env\n",
        shell_quoted((folder / role.name / "env.sh").string()), deployed.variable(), deployed.file());
  }
  text += fmt::format("export ROS_DOMAIN_ID={}\n", role.domain);
  if (role.is_ros) {
    text += fmt::format(
        "export RMW_IMPLEMENTATION={}\n"
        "# With any other range, or with these variables, ROS 2 adds peers of its own to the file's.\n"
        "export ROS_AUTOMATIC_DISCOVERY_RANGE=SYSTEM_DEFAULT\n"
        "unset ROS_DISCOVERY_SERVER ROS_SUPER_CLIENT ROS_STATIC_PEERS ROS_LOCALHOST_ONLY ROS2_EASY_MODE "
        "FASTDDS_BUILTIN_TRANSPORTS\n",
        deployed.rmw());
  }
  return text;
}

/// What was measured, and lies outside the library's configuration.
std::vector<std::string> further_steps(const StoredPoint& stored) {
  const v1::Settings& settings = stored.settings;
  std::vector<std::string> steps;
  const auto add = [&](bool needed, const std::string& step) {
    steps.insert(steps.end(), needed ? 1 : 0, step);
  };
  add(any_stated(settings,
                 [](const v1::Settings& own) { return own.composition() == v1::COMPOSITION_ROBOT; }),
      "Run all nodes of a robot in one process, as components.");
  add(any_stated(settings,
                 [](const v1::Settings& own) { return own.has_node_services() && !own.node_services(); }),
      "Make each node with `start_parameter_services` off, and start it with `--ros-args -p "
      "start_type_description_service:=false`.");
  add(settings.power_on() > 0,
      fmt::format("Switch the robots on evenly over {}.", format_seconds(settings.power_on())));
  add(settings.stagger() > 0,
      fmt::format("Start the processes {} apart.", format_seconds(settings.stagger())));
  add(settings.has_receive_buffer(),
      fmt::format("Allow the receive buffers on every host, with `sysctl net.core.rmem_max={}` or more.",
                  settings.receive_buffer()));
  add(mechanism_of(settings.discovery()) == v1::DISCOVERY_UNICAST &&
          settings.participant_ids() == v1::PARTICIPANT_IDS_ASSIGNED,
      "The peer lists have a port for each participant that was measured. A further participant of a host, "
      "such as the daemon of `ros2`, takes the next port, which is 2 higher. Add that port to every file "
      "that lists the "
      "host, or nobody will call it.");
  add(settings.interfaces() == v1::INTERFACES_SITE || settings.interfaces() == v1::INTERFACES_ROBOT,
      fmt::format(
          "Name the {}'s interface in the file of each robot's uplink, which the run kept to that one.",
          spelling(settings.interfaces())));
  add(settings.interfaces() == v1::INTERFACES_ALL && settings.middleware().starts_with("cyclonedds"),
      "Name both interfaces in the file of each robot's uplink, since Cyclone DDS takes only one by itself.");
  add(!stored.governance.empty(),
      "Sign `governance.xml` with your own authority, issue each participant its credentials, and turn "
      "security on. No key of the run is kept.");
  if (uses_discovery(settings, v1::DISCOVERY_DOMAIN_PER_ROBOT)) {
    std::vector<std::string> topics;
    std::ranges::transform(stored.plan.bridged, std::back_inserter(topics),
                           [](const std::string& topic) { return printable(rtps::ros_name_of(topic)); });
    add(true, fmt::format("On each robot, run a `domain_bridge` between its own domain and domain {}, for "
                          "these topics: {}.",
                          settings.domain(), topics.empty() ? "none" : join(topics, ", ")));
  }
  return steps;
}

/// Variables may stand before it.
std::string program_in(const std::string& command) {
  const std::vector<std::string> words = split(command, ' ');
  const auto found = std::ranges::find_if(
      words, [](const std::string& word) { return word.find('=') == std::string::npos; });
  return found == words.end() ? "" : *found;
}

std::string section(const std::string& lead, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("\n{}\n\n- {}\n", lead, fmt::join(items, "\n- "));
}

std::string readme_of(const StoredPoint& stored, const v1::Point& point, const std::vector<Role>& roles,
                      const PointWords& words) {
  std::vector<std::string> places;
  places.reserve(roles.size());
  for (const Role& role : roles) {
    const std::string hosts =
        role.hosts.size() > 3
            ? fmt::format("{} hosts, from {} to {}", role.hosts.size(), role.hosts.front(), role.hosts.back())
            : join(role.hosts, ", ");
    const std::string& command = role.deployed.command();
    places.push_back(fmt::format(
        "`{}/` goes to {}{}. {}", role.name, printable(hosts),
        role.address.empty() ? "" : ", which the files call at " + role.address,
        command.empty() ? "Source its `env.sh` before each program."
                        : fmt::format("Run its `start.sh` before the programs, with `{}` on the PATH.",
                                      program_in(command))));
  }
  std::vector<std::string> cuts(words.gives_up.empty() ? 0 : 1, printable(words.gives_up));
  std::vector<std::string> changes;
  for (const v1::Notice& one : point.notices()) {
    if (one.code() == "matches-cut" || one.code() == "library-override") {
      (one.code() == "matches-cut" ? cuts : changes).push_back(printable(one.text()));
    }
  }
  return section(fmt::format("These files configure {} {} as in {}.", printable(point.library().vendor()),
                             printable(point.library().version()), printable(words.name)),
                 places)
             .substr(1) +
         section("No file can do these, and the figures depend on them:", further_steps(stored)) +
         section("It gives up this:", cuts) +
         section(
             "The run changed your QoS or the library's defaults in these ways, and so do the files. They "
             "name no interface:",
             changes);
}

}  // namespace

std::vector<ConfigFile> files_of(const StoredPoint& stored, const v1::Point& point,
                                 const std::vector<Role>& roles, const std::filesystem::path& folder,
                                 const PointWords& words) {
  std::vector<ConfigFile> files{{"README.md", readme_of(stored, point, roles, words)}};
  for (const Role& role : roles) {
    const std::filesystem::path own = role.name;
    files.push_back({own / role.deployed.file(), role.deployed.text()});
    files.push_back({own / "env.sh", environment_of(role, folder)});
    if (!role.deployed.command().empty()) {
      files.push_back({own / "start.sh",
                       "#!/bin/bash\nset -e\ncd -- \"$(dirname -- \"$0\")\"\n. ./env.sh\nexec env " +
                           role.deployed.command() + "\n",
                       true});
    }
  }
  if (!stored.governance.empty()) {
    files.push_back({"governance.xml", stored.governance});
  }
  return files;
}

}  // namespace discobench
