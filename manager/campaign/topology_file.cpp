#include "manager/campaign/topology_file.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <utility>

#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/campaign/computers.hpp"
#include "manager/campaign/rates.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;
using Names = std::vector<std::string>;

constexpr std::size_t max_ports = 100'000;
constexpr std::size_t max_nodes = 10'000;
constexpr unsigned max_parameters = 10'000;
constexpr unsigned max_user_data_bytes = 16'384;
constexpr std::size_t max_name_bytes = 100;  // With a namespace and a prefix it must fit in DDS's 255

const YamlNode* find(const YamlNode& object, std::string_view key) {
  const auto found =
      std::ranges::find(object.children, fold(key), [](const YamlNode& one) { return fold(one.key); });
  return found == object.children.end() ? nullptr : &*found;
}

/// The same for names that a reader would take for one: in another case, width or composition, or with a full
/// stop.
std::string looks_of(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  std::string plain;
  icu::Normalizer2::getNFKCCasefoldInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8(name), status)
      .toUTF8String(plain);
  return fold(plain.substr(0, plain.find_last_not_of('.') + 1));
}

/// A slip in a key would silently change the system, so one that is close to a key that counts is refused.
/// Where lists of objects are endpoints, so is any other such list. The rest go to `unused`.
void check_keys(const YamlNode& object, const std::string& what, const Names& meaningful,
                std::set<std::string>& unused, bool lists_endpoints = false) {
  if (object.kind != Kind::map) {
    throw bad_input(object.origin, what + " must be an object",
                    "write it as {\"" + meaningful[0] + "\": ...}");
  }
  const Names of_format{"executor_id", "freq_hz",   "msg_pass_by", "msg_size",
                        "period_ms",   "qos_depth", "qos_history", "qos_lifespan"};
  const std::map<std::string, std::string> other_words{{"subscriptions", "subscribers"},
                                                       {"host", "computer"},
                                                       {"machine", "computer"},
                                                       {"rate", "freq_hz"},
                                                       {"hz", "freq_hz"},
                                                       {"frequency", "freq_hz"},
                                                       {"period", "period_ms"},
                                                       {"size", "msg_size"}};
  for (const YamlNode& entry : object.children) {
    const auto among = [&](const Names& names) {
      return std::ranges::find(names, fold(entry.key), fold) != names.end();
    };
    if (among(meaningful)) {
      if (find(object, entry.key) != &entry) {
        throw bad_input(entry.key_origin(), "duplicate key " + quote(entry.key) + " in " + what, "keep one");
      }
      continue;
    }
    const auto other = other_words.find(fold(entry.key));
    const std::string meant = other != other_words.end() && std::ranges::count(meaningful, other->second) > 0
                                  ? other->second
                                  : nearest(entry.key, meaningful);
    const bool lists_things =
        entry.kind == Kind::list && std::ranges::count(entry.children, Kind::map, &YamlNode::kind) > 0;
    if (!among(of_format) && (!meant.empty() || (lists_things && lists_endpoints))) {
      throw bad_input(entry.key_origin(), "unknown key " + quote(entry.key) + " in " + what,
                      meant.empty() ? "use " + join(meaningful, ", ") : "did you mean " + quote(meant) + "?");
    }
    unused.insert(printable(entry.key));
  }
}

const std::vector<YamlNode>& list_of(const YamlNode& object, const char* key) {
  static const std::vector<YamlNode> none;
  const YamlNode* list = find(object, key);
  if (list != nullptr && list->kind != Kind::list) {
    throw bad_input(list->origin, quote(key) + " must be a list", "put it in [ ]");
  }
  return list == nullptr ? none : list->children;
}

/// A private name, which begins with "~/", is within `node`.
std::string name_of(const YamlNode& object, const std::string& key, const std::string& node = {}) {
  const YamlNode* name = find(object, key);
  if (name == nullptr) {
    throw bad_input(object.origin, quote(key) + " is missing", "add it");
  }
  std::string text(trim(name->text));
  text = text.starts_with("~/") && !node.empty() ? node + text.substr(1) : text;
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '/' || c == ':';
  };
  if (text.empty() || text.size() > max_name_bytes || !std::ranges::all_of(text, allowed)) {
    throw bad_input(name->origin, key + ": " + quote(text) + " is not a ROS 2 name",
                    fmt::format("use up to {} letters, digits, _ and /", max_name_bytes));
  }
  return text;
}

Names with_policies(Names keys) {
  keys.insert(keys.end(), {"qos_reliability", "qos_durability", "qos_liveliness", "qos_deadline",
                           "qos_liveliness_lease_duration", "qos_avoid_ros_namespace_conventions",
                           "user_data_size", "qos_history", "qos_depth"});
  return keys;
}

