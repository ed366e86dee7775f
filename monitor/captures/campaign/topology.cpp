#include "monitor/captures/campaign/topology.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/error.hpp"
#include "common/rtps/ros.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench::captures {
namespace {

using Json = nlohmann::ordered_json;
using Endpoints = std::vector<const Endpoint*>;

/// Leaves room for a suffix within the reader's limit.
constexpr std::size_t longest_name = 90;
constexpr std::size_t most_user_data = 16'384;

std::string legal(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '/' && c != ':'; }, '_');
  return name.empty() ? "_" : name.substr(0, longest_name);
}

/// What lies between a prefix and a suffix, if it has both.
std::optional<std::string> within(const std::string& text, const std::string& prefix,
                                  const std::string& suffix) {
  return text.size() > prefix.size() + suffix.size() && text.starts_with(prefix) && text.ends_with(suffix)
             ? std::optional(text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()))
             : std::nullopt;
}

struct CapturedNode {
  std::string name;  // With its namespace, and without the first slash. Empty if it gave none away
  Endpoints endpoints;
};

/// A ROS 2 process makes its nodes one after the other, and each begins with its writer of the log. An
/// endpoint that an earlier node made later goes to the last one.
std::vector<CapturedNode> nodes_in(const Endpoints& endpoints) {
  std::vector<CapturedNode> nodes(1);
  bool has_log = false;
  for (const Endpoint* one : endpoints) {
    const rtps::EndpointAnnouncement& said = one->announcement;
    const std::string name =
        said.policies.writer ? "" : rtps::node_that_serves(said.topic).value_or("/").substr(1);
    const bool logs = said.policies.writer && said.topic == rtps::rosout_topic;
    const bool is_known = std::ranges::count(nodes, name, &CapturedNode::name) > 0;
    if ((logs && (has_log || !nodes.back().name.empty())) ||
        (!name.empty() && !is_known && !nodes.back().name.empty())) {
      nodes.emplace_back();
      has_log = false;
    }
    has_log = has_log || logs;
    nodes.back().name = name.empty() || is_known ? nodes.back().name : name;
    nodes.back().endpoints.push_back(one);
  }
  return nodes;
}

/// When most of them were there at once.
std::int64_t fullest_instant(const Analysis& analysis, const Endpoints& endpoints) {
  std::vector<std::pair<std::int64_t, bool>> events;  // True for an end
  for (const Endpoint* one : endpoints) {
    events.emplace_back(one->appeared_ns, false);
    events.emplace_back(analysis.end_of(*one), true);
  }
  std::ranges::sort(events);
  std::pair<int, std::int64_t> fullest;
  for (int present = 0; const auto& [at_ns, ends] : events) {
    present += ends ? -1 : 1;
    fullest = present > fullest.first ? std::pair(present, at_ns) : fullest;
  }
  return fullest.second;
}

Json qos_of(const rtps::EndpointAnnouncement& endpoint) {
  Json qos = Json::object();
  if (!endpoint.policies.reliable) {
    qos["qos_reliability"] = "best_effort";
  }
  if (endpoint.policies.durability > 0) {
    qos["qos_durability"] = "transient_local";
  }
  if (endpoint.policies.liveliness > 0) {
    qos["qos_liveliness"] = "manual_by_topic";
  }
  if (endpoint.user_data_size > 0) {
    qos["user_data_size"] = std::min(endpoint.user_data_size, most_user_data);
  }
  return qos;
}

class TopologyWriter {
 public:
  TopologyWriter(const Analysis& analysis, const Processes& processes, const Elsewhere& elsewhere)
      : analysis_(analysis), elsewhere_(elsewhere), space_(namespace_of(processes)) {
    space_ = elsewhere.namespaces.contains(space_) ? "" : space_;
    for (const auto& [place, endpoints] : processes) {
      std::vector<CapturedNode> nodes = nodes_in(endpoints);
      for (CapturedNode& node : nodes) {
        if (!node.name.empty() && !node.name.starts_with(space_)) {
          outsiders_.insert(node.name + "/");
        }
        const std::string program = replace_all(program_of(analysis.capture.participants[place]), "/", "_");
        node.name = node.name.empty() ? (program.empty() || program == "_" ? "participant" : program)
                                      : node.name.substr(node.name.starts_with(space_) ? space_.size() : 0);
      }
      processes_.push_back(std::move(nodes));
    }
  }

