#include "monitor/analysis/captures/topology.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/error.hpp"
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

/// A ROS 2 node gives its name away in its parameter services.
std::vector<std::string> ros_nodes_in(const Endpoints& endpoints) {
  std::vector<std::string> names;
  for (const Endpoint* one : endpoints) {
    if (const auto name = within(one->announcement.topic, "rq/", "/get_parametersRequest");
        name && !one->announcement.policies.writer) {
      names.push_back(*name);
    }
  }
  return names;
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
  TopologyWriter(const Analysis& analysis, std::map<std::size_t, Endpoints> nodes)
      : analysis_(analysis), nodes_(std::move(nodes)) {
    std::set<std::string> spaces;
    for (const auto& entry : nodes_) {
      for (const std::string& name : ros_nodes_in(entry.second)) {
        spaces.insert(name.substr(0, name.find('/') + 1));
      }
    }
    space_ = spaces.size() == 1 ? *spaces.begin() : "";
  }

  CapturedTopology write() {
    Json nodes = Json::array();
    std::set<std::string> taken;
    for (const auto& [place, endpoints] : nodes_) {
      const std::vector<std::string> ros = ros_nodes_in(endpoints);
      const std::string own =
          ros.empty() ? name_of(analysis_.capture.participants[place]) : ros.front().substr(space_.size());
      const std::string name = unique(legal(replace_all(own.empty() ? "participant" : own, "/", "_")), taken);
      Json& node = nodes.emplace_back(Json{{"node_name", name}, {"process", name}});
      add_endpoints(endpoints, node);
      made_.endpoints += endpoints.size();
    }
    made_.nodes = nodes.size();
    made_.json = Json{{"ros_endpoints", false}, {"nodes", nodes}}.dump(2) + "\n";
    check_matches();
    return made_;
  }

 private:
  static std::string unique(const std::string& wanted, std::set<std::string>& taken) {
    std::string name = wanted;
    for (int number = 2; !taken.insert(name).second; ++number) {
      name = fmt::format("{}_{}", wanted, number);
    }
    return name;
  }

  /// What DDS keeps apart by domain, type or partition gets names of its own. A name that every robot has for
  /// itself is relative.
  std::string name_for(const Endpoint& endpoint, const std::string& kind, const std::string& name,
                       const std::string& type) {
    const rtps::EndpointAnnouncement& said = endpoint.announcement;
    const auto [entry, added] = names_.try_emplace(
        {kind, name, type, analysis_.capture.find(said.guid.prefix)->domain, said.policies.partitions});
    if (added) {
      const bool global = name == "rosout" || name == "parameter_events" || name == "ros_discovery_info" ||
                          (!kind.empty() && !name.starts_with(space_));
      const std::string own = legal(global || kind.empty() ? name : name.substr(space_.size()));
      const std::size_t first = std::min(own.find_first_not_of('/'), own.size());
      entry->second =
          (global ? "/" : "") + unique(first < own.size() ? own.substr(first) : "_", taken_[kind]);
    }
    written_[kind + entry->second + (kind == "rq" && said.topic.starts_with("rr/") ? " reply" : "")]
        .push_back(&endpoint);
    return entry->second;
  }

  void add_endpoints(Endpoints left, Json& node) {
    while (!left.empty()) {
      const Endpoint& endpoint = *left.front();
      left.erase(left.begin());
      const rtps::EndpointAnnouncement& said = endpoint.announcement;
      if (add_service(endpoint, left, node)) {
        continue;
      }
      const std::optional<std::string> ros = within(said.topic, "rt/", "");
      Json entry{{"topic_name", name_for(endpoint, ros ? "rt" : "", ros.value_or(said.topic), said.type)},
                 {"msg_type", legal(said.type)}};
      entry.update(qos_of(said));
      if (!ros) {
        entry["qos_avoid_ros_namespace_conventions"] = true;
      }
      node[said.policies.writer ? "publishers" : "subscribers"].push_back(entry);
    }
  }

  /// If the other half is among those that are left, from which it takes that.
  bool add_service(const Endpoint& one, Endpoints& left, Json& node) {
    const rtps::EndpointAnnouncement& said = one.announcement;
    const std::optional<std::string> asked = within(said.topic, "rq/", "Request");
    const std::optional<std::string> name = asked ? asked : within(said.topic, "rr/", "Reply");
    const auto other = std::ranges::find_if(left, [&](const Endpoint* candidate) {
      return name && candidate->announcement.policies.writer != said.policies.writer &&
             candidate->announcement.topic == (asked ? "rr/" + *name + "Reply" : "rq/" + *name + "Request");
    });
    if (!name || other == left.end()) {
      return false;
    }
    const rtps::EndpointAnnouncement& request = asked ? said : (*other)->announcement;
    const std::string type = request.type.substr(0, request.type.rfind("_Request"));
    name_for(**other, "rq", *name, type);
    Json entry{{"service_name", name_for(one, "rq", *name, type)}, {"srv_type", legal(type)}};
    entry.update(qos_of(request));
    node[request.policies.writer ? "clients" : "servers"].push_back(entry);
    left.erase(other);
    return true;
  }

  /// The file has only three policies, and no patterns of partitions.
  void check_matches() {
    const auto reduced = [](const rtps::Policies& full) {
      return rtps::plain_policies(
          rtps::plain_kind(full.writer, full.reliable, full.durability > 0, full.liveliness > 0));
    };
    const auto matches_among = [](const std::vector<rtps::Policies>& all) {
      std::map<rtps::Policies, std::uint64_t> kinds;
      std::ranges::for_each(all, [&](const rtps::Policies& one) { ++kinds[one]; });
      std::uint64_t matches = 0;
      for (const auto& [one, ones] : kinds) {
        for (const auto& [other, others] : kinds) {
          matches += rtps::match(one, other) ? ones * others : 0;
        }
      }
      return matches;
    };
    std::uint64_t in_file = 0;
    std::set<const Endpoint*> chosen;
    for (const auto& entry : written_) {
      std::vector<rtps::Policies> all;
      for (const Endpoint* one : entry.second) {
        all.push_back(reduced(one->announcement.policies));
        chosen.insert(one);
      }
      in_file += matches_among(all);
    }
    std::uint64_t captured = 0;
    for (const Topic& topic : analysis_.topics) {
      std::vector<rtps::Policies> all;
      for (const Endpoint* one : topic.endpoints) {
        if (chosen.contains(one)) {
          all.push_back(one->announcement.policies);
        }
      }
      captured += matches_among(all);
    }
    if (in_file != captured) {
      made_.warnings.push_back(fmt::format(
          "the topology has {} matches where the capture has {}: of the QoS that decides, it can state only "
          "reliability, durability, liveliness and equal partitions",
          in_file, captured));
    }
  }

  const Analysis& analysis_;
  std::map<std::size_t, Endpoints> nodes_;  // By the participants' places
  std::string space_;                       // The namespace of all ROS 2 nodes, as "robot1/"; or empty
  std::map<std::tuple<std::string, std::string, std::string, std::optional<std::uint32_t>,
                      std::vector<std::string>>,
           std::string>
      names_;
  std::map<std::string, std::set<std::string>> taken_;  // By kind of name
  std::map<std::string, Endpoints> written_;            // By their topics in the file
  CapturedTopology made_;
};

}  // namespace