/// The place of a key's value among `choices`, of which the first is the default.
std::ptrdiff_t choice_of(const YamlNode& entry, const std::string& key, const Names& choices) {
  const YamlNode* value = find(entry, key);
  const auto found = value == nullptr ? choices.begin() : std::ranges::find(choices, fold(value->text), fold);
  if (value != nullptr && found == choices.end()) {
    throw bad_input(value->origin, key + ": unknown value " + quote(value->text),
                    suggestion(value->text, choices));
  }
  return found - choices.begin();
}

/// Whether a policy is `stronger`; nothing if that is left to the middleware.
std::optional<bool> policy_of(const YamlNode& entry, const std::string& key, const Names& choices,
                              const std::string& stronger) {
  const std::string& chosen = choices.at(choice_of(entry, key, choices));
  return chosen == "system_default" ? std::nullopt : std::optional(chosen == stronger);
}

unsigned count_in(const YamlNode& number, const char* what, unsigned least, unsigned most) {
  unsigned count = 0;
  // A program that has only floating-point numbers writes 2 as 2.0.
  const char* end = number.text.data() + number.text.size() - (number.text.ends_with(".0") ? 2 : 0);
  const auto [stop, error] = std::from_chars(number.text.data(), end, count);
  if (stop != end || error != std::errc() || count < least || count > most) {
    throw bad_input(number.origin,
                    fmt::format("{}: {} is not a number of {}", number.key, quote(number.text), what),
                    fmt::format("use {} to {}", least, most));
  }
  return count;
}

/// ROS 2 calls "pkg/msg/Name" "pkg::msg::dds_::Name_" in DDS, and its part "_Request" "...Name_Request_".
/// `kind` is the middle word, which people leave out. Any other name stays as it is.
std::string dds_type(const std::string& type, const std::string& kind, const std::string& part = {}) {
  const std::vector<std::string> words = split(replace_all(type, "::", "/"), '/');
  if (words.size() == 4 && words[2] == "dds_") {
    return part.empty() ? type : type.substr(0, type.find_last_not_of('_') + 1) + part + "_";
  }
  if ((words.size() == 3 && words[1] == kind) || (words.size() == 2 && type.find('/') != std::string::npos)) {
    return fmt::format("{}::{}::dds_::{}{}_", words.front(), kind, words.back(), part);
  }
  return type + part;
}

/// The policies of the endpoints that ROS 2 makes for an action or a lifecycle.
Topology::Port usual_port(bool durable = false) {
  return {.prefix = "rt", .durable = durable};
}

/// It may have a unit, as a campaign's sizes do.
unsigned size_in(const YamlNode& size) {
  YamlNode bare = size;
  try {
    bare.text = format_number(parse_bytes(size.text));
  } catch (const Error& error) {
    throw bad_input(size.origin, size.key + ": " + error.what(), error.hint());
  }
  return count_in(bare, "bytes", 0, max_sample_bytes);
}

std::optional<unsigned> depth_in(const YamlNode& entry) {
  constexpr unsigned deepest = 1'000'000;
  if (choice_of(entry, "qos_history", {"keep_last", "keep_all", "system_default"}) == 1) {
    return 0;
  }
  const YamlNode* depth = find(entry, "qos_depth");
  return depth == nullptr ? std::nullopt
                          : std::optional(std::max(1U, count_in(*depth, "samples", 0, deepest)));
}

/// A port without its name, its type and its side.
Topology::Port policies_in(const YamlNode& entry) {
  const bool raw = choice_of(entry, "qos_avoid_ros_namespace_conventions", {"false", "true"}) == 1;
  for (const char* key : {"qos_deadline", "qos_liveliness_lease_duration"}) {
    choice_of(entry, key, {"default"});  // The format has no other value, and one would decide what matches
  }
  const YamlNode* user_data = find(entry, "user_data_size");
  return {.prefix = raw ? "" : "rt",
          .reliable =
              policy_of(entry, "qos_reliability", {"reliable", "best_effort", "system_default"}, "reliable"),
          .durable = policy_of(entry, "qos_durability", {"volatile", "transient_local", "system_default"},
                               "transient_local"),
          .manual_liveliness = policy_of(
              entry, "qos_liveliness", {"system_default", "automatic", "manual_by_topic"}, "manual_by_topic"),
          .user_data_size = user_data == nullptr ? 0 : count_in(*user_data, "bytes", 0, max_user_data_bytes),
          .depth = depth_in(entry)};
}

