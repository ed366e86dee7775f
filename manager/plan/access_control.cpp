#include "manager/plan/access_control.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <optional>
#include <set>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/zenoh_keys.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using Json = google::protobuf::Value;

const Json& member(const Json& object, const std::string& name) {
  const auto found = object.struct_value().fields().find(name);
  return found == object.struct_value().fields().end() ? Json::default_instance() : found->second;
}

const auto& items(const Json& object, const std::string& name) {
  return member(object, name).list_value().values();
}

bool lists(const Json& object, const std::string& name, const std::string& word) {
  return std::ranges::count(items(object, name), word, &Json::string_value) > 0;
}

/// The rules that hold on the lab's links, which are TCP without authentication.
class AccessRules {
 public:
  /// Nothing if it is off, or if the rules depend on a link.
  static std::optional<AccessRules> read(const Json& section) {
    AccessRules found;
    found.allows_by_default_ = member(section, "default_permission").string_value() == "allow";
    for (const Json& subject : items(section, "subjects")) {
      const auto asks = [&](const char* name) { return member(subject, name).has_list_value(); };
      if (asks("usernames") || asks("cert_common_names") || asks("zids") ||
          (asks("link_protocols") && !lists(subject, "link_protocols", "tcp"))) {
        continue;
      }
      if (asks("interfaces") || asks("link_protocols")) {
        return std::nullopt;
      }
      for (const Json& policy : items(section, "policies")) {
        std::ranges::copy_if(items(section, "rules"), std::back_inserter(found.rules_),
                             [&](const Json& rule) {
                               return lists(policy, "subjects", member(subject, "id").string_value()) &&
                                      lists(policy, "rules", member(rule, "id").string_value());
                             });
      }
    }
    return member(section, "enabled").bool_value() ? std::optional(found) : std::nullopt;
  }

  /// All sessions and routers have the same rules, so a message must pass both ways.
  template <typename Denies, typename Allows>
  [[nodiscard]] bool block(const std::string& message, Denies denies, Allows allows) const {
    return std::ranges::any_of(std::array{"egress", "ingress"}, [&](const char* flow) {
      return has_rule("deny", message, flow, denies) ||
             (!allows_by_default_ && !has_rule("allow", message, flow, allows));
    });
  }

 private:
  template <typename Applies>
  bool has_rule(const char* permission, const std::string& message, const char* flow, Applies applies) const {
    return std::ranges::any_of(rules_, [&](const Json& rule) {
      return member(rule, "permission").string_value() == permission && lists(rule, "messages", message) &&
             (!member(rule, "flows").has_list_value() || lists(rule, "flows", flow)) &&
             std::ranges::any_of(items(rule, "key_exprs"), applies, &Json::string_value);
    });
  }

  bool allows_by_default_ = false;
  std::vector<Json> rules_;
};

bool includes_chunk(const std::string& pattern, const std::string& chunk) {
  // No wildcard stands for a chunk that begins with @.
  if (chunk.starts_with('@')) {
    return pattern == chunk;
  }
  const std::string glob =
      replace_all(replace_all(replace_all(pattern, "\\", "\\\\"), "[", "\\["), "$*", "*");
  return fnmatch(glob.c_str(), chunk.c_str(), 0) == 0;
}

/// The topics on which the group has a publisher whose subscriptions are all in other sessions, by their
/// keys.
std::map<std::string, std::string> topics_needing_routes(const Plan& plan, std::uint32_t group) {
  std::map<std::string, std::string> topics;
  for (const PlannedParticipant& planned : plan.participants) {
    std::set<std::uint32_t> read;
    for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
      if (!endpoint.writer()) {
        read.insert(endpoint.topic());
      }
    }
    for (std::size_t place = 0; const v1::Endpoint& endpoint : planned.participant.endpoints()) {
      const bool matches = planned.most_matches[place++] > 0;
      const std::string topic = topic_name(endpoint);
      const bool of_service = topic.starts_with("rq/") || topic.starts_with("rr/");
      if (planned.group == group && !of_service && !read.contains(endpoint.topic()) && matches) {
        const std::string name = zenoh::ros_name(topic);
        topics[zenoh::data_key(planned.participant.domain(), name, type_name(endpoint))] = name;
      }
    }
  }
  return topics;
}

}  // namespace

bool includes_key(std::string_view expression, std::string_view key) {
  const std::vector<std::string> chunks = split(key, '/');
  // Whether the patterns so far can stand for so many of the key's chunks.
  std::vector<bool> reached(chunks.size() + 1);
  reached[0] = true;
  for (const std::string& pattern : split(expression, '/')) {
    std::vector<bool> next(reached.size());
    next[0] = pattern == "**" && reached[0];
    for (std::size_t count = 1; count < next.size(); ++count) {
      next[count] = pattern == "**"
                        ? reached[count] || (next[count - 1] && !chunks[count - 1].starts_with('@'))
                        : reached[count - 1] && includes_chunk(pattern, chunks[count - 1]);
    }
    reached = std::move(next);
  }
  return reached.back();
}

std::string denied_by_access_control(const std::string& effective_qos, std::uint32_t group,
                                     const std::function<Plan()>& plan) {
  Json configuration;
  if (!effective_qos.starts_with('{') || !parse_json(effective_qos, configuration).empty()) {
    return {};
  }
  const std::optional<AccessRules> rules = AccessRules::read(member(configuration, "access_control"));
  if (!rules) {
    return {};
  }
  const Plan whole = plan();
  // A token's key has the session's random id, so only rules about all tokens, or about none, are certain.
  const std::string token =
      fmt::format("{}/{}/id/0/0/NN/%/%/node", zenoh::token_space, whole.domains.front().id());
  if (rules->block(
          "liveliness_token", [&](const std::string& keys) { return includes_key(keys, token); },
          [](const std::string& keys) { return keys.starts_with(zenoh::token_space); })) {
    return fmt::format(
        "`access_control` denies the liveliness tokens under {}, by which nodes are discovered",
        zenoh::token_space);
  }
  std::vector<std::string> denied;
  for (const auto& topic : topics_needing_routes(whole, group)) {
    const auto applies = [&](const std::string& keys) { return includes_key(keys, topic.first); };
    if (rules->block("declare_subscriber", applies, applies)) {
      denied.push_back(topic.second);
    }
  }
  return denied.empty() ? ""
                        : fmt::format("`access_control` denies subscriptions to the topic{} {}",
                                      denied.size() > 1 ? "s" : "", abridged_list(denied, 3, ", "));
}

}  // namespace discobench