  void sort_by_name() {
    std::ranges::stable_sort(processes_, {}, [](const auto& nodes) { return nodes.front().name; });
  }

  CapturedTopology write() {
    Json nodes = Json::array();
    Taken taken;
    for (const std::vector<CapturedNode>& process : processes_) {
      std::string first;
      for (const CapturedNode& one : process) {
        const std::string name = unique(legal(one.name), taken);
        first = first.empty() ? name : first;
        add_endpoints(one.endpoints, nodes.emplace_back(Json{{"node_name", name}, {"process", first}}));
        made_.endpoints += one.endpoints.size();
      }
    }
    made_.nodes = nodes.size();
    made_.json = Json{{"ros_endpoints", false}, {"nodes", nodes}}.dump(2) + "\n";
    check_matches();
    return made_;
  }

 private:
  /// Each name, with the last number that a namesake got.
  using Taken = std::map<std::string, int>;

  static std::string unique(const std::string& wanted, Taken& taken) {
    std::string name = wanted;
    while (!taken.emplace(name, 1).second) {
      name = fmt::format("{}_{}", wanted, ++taken[wanted]);
    }
    return name;
  }

  /// Whether all robots share it, and the name without this robot's namespace. `kind` is empty outside ROS
  /// 2's conventions.
  [[nodiscard]] std::pair<bool, std::string> place_of(const std::string& topic, const std::string& kind,
                                                      const std::string& name) const {
    const std::string space = kind.empty() ? "" : name.substr(0, name.find('/') + 1);
    if (const auto other = elsewhere_.namespaces.find(space); other != elsewhere_.namespaces.end()) {
      return {true, other->second + name.substr(space.size())};
    }
    if (!space.empty() && space == space_) {
      return {false, name.substr(space.size())};
    }
    const bool of_outsider =
        std::ranges::any_of(outsiders_, [&](const auto& node) { return name.starts_with(node); });
    return {name == "rosout" || name == "parameter_events" || name == rtps::graph_topic ||
                elsewhere_.topics.contains(topic) || (!kind.empty() && !space_.empty() && !of_outsider),
            name};
  }

  /// What DDS keeps apart by domain, type or partition gets names of its own. A name that every robot has for
  /// itself is relative.
  std::string name_for(const Endpoint& endpoint, const std::string& kind, const std::string& name,
                       const std::string& type) {
    const rtps::EndpointAnnouncement& said = endpoint.announcement;
    const auto [entry, added] = names_.try_emplace(
        {kind, name, type, analysis_.capture.find(said.guid.prefix)->domain, said.policies.partitions});
    if (added) {
      const auto [global, rest] = place_of(said.topic, kind, name);
      const std::string own = legal(rest);
      const std::size_t first = std::min(own.find_first_not_of('/'), own.size());
      entry->second =
          (global ? "/" : "") + unique(first < own.size() ? own.substr(first) : "_", taken_[kind]);
    }
    written_[kind + entry->second + (kind == "rq" && said.topic.starts_with("rr/") ? " reply" : "")]
        .push_back(&endpoint);
    return entry->second;
  }

  /// Those that are still to be written, by their topics and whether they write.
  using Unwritten = std::map<std::pair<std::string, bool>, std::deque<const Endpoint*>>;