class TopologyReader {
 public:
  Topology read(const YamlNode& root) {
    check_keys(root, "a topology", {"nodes", "ros_endpoints", "computers"}, topology_.unused_keys);
    if (find(root, "ros_endpoints") != nullptr) {
      topology_.ros_endpoints = choice_of(root, "ros_endpoints", {"false", "true"}) == 1;
    }
    std::ranges::for_each(list_of(root, "nodes"), [this](const YamlNode& node) { note_action_types(node); });
    for (const YamlNode& node : list_of(root, "nodes")) {
      check_keys(
          node, "a node",
          {"node_name", "node_namespace", "number", "process", "publishers", "subscribers", "clients",
           "servers", "action_clients", "action_servers", "lifecycle", "declared_parameters", "computer"},
          topology_.unused_keys, true);
      const YamlNode* number = find(node, "number");
      const unsigned copies = number == nullptr ? 1 : count_in(*number, "nodes", 1, max_nodes);
      for (unsigned copy = 1; copy <= copies; ++copy) {
        add_node(node, number == nullptr ? "" : "_" + std::to_string(copy));
      }
    }
    if (topology_.nodes.empty()) {
      throw bad_input(root.origin, "the topology has no nodes",
                      R"(it must be {"nodes": [{"node_name": ...}]})");
    }
    assign_computers(topology_, list_of(root, "computers"), root.origin.source);
    return std::move(topology_);
  }

 private:
  static std::string last_part_of(const YamlNode& action) {
    return split(name_of(action, "action_name", "node"), '/').back();
  }

  /// An end of an action that gives no type has the other end's.
  void note_action_types(const YamlNode& node) {
    for (const char* key : {"action_clients", "action_servers"}) {
      for (const YamlNode& entry : list_of(node, key)) {
        if (find(entry, "action_name") != nullptr && find(entry, "action_type") != nullptr) {
          action_types_.emplace(last_part_of(entry), name_of(entry, "action_type"));
        }
      }
    }
  }

  /// Empty if the node has none. `known` has those of the nodes before it, by their looks.
  static std::string label_in(const YamlNode& node, const std::string& key,
                              std::map<std::string, std::string>& known) {
    const YamlNode* label = find(node, key);
    if (label == nullptr) {
      return {};
    }
    if (!label->children.empty()) {
      throw bad_input(label->origin, quote(key) + " must be one name",
                      "write it as \"" + key + "\": \"NAME\"");
    }
    const std::string name = label->kind == Kind::scalar ? printable(trim(label->text)) : "";
    if (const std::string& first = known.emplace(looks_of(name), name).first->second; first != name) {
      throw bad_input(
          label->origin,
          "the " + key + " " + quote(name) + " differs from " + quote(first) + " only in its spelling",
          "spell both alike, or give one another name");
    }
    return name;
  }

  void add_node(const YamlNode& node, const std::string& suffix) {
    space_.clear();
    if (const YamlNode* space = find(node, "node_namespace");
        space != nullptr && !space->text.empty() && space->text != "/") {
      const std::string name = name_of(node, "node_namespace");
      space_ = (name.starts_with('/') ? "" : "/") + name + suffix;
    }
    node_ = name_of(node, "node_name") + suffix;
    topology_.nodes.push_back({.name = space_ + "/" + node_, .line = node.origin.line});
    topology_.nodes.back().process = label_in(node, "process", processes_);
    topology_.nodes.back().computer = label_in(node, "computer", computers_);
    if (const YamlNode* parameters = find(node, "declared_parameters")) {
      topology_.nodes.back().declared_parameters = count_in(*parameters, "parameters", 0, max_parameters);
    }
    add_stated_ports(node);
    if (choice_of(node, "lifecycle", {"false", "true"}) == 1) {
      add_lifecycle(node);
    }
    if (topology_.nodes.size() > max_nodes || ports_ > max_ports) {
      throw bad_input(
          node.origin,
          fmt::format("the topology is past the limit of {} nodes and {} endpoints", max_nodes, max_ports),
          "describe one robot, and multiply it with `robots`");
    }
  }

  void add_stated_ports(const YamlNode& node) {
    for (const bool publishes : {true, false}) {
      for (const YamlNode& entry : list_of(node, publishes ? "publishers" : "subscribers")) {
        check_keys(
            entry, "a publisher or subscriber",
            with_policies(publishes ? Names{"topic_name", "msg_type", "freq_hz", "period_ms", "msg_size"}
                                    : Names{"topic_name", "msg_type"}),
            topology_.unused_keys);
        const std::string name = name_of(entry, "topic_name", node_);
        const std::string type = name_of(entry, "msg_type");
        Topology::Port port = policies_in(entry);
        if (const YamlNode* size = find(entry, "msg_size"); publishes) {
          port.period_s = period_of(find(entry, "freq_hz"), find(entry, "period_ms"));
          port.size = sample_size(type, size == nullptr ? std::nullopt : std::optional(size_in(*size)));
        }
        add_port(entry, port, name, dds_type(type, "msg"), publishes);
      }
    }
    for (const bool asks : {true, false}) {
      for (const YamlNode& entry : list_of(node, asks ? "clients" : "servers")) {
        check_keys(entry, "a client or server", with_policies({"service_name", "srv_type"}),
                   topology_.unused_keys);
        const std::string name = name_of(entry, "service_name", node_);
        add_service(entry, policies_in(entry), name, {name_of(entry, "srv_type"), "srv"}, asks);
      }
    }
    for (const bool asks : {true, false}) {
      for (const YamlNode& entry : list_of(node, asks ? "action_clients" : "action_servers")) {
        check_keys(entry, "an action's client or server", {"action_name", "action_type"},
                   topology_.unused_keys);
        add_action(entry, asks);
      }
    }
  }