CapturedTopology topology_of(const Analysis& analysis, const std::vector<std::string>& addresses) {
  const Capture& capture = analysis.capture;
  std::set<std::string> known;
  std::set<std::size_t> chosen;
  for (const Participant& one : capture.participants) {
    const std::string address = one.address ? *known.insert(address_text(*one.address)).first : "";
    if (!one.relays && (addresses.empty() || std::ranges::count(addresses, address) > 0)) {
      chosen.insert(one.place);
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
        {"--topology"}, "the capture has no announcement of an endpoint",
        "start it before the programs, or start one more participant while it runs, such as `ros2 topic "
        "list --no-daemon`");
  }
  const std::int64_t at_ns = fullest_instant(analysis, all);
  std::map<std::size_t, Endpoints> nodes;
  std::set<std::optional<std::uint32_t>> domains;
  for (const Endpoint* one : all) {
    if (one->appeared_ns <= at_ns && analysis.end_of(*one) >= at_ns) {
      const Participant& owner = *capture.find(one->announcement.guid.prefix);
      nodes[owner.place].push_back(one);
      domains.insert(owner.domain);
    }
  }
  std::size_t unknown = 0;
  for (const std::size_t place : chosen) {
    if (const Participant& one = capture.participants[place];
        one.appeared_ns <= at_ns && analysis.end_of(one) >= at_ns && domains.contains(one.domain)) {
      nodes.try_emplace(place);
      unknown += analysis.standings[place].all_endpoints_seen ? 0 : 1;
    }
  }
  CapturedTopology made = TopologyWriter(analysis, std::move(nodes)).write();
  if (made.nodes < chosen.size()) {
    made.warnings.push_back(
        fmt::format("the topology leaves out {}, from another time or from a domain without endpoints",
                    count_of(chosen.size() - made.nodes, "participant")));
  }
  if (unknown > 0) {
    made.warnings.push_back("the topology may lack endpoints of " + count_of(unknown, "node"));
  }
  if (made.endpoints < all.size()) {
    made.warnings.push_back(
        fmt::format("the topology is the system at {} s, when it had most endpoints, and lacks {} "
                    "that came and went at other times",
                    format_number(to_seconds(at_ns)), all.size() - made.endpoints));
  }
  if (domains.size() > 1) {
    made.warnings.push_back(
        fmt::format("the topology puts the participants of {} domains into one", domains.size()));
  }
  return made;
}

}  // namespace discobench::captures
