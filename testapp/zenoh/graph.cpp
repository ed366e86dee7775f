#include "testapp/zenoh/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/rtps/ros.hpp"
#include "common/text.hpp"
#include "common/zenoh_keys.hpp"
#include "proto/participant.hpp"

namespace discobench::zenoh {
namespace {

/// DDS has a topic for the graph. On Zenoh, each participant's first node stands for its two endpoints.
constexpr const char* graph_topic = "ros_discovery_info";
static_assert(graph_topic == rtps::graph_topic);

constexpr std::array kind_codes{"MP", "MS", "SS", "SC"};

/// The places in a token's key.
enum Chunk : std::uint8_t {
  session_at = 2,
  node_at = 3,
  kind_at = 5,
  enclave_at = 6,
  name_at = 9,
  qos_at = 12,
};

const rtps::Policies* policies_of(bool writer, bool reliable = false, bool durable = false,
                                  bool manual = false) {
  return &rtps::plain_policies(rtps::plain_kind(writer, reliable, durable, manual));
}

const rtps::Policies* policies_of(const v1::Endpoint& endpoint) {
  return policies_of(endpoint.writer(), !endpoint.has_reliable() || endpoint.reliable(), endpoint.durable(),
                     endpoint.manual_liveliness());
}

/// Empty unless it is a service's request.
std::string service_of(const std::string& topic) {
  const std::string_view suffix = "Request";
  return topic.starts_with("rq/") && topic.ends_with(suffix)
             ? topic.substr(2, topic.size() - 2 - suffix.size())
             : "";
}

/// Without copies: every participant takes every token apart while it is timed.
std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  parts.reserve(qos_at + 1);
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

}  // namespace

std::uint64_t name_of(std::string_view session) {
  return std::hash<std::string_view>()(session) | 1U;
}

std::string Entity::key(std::uint32_t domain) const {
  return data_key(domain, name, type_name(*endpoint));
}

Declarations::Declarations(const v1::Participant& participant, std::uint32_t domain) : domain_(domain) {
  const auto& all = participant.endpoints();
  std::ranges::transform(participant.nodes(), std::back_inserter(nodes_), &v1::Node::name);
  for (int place = 0; place < all.size(); ++place) {
    const v1::Endpoint& endpoint = all[place];
    const auto later = std::ranges::upper_bound(participant.nodes(), static_cast<std::uint32_t>(place), {},
                                                &v1::Node::first_endpoint);
    const auto node =
        static_cast<std::size_t>(std::max<std::ptrdiff_t>(1, later - participant.nodes().begin()) - 1);
    const std::string service = service_of(endpoint.topic_name());
    // The plan has a service's reply right after its request.
    if (!service.empty() && place + 1 < all.size() &&
        all[place + 1].topic_name() == "rr" + service + "Reply") {
      entities.push_back({endpoint.writer() ? Entity::Kind::client : Entity::Kind::server, &endpoint, place++,
                          service, node});
    } else if (endpoint.topic_name().ends_with(graph_topic)) {
      has_graph_topic_ = true;
    } else {
      entities.push_back({endpoint.writer() ? Entity::Kind::publisher : Entity::Kind::subscription, &endpoint,
                          place, ros_name(topic_name(endpoint)), node});
    }
  }
  if (nodes_.empty()) {
    nodes_.push_back(fmt::format("/node{}", original_of(participant)));
  }
}

std::string Declarations::head(const std::string& session, std::size_t node, std::size_t number,
                               const char* kind) const {
  const std::size_t last = nodes_[node].rfind('/');
  return fmt::format("{}/{}/{}/{}/{}/{}/{}/{}/{}", token_space, domain_, session, node, number, kind,
                     has_graph_topic_ ? "%" : "_", last == 0 ? "%" : mangled(nodes_[node].substr(0, last)),
                     nodes_[node].substr(last + 1));
}

std::string Declarations::node_token(const std::string& session, std::size_t node) const {
  return head(session, node, node, "NN");
}

std::string Declarations::token(const std::string& session, const Entity& entity, std::size_t number) const {
  const rtps::Policies& policies = *policies_of(*entity.endpoint);
  return fmt::format("{}/{}/{}/{}/{}:{}:,10:,:,:{},,",
                     head(session, entity.node, nodes_.size() + number,
                          kind_codes.at(static_cast<std::size_t>(entity.kind))),
                     mangled(entity.name), mangled(type_name(*entity.endpoint)), type_hash(),
                     policies.reliable ? "" : "2", policies.durability > 0 ? "1" : "",
                     policies.liveliness > 0 ? "3" : "");
}

std::string Declarations::all_tokens(std::uint32_t domain) {
  return fmt::format("{}/{}/**", token_space, domain);
}

void Graph::watch(const v1::Participant& participant, Tracker& tracker, bool await_routes) {
  const Declarations declared(participant, 0);
  for (int place = 0; place < participant.endpoints_size(); ++place) {
    const v1::Endpoint& endpoint = participant.endpoints(place);
    const bool of_graph = endpoint.topic_name().ends_with(graph_topic);
    const End end{of_graph ? graph_topic : mangled(ros_name(topic_name(endpoint))),
                  of_graph ? policies_of(endpoint.writer()) : policies_of(endpoint)};
    // A service's halves have no publisher.
    const bool publishes = std::ranges::any_of(declared.entities, [&](const Entity& entity) {
      return entity.place == place && entity.kind == Entity::Kind::publisher;
    });
    by_topic_.emplace(end.topic,
                      &endpoints_.emplace_back(Own{end, &tracker, place, !(publishes && await_routes)}));
  }
}

std::vector<Graph::End> Graph::ends_in(const std::vector<std::string_view>& chunks) {
  const std::string_view kind = chunks[kind_at];
  if (kind == "NN" && chunks[node_at] == "0" && chunks[enclave_at] == "%") {
    return {{graph_topic, policies_of(true)}, {graph_topic, policies_of(false)}};
  }
  const std::vector<std::string_view> qos = parts_of(chunks.size() > qos_at ? chunks[qos_at] : "", ':');
  if (qos.size() < 6) {
    return {};
  }
  const auto policies = [&](bool writer) {
    return policies_of(writer, qos[0] != "2", qos[1] == "1", qos[5].starts_with('3'));
  };
  const std::string name(chunks[name_at]);
  if (kind == "MP" || kind == "MS") {
    return {{name, policies(kind == "MP"), kind == "MS"}};
  }
  return {{"rq" + name + "Request", policies(kind == "SC")}, {"rr" + name + "Reply", policies(kind == "SS")}};
}

void Graph::change(std::string_view token, int by) {
  const std::size_t hash = std::hash<std::string_view>()(token);
  const std::lock_guard lock(mutex_);
  if (by > 0 ? !tokens_.insert(hash).second : tokens_.erase(hash) == 0) {
    return;
  }
  const std::vector<std::string_view> chunks = parts_of(token, '/');
  if (chunks.size() < name_at) {
    return;
  }
  const std::uint64_t peer = name_of(chunks[session_at]);
  if (const int tokens = sessions_[peer] += by; chunks[session_at] != own_ && tokens == (by > 0 ? 1 : 0)) {
    by > 0 ? tracker_.peer_found(peer) : tracker_.peer_lost(peer);
  }
  if (by > 0 && chunks[kind_at] == "NN" && chunks[enclave_at] == "%") {
    std::set<std::size_t>& nodes = nodes_[peer];
    nodes.insert(hash);
    tracker_.nodes_listed(peer, static_cast<std::uint32_t>(nodes.size()));
  }
  for (const End& other : ends_in(chunks)) {
    for (auto [entry, last] = by_topic_.equal_range(other.topic); entry != last; ++entry) {
      Own& own = *entry->second;
      // Zenoh would match any policies. Only the plan's pairs count, so that all middlewares wait for the
      // same.
      if (!rtps::match(*own.end.policies, *other.policies)) {
        continue;
      }
      if (const auto withheld = std::ranges::find(own.withheld, peer);
          by < 0 && withheld != own.withheld.end()) {
        own.withheld.erase(withheld);
        own.tracker->unrouted(-1);
      } else if (by > 0 && other.is_subscription && !own.has_route) {
        own.withheld.push_back(peer);
        own.tracker->unrouted(1);
      } else {
        report(own, peer, by);
      }
    }
  }
}

void Graph::routed(int place, bool has_route) {
  const std::lock_guard lock(mutex_);
  Own& own = endpoints_.at(place);
  own.has_route = has_route;
  for (const std::uint64_t peer :
       has_route ? std::exchange(own.withheld, {}) : std::vector<std::uint64_t>()) {
    own.tracker->unrouted(-1);
    report(own, peer, 1);
  }
}

void Graph::report(Own& own, std::uint64_t peer, int by) {
  own.status = {own.status.current + by, own.status.total + (by > 0 ? 1 : 0), by, peer};
  own.tracker->matched(own.place, own.status);
}

}  // namespace discobench::zenoh