  /// As rcl_action makes them.
  void add_action(const YamlNode& entry, bool asks) {
    const std::string name = name_of(entry, "action_name", node_) + "/_action/";
    const std::string type = find(entry, "action_type") != nullptr
                                 ? name_of(entry, "action_type")
                                 : action_types_.emplace(last_part_of(entry), "Action").first->second;
    add_service(entry, usual_port(), name + "send_goal", {type, "action", "_SendGoal"}, asks);
    add_service(entry, usual_port(), name + "cancel_goal", {"action_msgs/CancelGoal", "srv"}, asks);
    add_service(entry, usual_port(), name + "get_result", {type, "action", "_GetResult"}, asks);
    add_port(entry, usual_port(), name + "feedback", dds_type(type, "action", "_FeedbackMessage"), !asks);
    add_port(entry, usual_port(true), name + "status", dds_type("action_msgs/GoalStatusArray", "msg"), !asks);
  }

  /// As rcl_lifecycle makes them, ahead of the node's own. One that the node lists is not added twice.
  void add_lifecycle(const YamlNode& node) {
    std::vector<Topology::Port>& ports = topology_.nodes.back().ports;
    const std::vector<Topology::Port> stated = std::exchange(ports, {});
    add_port(node, usual_port(), node_ + "/transition_event",
             dds_type("lifecycle_msgs/TransitionEvent", "msg"), true);
    for (const auto& [service, type] : {std::pair("change_state", "ChangeState"),
                                        {"get_state", "GetState"},
                                        {"get_available_states", "GetAvailableStates"},
                                        {"get_available_transitions", "GetAvailableTransitions"},
                                        {"get_transition_graph", "GetAvailableTransitions"}}) {
      add_service(node, usual_port(), node_ + "/" + service, {std::string("lifecycle_msgs/") + type, "srv"},
                  false);
    }
    std::erase_if(ports, [&](const Topology::Port& port) {
      return std::ranges::any_of(stated, [&](const Topology::Port& one) { return one.is_like(port); });
    });
    ports.insert(ports.end(), stated.begin(), stated.end());
  }

  struct ServiceType {
    std::string name;
    std::string kind;
    std::string part;
  };

  void add_service(const YamlNode& entry, Topology::Port port, const std::string& name,
                   const ServiceType& type, bool asks) {
    port.prefix = port.prefix.empty() ? "" : "rq";
    add_port(entry, port, name + "Request", dds_type(type.name, type.kind, type.part + "_Request"), asks);
    port.prefix = port.prefix.empty() ? "" : "rr";
    add_port(entry, port, name + "Reply", dds_type(type.name, type.kind, type.part + "_Response"), !asks);
  }

  void add_port(const YamlNode& entry, Topology::Port port, const std::string& name, const std::string& type,
                bool writer) {
    port.absolute = name.starts_with('/');
    port.name = port.absolute ? name : space_ + "/" + name;
    port.type = type;
    port.writer = writer;
    port.line = entry.origin.line;
    if (const std::string& first = types_.emplace(port.prefix + port.name, type).first->second;
        first != type) {
      throw bad_input(entry.origin,
                      quote(name) + " has the type " + quote(type) + " here, and " + quote(first) + " before",
                      "give it one type: these would never match");
    }
    topology_.nodes.back().ports.push_back(std::move(port));
    ++ports_;
  }

  Topology topology_;
  std::map<std::string, std::string> processes_;  // By their folded names
  std::map<std::string, std::string> computers_;
  std::string space_;  // Of the node being read
  std::string node_;   // Its name within that
  std::map<std::string, std::string> types_;
  std::map<std::string, std::string> action_types_;
  std::size_t ports_ = 0;
};

}  // namespace

Topology read_topology(const std::string& text, const std::string& source) {
  // JSON is YAML but for its tabs and the comments that people add, and that reader knows its lines.
  std::vector<std::string> lines = split(replace_all(text, "\t", " "), '\n');
  for (std::string& line : lines) {
    line = trim(line).starts_with("//") ? "" : line;
  }
  return TopologyReader().read(parse_yaml(join(lines, "\n"), source));
}

}  // namespace discobench