  void add_endpoints(const Endpoints& all, Json& node) {
    Unwritten left;
    for (const Endpoint* one : all) {
      left[{one->announcement.topic, one->announcement.policies.writer}].push_back(one);
    }
    for (const Endpoint* one : all) {
      const Endpoint& endpoint = *one;
      const rtps::EndpointAnnouncement& said = endpoint.announcement;
      auto& alike = left[{said.topic, said.policies.writer}];
      if (alike.empty() || alike.front() != one) {
        continue;  // It is the other half of a service
      }
      alike.pop_front();
      if (add_service(endpoint, left, node)) {
        continue;
      }
      const std::optional<std::string> ros = within(said.topic, "rt/", "");
      Json entry{
          {"topic_name", name_for(endpoint, ros ? "rt" : "", ros.value_or(said.topic), said.type.name)},
          {"msg_type", legal(said.type.name)}};
      entry.update(qos_of(said));
      if (!ros) {
        entry["qos_avoid_ros_namespace_conventions"] = true;
      }
      node[said.policies.writer ? "publishers" : "subscribers"].push_back(entry);
    }
  }

  /// If the other half is among those that are left, from which it takes that.
  bool add_service(const Endpoint& one, Unwritten& left, Json& node) {
    const rtps::EndpointAnnouncement& said = one.announcement;
    const std::optional<std::string> asked = within(said.topic, "rq/", "Request");
    const std::optional<std::string> name = asked ? asked : within(said.topic, "rr/", "Reply");
    if (!name) {
      return false;
    }
    auto& halves = left[{asked ? "rr/" + *name + "Reply" : "rq/" + *name + "Request", !said.policies.writer}];
    if (halves.empty()) {
      return false;
    }
    const Endpoint& other = *halves.front();
    halves.pop_front();
    const rtps::EndpointAnnouncement& request = asked ? said : other.announcement;
    const std::string type = request.type.name.substr(0, request.type.name.rfind("_Request"));
    name_for(other, "rq", *name, type);
    Json entry{{"service_name", name_for(one, "rq", *name, type)}, {"srv_type", legal(type)}};
    entry.update(qos_of(request));
    node[request.policies.writer ? "clients" : "servers"].push_back(entry);
    return true;
  }

  /// The file has only three policies, and no patterns of partitions.
  void check_matches() {
    std::uint64_t in_file = 0;
    std::set<const Endpoint*> chosen;
    for (const auto& entry : written_) {
      std::array<std::uint64_t, rtps::plain_kinds> kinds{};
      for (const Endpoint* one : entry.second) {
        const rtps::Policies& full = one->announcement.policies;
        ++kinds[rtps::plain_kind(full.writer, full.reliable, full.durability > 0, full.liveliness > 0)];
        chosen.insert(one);
      }
      for (unsigned one = 0; one < kinds.size(); ++one) {
        for (unsigned other = 0; kinds[one] > 0 && other < kinds.size(); ++other) {
          in_file += rtps::match(rtps::plain_policies(one), rtps::plain_policies(other))
                         ? kinds[one] * kinds[other]
                         : 0;
        }
      }
    }
    const std::uint64_t captured = analysis_.matches_among(chosen);
    if (in_file != captured) {
      made_.warnings.push_back(fmt::format(
          "the topology has {} matches where the capture has {}: of the QoS that decides, it can state only "
          "reliability, durability, liveliness and equal partitions",
          in_file, captured));
    }
  }

  const Analysis& analysis_;
  const Elsewhere& elsewhere_;
  std::string space_;
  std::set<std::string> outsiders_;  // The nodes that are not in it, as "launch_ros_77/"
  std::vector<std::vector<CapturedNode>> processes_;
  std::map<std::tuple<std::string, std::string, std::string, std::optional<std::uint32_t>,
                      std::vector<std::string>>,
           std::string>
      names_;
  std::map<std::string, Taken> taken_;        // By kind of name
  std::map<std::string, Endpoints> written_;  // By their topics in the file
  CapturedTopology made_;
};

}  // namespace

std::string namespace_of(const Processes& processes) {
  std::map<std::string, std::size_t> counts;
  std::size_t all = 0;
  for (const auto& entry : processes) {
    for (const CapturedNode& node : nodes_in(entry.second)) {
      counts[node.name.substr(0, node.name.find('/') + 1)] += node.name.empty() ? 0 : 1;
      all += node.name.empty() ? 0 : 1;
    }
  }
  // A launch process's own node is in none, and may be one of two.
  const std::size_t in_none = counts[""];
  for (const auto& [space, count] : counts) {
    if (!space.empty() && (2 * count > all || (2 * count == all && count == in_none))) {
      return space;
    }
  }
  return {};
}

CapturedTopology topology_of(const Analysis& analysis, const Processes& processes,
                             const Elsewhere& elsewhere) {
  TopologyWriter as_started(analysis, processes, elsewhere);
  TopologyWriter by_name = as_started;
  by_name.sort_by_name();
  CapturedTopology made = as_started.write();
  made.kind = by_name.write().json;
  return made;
}

Selection select_processes(const Analysis& analysis, const std::vector<std::string>& addresses) {
  const Capture& capture = analysis.capture;
  std::set<std::string> known;
  std::set<std::size_t> chosen;
  for (const Participant& one : capture.participants) {
    for (const std::optional<rtps::Address>& at : {one.address, one.sends_from}) {
      const std::string address = at ? *known.insert(address_text(*at)).first : "";
      if (!one.relays && (addresses.empty() || std::ranges::count(addresses, address) > 0)) {
        chosen.insert(one.place);
      }
    }
  }
  for (const std::string& address : addresses) {
    if (!known.contains(address)) {
      throw bad_input({"--from"}, "no participant has the address " + quote(address),
                      suggestion(address, {known.begin(), known.end()}));
    }
  }
  Endpoints all;
  for (const auto& [guid, endpoint] : capture.endpoints) {
    if (chosen.contains(capture.find(guid.prefix)->place)) {
      all.push_back(&endpoint);
    }
  }
  if (all.empty()) {
    throw bad_input(
        "the capture has no announcement of an endpoint",
        "start it before the programs, or start one more participant while it runs, such as `ros2 topic "
        "list --no-daemon`");
  }
  const std::int64_t at_ns = fullest_instant(analysis, all);
  Selection made;
  Processes& nodes = made.processes;
  std::size_t endpoints = 0;
  std::set<std::optional<std::uint32_t>> domains;
  for (const Endpoint* one : all) {
    if (one->appeared_ns <= at_ns && analysis.end_of(*one) >= at_ns) {
      const Participant& owner = *capture.find(one->announcement.guid.prefix);
      nodes[owner.place].push_back(one);
      domains.insert(owner.domain);
      ++endpoints;
    }
  }
  std::size_t unknown = 0;
  for (const std::size_t place : chosen) {
    if (const Participant& one = capture.participants[place];
        one.appeared_ns <= at_ns && one.end_ns() >= at_ns && domains.contains(one.domain)) {
      nodes.try_emplace(place);
      unknown += analysis.standings[place].all_endpoints_seen ? 0 : 1;
    }
  }
  if (nodes.size() < chosen.size()) {
    made.warnings.push_back(
        fmt::format("the topology leaves out {}, from another time or from a domain without endpoints",
                    count_of(chosen.size() - nodes.size(), "participant")));
  }
  if (unknown > 0) {
    made.warnings.push_back("the topology may lack endpoints of " + count_of(unknown, "participant"));
  }
  if (endpoints < all.size()) {
    made.warnings.push_back(
        fmt::format("the topology is the system at {} s, when it had most endpoints, and lacks {} "
                    "that came and went at other times",
                    format_number(to_seconds(at_ns)), all.size() - endpoints));
  }
  if (domains.size() > 1) {
    made.warnings.push_back(
        fmt::format("the topology puts the participants of {} domains into one", domains.size()));
  }
  return made;
}

}  // namespace discobench::captures
